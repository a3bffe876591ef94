local folds = require "spec.support.folds"
local ka = require "kalua"
local support = require "spec.support"

local NAN, INF = 0 / 0, math.huge

-- Checks a sum and an operator that does not commute against plain loops.
local function check_scans(random, shape, axis, exclusive)
  local size = folds.size(shape)
  local numbers, maps = random.integers(size, -9, 9), folds.random_maps(random, size)
  local x, m = folds.array(numbers, "f32", shape), folds.array(maps, "u32", shape)
  local note = ("{%s}, axis %s"):format(table.concat(shape, ", "), axis)

  local sums = ka.scan("+", x, { axis = axis, exclusive = exclusive, init = 5 })
  assert.array_equal(
    folds.scan(numbers, shape, axis, folds.add, 5, exclusive),
    sums:reshape(size),
    note
  )

  local options = { axis = axis, exclusive = exclusive, init = 0x30005, neutral = folds.IDENTITY }
  local expected = folds.scan(maps, shape, axis, folds.compose, options.init, exclusive)
  assert.array_equal(expected, ka.scan(folds.COMPOSE, m, options):reshape(size), note)
end

describe("ka.scan", function()
  it("agrees with a loop at every length", function()
    local random = support.random(1)
    for k, n in ipairs(folds.LENGTHS) do
      check_scans(random, { n }, nil, k % 2 == 0)
    end
  end)

  it("agrees with a loop along every axis", function()
    local random = support.random(2)
    for k, shape in ipairs(folds.SHAPES) do
      for axis = 1, #shape do
        check_scans(random, shape, axis, (k + axis) % 2 == 0)
      end
    end
  end)

  it("is free of races in small tiles #grind", function()
    local random = support.random(3)
    check_scans(random, { 3900 }, nil, false)
    check_scans(random, { 130, 33 }, 1, true)
    check_scans(random, { 70, 3 }, 2, false)
  end)

  it("reads views where they lie", function()
    local random = support.random(4)
    local views = folds.views(function(shape)
      return folds.array(random.integers(folds.size(shape), -9, 9), "f32", shape)
    end)
    for name, view in pairs(views) do
      local list = folds.flat(view)
      for axis = 0, 3 do
        local along = axis > 0 and axis or nil
        local expected = folds.scan(list, view.shape, along, folds.add, 0)
        assert.array_equal(expected, view:cumsum({ axis = along }):reshape(#list), name)
      end
    end
    assert.array_equal({ 1, 3 }, ka.array({ 9, 1, 2 }, "f32"):slice({ 2, 3 }):cumsum())
  end)

  it("carries the last value that is not zero", function()
    local a = ka.array({ 1, 0, 2, 0 }, "i32")
    assert.array_equal({ 1, 1, 2, 2 }, ka.scan("b != 0 ? b : a", a, { neutral = 0 }))
  end)

  it("counts init once", function()
    assert.equal(613, ka.scan("+", ka.ones(513), { init = 100 })[513])
  end)

  it("starts an exclusive scan at the neutral value", function()
    local a = ka.array({ 3, 1, NAN, 0 }, "f32")
    assert.array_equal({ INF, 3, 1, NAN }, ka.scan("min", a, { exclusive = true }))
    assert.equal(INF, 1 / a:cumsum({ exclusive = true })[1])
  end)

  it("passes on a NaN and the sign of a zero", function()
    local a = ka.full(20000, -1 / INF)
    assert.equal(-INF, 1 / a:cumsum()[20000])
    a[41] = NAN
    local least = ka.scan("min", a)
    assert.array_equal({ 0, NAN, NAN }, { least[40], least[41], least[20000] })
  end)

  it("keeps the type, where cumsum and cumprod widen it", function()
    local bytes = ka.full(40, 200, "u8")
    assert.same({ "u8", 64 }, { ka.scan("+", bytes).dtype, ka.scan("+", bytes)[40] })
    assert.same({ "u64", 8000 }, { bytes:cumsum().dtype, bytes:cumsum()[40] })
    assert.equal(200 ^ 5, bytes:cumprod()[5])
    assert.array_equal({ 1, 1, 2 }, ka.scan("+", ka.array { true, false, true }))
    local halves = ka.ones(5000, "f16"):cumsum()
    assert.same({ "f16", 5000 }, { halves.dtype, halves[5000] })
  end)

  it("adds floats as well as a pairwise sum does", function()
    local tenths = ka.full({ 3e6, 2 }, 0.1)
    local exact = 3e6 * tenths:get(1, 1)
    assert.near(2 * exact, tenths:cumsum()[6e6], 2 * exact * 2e-6)
    assert.near(exact, tenths:cumsum({ axis = 1 }):get(3e6, 2), exact * 2e-6)
  end)

  it("takes structs", function()
    local segment = ka.struct("segment", { { "total", "i64" }, { "starts", "bool" } })
    local items, random = {}, support.random(5)
    for i = 1, 20001 do
      items[i] = { total = random.integer(1, 9), starts = random.float() < 0.001 }
    end
    local neutral = { total = 0, starts = false }
    local expected = folds.scan(items, { #items }, nil, function(a, b)
      return b.starts and b or { total = a.total + b.total, starts = a.starts }
    end, neutral)
    local op = "b.starts ? b : (segment){a.total + b.total, a.starts}"
    assert.array_equal(expected, ka.scan(op, ka.array(items, segment), { neutral = neutral }))
  end)

  it("writes over its input, or over part of it", function()
    local a = ka.ones(50001)
    assert.equal(a, a:cumsum { out = a })
    assert.same({ 1, 25000, 50001 }, { a[1], a[25000], a[50001] })
    a:fill(1)
    a:slice({ 1, -2 }):cumsum { out = a:slice { 2, -1 } }
    assert.same({ 1, 1, 25000, 50000 }, { a[1], a[2], a[25001], a[50001] })
  end)

  it("gives nothing for nothing", function()
    assert.same({ 0 }, ka.scan("max", ka.zeros(0)).shape)
    assert.same({ 3, 0 }, ka.zeros({ 3, 0 }):cumsum({ axis = 1 }).shape)
  end)

  it("refuses a bad axis, flag or out", function()
    local a = ka.ones { 2, 3 }
    for message, options in pairs {
      ["axis must be from 1 to 2"] = { axis = { 1, 2 } },
      ["exclusive must be true or false"] = { exclusive = 1 },
      ["the result has shape {6}"] = { out = a },
    } do
      assert.error_matches(function()
        a:cumsum(options)
      end, message, 1, true)
    end
  end)
end)
