-- Arrays in random layouts, and plain Lua references for what is done to their elements.

local ka = require "kalua"

local views = {}

-- A nested table of a shape, whose elements are `element(place)` for a list of indices.
function views.tabulate(shape, element, place)
  place = place or {}
  local axis = #place + 1
  if axis > #shape then return element(place) end
  local list = {}
  for i = 1, shape[axis] do
    place[axis] = i
    list[i] = views.tabulate(shape, element, place)
  end
  place[axis] = nil
  return list
end

-- A function from a place in a larger shape to the element of `a` that broadcasts to it.
function views.reader(a)
  local nested, shape = a:table(), a.shape
  return function(place)
    local item = nested
    for axis, length in ipairs(shape) do
      item = item[length == 1 and 1 or place[#place - #shape + axis]]
    end
    return item
  end
end

-- A view of that shape with whole numbers from 1 to 100, whose axes are permuted, strided and
-- reversed at random.
function views.random(random, shape, dtype)
  local order, whole_shape, spans = {}, {}, {}
  for axis = 1, #shape do
    table.insert(order, random.float() < 0.7 and axis or random.integer(1, axis), axis)
  end
  local back, size = {}, 1
  for k, axis in ipairs(order) do
    local step, margin = random.choice { 1, 1, 1, 2, -1 }, random.choice { 0, 0, 1 }
    local first, last = 1 + margin, 1 + margin + (shape[axis] - 1) * math.abs(step)
    whole_shape[k], back[axis], size = last, k, size * last
    spans[k] = step > 0 and { first, last, step } or { last, first, step }
  end
  local whole = ka.array(random.integers(size, 1, 100), dtype):reshape(whole_shape)
  return whole:slice(unpack(spans)):transpose(back)
end

return views
