-- Reductions and scans as plain loops over flat lists, and inputs that tell wrong ones from right.

local ka = require "kalua"

local folds = {}

-- Lengths on either side of each vector, block, tile and share, and of where threads take over.
folds.LENGTHS = { 1, 2, 3, 100003 }
for _, edge in ipairs { 16, 64, 128, 256, 1024, 1792, 2048, 3840, 4096, 16384, 2 ^ 17, 2 ^ 18 } do
  for length = edge - 1, edge + 1 do
    table.insert(folds.LENGTHS, length)
  end
end

-- Tall, wide, with short axes, past a strip of columns, and long enough for three levels of tiles.
folds.SHAPES = {
  { 1, 1 },
  { 5, 3 },
  { 1, 4099 },
  { 4099, 1 },
  { 33, 129 },
  { 100003, 3 },
  { 3, 100003 },
  { 71, 4101 },
  { 16500, 17 },
  { 259, 8 },
  { 3, 7, 4101 },
  { 3, 79, 48 },
  { 7, 31, 5 },
  { 2, 70001, 2 },
  { 2, 3, 4, 5 },
}

function folds.add(a, b)
  return a + b
end

-- Maps x -> m * x + c modulo 2^16, each packed in a u32 and applied in turn. The operator does not
-- commute, and with odd m a change to any element changes the result.
folds.COMPOSE = "(a >> 16) * (b >> 16) << 16 | ((a & 65535) * (b >> 16) + (b & 65535)) & 65535"
folds.IDENTITY = 65536

function folds.compose(a, b)
  local m = math.floor(b / 65536)
  return math.floor(a / 65536) * m % 65536 * 65536 + (a % 65536 * m + b % 65536) % 65536
end

function folds.random_maps(random, count)
  local maps = {}
  for i = 1, count do
    maps[i] = (2 * random.integer(0, 32767) + 1) * 65536 + random.integer(0, 65535)
  end
  return maps
end

function folds.size(shape)
  local size = 1
  for _, extent in ipairs(shape) do
    size = size * extent
  end
  return size
end

function folds.array(list, dtype, shape)
  return ka.array(list, dtype):reshape(shape or #list)
end

-- An array's elements in row-major order, read without a kernel.
function folds.flat(a)
  local list = {}
  local function append(value, depth)
    if depth == 0 then return table.insert(list, value) end
    for _, part in ipairs(value) do
      append(part, depth - 1)
    end
  end
  append(a:table(), a.ndim)
  return list
end

-- Calls visit(index, output, position) for each element in order, all counted from 1.
local function each_element(shape, axes, visit)
  local folded = {}
  for _, axis in ipairs(type(axes) == "table" and axes or { axes }) do
    folded[axis] = true
  end
  local positions = {}
  for index = 1, folds.size(shape) do
    local rest, output, stride = index - 1, 1, 1
    for axis = axes and #shape or 0, 1, -1 do
      if not folded[axis] then
        output, stride = output + rest % shape[axis] * stride, stride * shape[axis]
      end
      rest = math.floor(rest / shape[axis])
    end
    positions[output] = (positions[output] or 0) + 1
    visit(index, output, positions[output])
  end
end

-- The list of results. `axes` is one, a list, or nil for all.
function folds.reduce(list, shape, axes, combine, init)
  local totals = {}
  each_element(shape, axes, function(index, output)
    local before = totals[output] or init
    totals[output] = before and combine(before, list[index]) or list[index]
  end)
  return totals
end

function folds.scan(list, shape, axis, combine, init, exclusive)
  local totals, scanned = {}, {}
  each_element(shape, axis, function(index, output)
    local before = totals[output] or init
    totals[output] = combine(before, list[index])
    scanned[index] = exclusive and before or totals[output]
  end)
  return scanned
end

-- The positions of the first greatest elements.
function folds.argmax(list, shape, axes)
  local best, positions = {}, {}
  each_element(shape, axes, function(index, output, position)
    if position == 1 or list[index] > best[output] then
      best[output], positions[output] = list[index], position
    end
  end)
  return positions
end

-- Views of a fresh 3-D array that `make(shape)` gives, by name: none of them is contiguous.
function folds.views(make)
  local whole = make { 9, 70, 67 }
  return {
    interior = whole:slice({ 2, -2 }, { 2, -2 }, { 2, -2 }),
    transposed = whole:transpose(),
    stepped = whole:slice({}, { 1, -1, 3 }, { -1, 1, -2 }),
    ["short rows"] = whole:slice({}, {}, { 3, 5 }),
  }
end

return folds
