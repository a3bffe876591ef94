local ka = require "kalua"
local refused = require "spec.support.refusal_by_pattern"
local support = require "spec.support"
local views = require "spec.support.views"

local SHAPES = { { 9000 }, { 300, 41 }, { 5, 3000 }, { 7, 30, 11 }, { 3, 4, 5, 6 } }

local function with(list, position, value)
  local changed = { unpack(list) }
  changed[position] = value
  return changed
end

-- Calls `test` with a view of each shape, each of its axes, and indices along that, some repeated.
local function each_layout(seed, test)
  local random = support.random(seed)
  for _, shape in ipairs(SHAPES) do
    for axis, length in ipairs(shape) do
      test(views.random(random, shape, "f32"), axis, random.integers(length + 3, 1, length), random)
    end
  end
end

describe("ka.take", function()
  it("picks along any axis of any view", function()
    each_layout(1, function(a, axis, indices)
      local read = views.reader(a)
      local expected = views.tabulate(with(a.shape, axis, #indices), function(place)
        return read(with(place, axis, indices[place[axis]]))
      end)
      assert.array_equal(expected, ka.take(a, indices, { axis = axis }))
    end)
  end)

  it("counts from base, or from the end, and keeps the indices' shape #grind", function()
    local a = ka.array { 10, 20, 30 }
    assert.array_equal({ { 30, 10 }, { 20, 10 } }, a:take { { -1, 1 }, { 2, -3 } })
    assert.array_equal({ 10, 30 }, a:take(ka.array({ 0, 2 }, "u8"), { base = 0 }))
    assert.same({ 0 }, a:take({}).shape)
  end)

  it("may write over its input", function()
    local a = ka.array { 10, 20, 30 }
    assert.array_equal({ 30, 10, 20 }, a:take({ 3, 1, 2 }, { out = a }))
  end)

  it("refuses an index out of range", function()
    local a = ka.array { 10, 20, 30 }
    refused("take: index 4 is out of range for length 3", ka.take, a, { 1, 4 })
    refused("take: index 0 is out of range", ka.take, a, { 0 })
    refused("take: index %-4 is out of range", ka.take, a, { -4 })
    refused("take: index 3 is out of range", ka.take, a, { 3 }, { base = 0 })
    refused("out of range for length 0", ka.take, ka.empty(0), { 1 })
    refused("indices must be integers, not f32", ka.take, a, a)
    refused("axis must be from 1 to 1", ka.take, a, { 1 }, { axis = 2 })
    assert.array_equal({ 20 }, a:take { 2 })
  end)
end)

describe("ka.put", function()
  it("writes along any axis of any view, and the last of equal indices wins", function()
    each_layout(2, function(a, axis, indices, random)
      local values, last = views.random(random, with(a.shape, axis, #indices), "f32"), {}
      for number, index in ipairs(indices) do
        last[index] = number
      end
      local old, new = views.reader(a), views.reader(values)
      local expected = views.tabulate(a.shape, function(place)
        local number = last[place[axis]]
        return number and new(with(place, axis, number)) or old(place)
      end)
      assert.array_equal(expected, ka.put(a, indices, values, { axis = axis }))
    end)
  end)

  it("lets the last win when threads share the work", function()
    local n = 200000
    local a = ka.zeros(1000001)
    a:put((ka.arange(1, n, "i64") % 3) * 500000 + 1, ka.arange(1, n, "f32"))
    assert.array_equal({ n - 2, n - 1, n }, a:slice { 1, -1, 500000 })
  end)

  it("broadcasts its values #grind", function()
    local m = ka.zeros { 3, 2 }
    m:put({ 1, -1, 1 }, { 5, 6 }):put({ 1 }, 9, { base = 0 })
    assert.array_equal({ { 5, 6 }, { 9, 9 }, { 5, 6 } }, m)
  end)

  it("reads values and indices that it overwrites as they were", function()
    local a = ka.array({ 2, 3, 1 }, "i64")
    assert.array_equal({ 1, 2, 3 }, a:put(a, a))
  end)

  it("changes nothing when it fails", function()
    local a = ka.array({ 1, 2, 3 }, "i32")
    refused("put: index 7 is out of range for length 3", ka.put, a, { 1, 7 }, 0)
    refused("put: cannot store f32 in i32", ka.put, a, { 1 }, ka.ones(1))
    refused("{3} does not broadcast to .* {2}", ka.put, a, { 1, 2 }, { 4, 5, 6 })
    assert.array_equal({ 1, 2, 3 }, a:put({}, 0))
  end)
end)

describe("ka.concat", function()
  it("joins along an axis, in the common type", function()
    local m, column = ka.array { { 1, 2 }, { 3, 4 } }, ka.array({ { 5 }, { 6 } }, "u8")
    assert.array_equal(
      { { 1, 2 }, { 3, 4 }, { 5, 6 } },
      ka.concat { m, ka.empty { 0, 2 }, column:transpose() }
    )
    assert.array_equal({ { 5, 1, 2 }, { 6, 3, 4 } }, ka.concat({ column, m }, { axis = -1 }))
    assert.equal("i16", ka.concat({ ka.empty(0, "u8"), ka.empty(0, "i8") }).dtype)
  end)

  it("may write over its inputs", function()
    local a = ka.array { 1, 2, 3 }
    assert.array_equal({ 3, 1, 2 }, ka.concat({ a:slice { 3, 3 }, a:slice { 1, 2 } }, { out = a }))
  end)

  it("refuses lists that do not join", function()
    refused(
      "item 2 has shape {2, 3} and item 1 has {2, 2}",
      ka.concat,
      { ka.ones { 2, 2 }, ka.ones { 2, 3 } }
    )
    refused("item 2 must be an array", ka.concat, { ka.ones(1), 2 })
    refused("item 2 must be an array", ka.concat, { ka.ones(1), nil, ka.ones(1) })
    refused("expected a list of arrays", ka.concat, {})
    refused("expected a list of arrays", ka.concat, ka.ones(1), ka.ones(1))
  end)
end)

describe("ka.reverse", function()
  it("turns any axis of any view around", function()
    each_layout(3, function(a, axis)
      local read, shape = views.reader(a), a.shape
      local expected = views.tabulate(shape, function(place)
        return read(with(place, axis, shape[axis] + 1 - place[axis]))
      end)
      assert.array_equal(expected, ka.reverse(a, { axis = axis }))
    end)
  end)

  it("works in place, and on nothing", function()
    local a = ka.array { 1, 2, 3 }
    assert.array_equal({ 3, 2, 1 }, a:reverse { out = a })
    assert.same({ 0, 2 }, ka.empty({ 0, 2 }):reverse().shape)
  end)
end)
