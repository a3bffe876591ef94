-- Slices, reshapes and transposes, checked against index arithmetic in plain Lua.

local Array = require "kalua.internal.array"
local core = require "kalua.core"
local ka = require "kalua"
local refuses = require "spec.support.refusal_by_text"
local support = require "spec.support"

-- Each element is its own position, so a view's values say which elements it holds.
local function numbered(shape, dtype)
  local a = ka.empty(shape, dtype or "i32")
  a:host(function(pointer, n)
    for i = 1, n do
      pointer[i - 1] = i
    end
  end)
  return a
end

local function flatten(item, flat)
  flat = flat or {}
  if type(item) ~= "table" then flat[#flat + 1] = item end
  for _, inner in ipairs(type(item) == "table" and item or {}) do
    flatten(inner, flat)
  end
  return flat
end

local function slice_table(item, slices, axis)
  local range = slices[axis]
  if not range then return item end
  if type(range) == "number" then return slice_table(item[range], slices, axis + 1) end
  local kept = {}
  for i = range[1], range[2], range[3] do
    kept[#kept + 1] = slice_table(item[i], slices, axis + 1)
  end
  return kept
end

local function random_slices(random, shape)
  local slices = {}
  for axis, length in ipairs(shape) do
    local first, last = random.integer(1, length), random.integer(1, length)
    local step = random.integer(1, 3) * (last < first and -1 or 1)
    slices[axis] =
      random.choice { { 1, length, 1 }, { first, last, step }, { first, last, step }, first }
  end
  return slices
end

local function random_view(random, a)
  local view = a:slice(unpack(random_slices(random, a.shape)))
  return random.integer(0, 1) == 0 and view or view:transpose()
end

describe("slice", function()
  it("takes inclusive ranges, steps, open ends and negative positions #grind", function()
    local a = numbered(5)
    assert.same({ 2, 3 }, a:slice({ 2, 3 }):table())
    assert.same({ 4, 5 }, a:slice({ -2 }):table())
    assert.same({ 1, 3, 5 }, a:slice({ 1, -1, 2 }):table())
    assert.same({ 5, 4, 3, 2, 1 }, a:slice({ nil, nil, -1 }):table())
    assert.same({ 2 }, a:slice({ 2, 5, 2 ^ 62 }):table())
    assert.same({ 2, 5 }, numbered({ 2, 3 }):slice({}, 2):table())
    assert.equal(4, a:slice(4):get())
  end)

  it("may be empty, also just outside the array", function()
    for _, range in ipairs { { 3, 2 }, { 1, 0 }, { 6, 5 }, { 6 }, { 2, 3, -1 } } do
      assert.same({ 0 }, numbered(5):slice(range).shape)
    end
    assert.same({ 0, 2 }, ka.zeros({ 0, 3 }):slice({ 1, -1 }, { 2, 3 }).shape)
  end)

  it("refuses what is out of range rather than clamping it", function()
    local a = numbered { 2, 5 }
    refuses("{2, 6} is out of range for axis 2, of length 5", Array.slice, a, {}, { 2, 6 })
    refuses("{-3, 2} is out of range for axis 1", Array.slice, a, { -3 })
    refuses("indices count from 1", Array.slice, a, { 0, 1 })
    refuses("index 3 is out of range for axis 1", Array.slice, a, 3)
    refuses("the step for axis 1 is 0", Array.slice, a, { 1, 2, 0 })
    refuses("whole numbers, not 1.5", Array.slice, a, { 1.5, 2 })
    refuses("no other keys", Array.slice, a, { step = 2 })
    refuses("too few dimensions for 3 slices", Array.slice, a, 1, 1, 1)
  end)

  it("nests, and reads what plain loops read", function()
    local random = support.random(1)
    for _ = 1, 200 do
      local view = random_view(random, numbered { 5, 4, 6, 3 })
      local slices = random_slices(random, view.shape)
      assert.same(slice_table(view:table(), slices, 1), view:slice(unpack(slices)):table())
    end
  end)

  it("writes its own elements and no others #grind", function()
    local random = support.random(2)
    for _ = 1, 100 do
      local a = numbered { 4, 5, 6 }
      local view, expected = random_view(random, a), flatten(a:table())
      for i, position in ipairs(flatten(view:table())) do
        expected[position] = -i
      end
      view:host(function(pointer, n)
        for i = 1, n do
          pointer[i - 1] = -i
        end
      end)
      assert.same(expected, flatten(a:table()))
    end
  end)

  it("is passed to a kernel like any array when contiguous", function()
    local double = ka.kernel "kernel void twice(global float *x) { x[ka_index()] *= 2; }"
    local a = ka.array { 1, 2, 3, 4 }
    local middle = a:slice { 2, 3 }
    double(middle)
    assert.same({ 1, 4, 6, 4 }, a:table())
    double(middle:slice { 2, 2 })
    assert.same({ 1, 4, 12, 4 }, a:table())
  end)
end)

describe("transpose", function()
  it("reverses the axes, or orders them as told", function()
    assert.same({ { 1, 4 }, { 2, 5 }, { 3, 6 } }, numbered({ 2, 3 }):transpose():table())
    local a = numbered { 2, 3, 4 }
    local turned = a:transpose { -1, 1, 2 }
    assert.same({ 4, 2, 3 }, turned.shape)
    assert.equal(a:get(2, 3, 1), turned:get(1, 2, 3))
  end)

  it("reads large arrays of every element size", function()
    for _, dtype in ipairs { "u8", "u16", "u32", "u64" } do
      local a = numbered({ 301, 257 }, dtype)
      local rows, columns = a:table(), a:transpose():table()
      for i = 1, 301 * 257, 97 do
        local row, column = i % 301 + 1, i % 257 + 1
        assert.equal(rows[row][column], columns[column][row])
      end
    end
  end)

  it("needs each axis once", function()
    for _, axes in ipairs { { 1 }, { 1, 1 }, { 0, 1 }, { 1, 3 }, { 1, "2" }, 2 } do
      refuses("the numbers 1 to 2, each once", Array.transpose, numbered { 2, 3 }, axes)
    end
  end)
end)

describe("reshape", function()
  it("shares memory, and works out one length", function()
    local a = numbered(6)
    a:reshape({ -1, 3 })[2][1] = 0
    assert.same({ { 1, 2 }, { 3, 0 }, { 5, 6 } }, a:reshape({ 3, 2 }):table())
    assert.same({ 2, 0, 5 }, ka.zeros(0):reshape({ 2, 0, 5 }).shape)
  end)

  it("keeps the size", function()
    refuses("shape {4} cannot hold the 6 elements", Array.reshape, numbered(6), 4)
    refuses("shape {4, -1} cannot hold", Array.reshape, numbered(6), { 4, -1 })
    refuses("-1 is not a length", Array.reshape, numbered(6), { -1, -1 })
    refuses("cannot hold", Array.reshape, ka.zeros(0), { 2 ^ 32, 2 ^ 32 })
    refuses("a shape is one list", Array.reshape, numbered(6), 6, 1)
  end)

  it("follows strides where it can, and never copies", function()
    local columns = numbered({ 4, 6 }):slice({}, { 1, 4 })
    assert.same(flatten(columns:table()), flatten(columns:reshape({ 2, 2, 1, 2, 2 }):table()))
    assert.same({ { 7, 5 }, { 3, 1 } }, numbered(7):slice({ 7, 1, -2 }):reshape({ 2, 2 }):table())
    refuses("a:contiguous()", Array.reshape, columns, 16)
    refuses("a:contiguous()", Array.reshape, columns, { 2, 8 })
  end)
end)

describe("the overlap test", function()
  it("never misses a shared element", function()
    local random, a = support.random(3), numbered { 4, 5, 6 }
    for _ = 1, 2000 do
      local one, other = random_view(random, a), random_view(random, a)
      local first, second, held = flatten(one:table()), flatten(other:table()), {}
      local overlap = core.overlap(one, other)
      if overlap == "same" then assert.same(first, second) end
      for _, position in ipairs(overlap and {} or first) do
        held[position] = true
      end
      for _, position in ipairs(second) do
        if held[position] then error("both hold element " .. position) end
      end
    end
  end)

  it("tells halves, columns, odd from even, and fields apart", function()
    local a = numbered { 4, 6 }
    local pairs_of = ka.zeros(4, ka.struct("pair", { { "x", "f32" }, { "y", "u8" } }))
    assert.is_false(core.overlap(a:slice { 1, 2 }, a:slice { 3, 4 }))
    assert.is_false(core.overlap(a:slice({}, { 1, 3 }), a:slice({}, { 4, 6 })))
    assert.is_false(core.overlap(a:slice({}, { 1, 6, 2 }), a:slice({}, { 2, 6, 2 })))
    assert.is_false(core.overlap(pairs_of:field("x"), pairs_of:field("y")))
    assert.equal("partial", core.overlap(pairs_of, pairs_of:field("y")))
    assert.equal("same", core.overlap(a, a:reshape(24)))
  end)
end)
