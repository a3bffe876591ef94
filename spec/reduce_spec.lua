local folds = require "spec.support.folds"
local ka = require "kalua"
local support = require "spec.support"

local NAN, INF = 0 / 0, math.huge
local COMPOSING = { neutral = folds.IDENTITY }

local function with_axis(options, axis)
  return { neutral = options.neutral, axis = axis }
end

local function is_nan(value)
  return value ~= value
end

describe("ka.reduce", function()
  it("adds, and keeps the order of an operator that does not commute, at every length", function()
    local random = support.random(1)
    local numbers, maps = random.integers(2 ^ 18 + 1, -9, 9), folds.random_maps(random, 2 ^ 18 + 1)
    local x, m = ka.array(numbers, "f32"), ka.array(maps, "u32")
    for _, n in ipairs(folds.LENGTHS) do
      local sum, composed = x:slice { 1, n }, m:slice { 1, n }
      assert.equal(folds.reduce(numbers, { n }, nil, folds.add)[1], ka.reduce("+", sum), n)
      local expected = folds.reduce(maps, { n }, nil, folds.compose)[1]
      assert.equal(expected, ka.reduce(folds.COMPOSE, composed, COMPOSING), n)
    end
  end)

  it("does both along every axis", function()
    local random = support.random(2)
    for _, shape in ipairs(folds.SHAPES) do
      local size = folds.size(shape)
      local numbers, maps = random.integers(size, -9, 9), folds.random_maps(random, size)
      local x, m = folds.array(numbers, "f32", shape), folds.array(maps, "u32", shape)
      for axis = 1, #shape do
        local sums = ka.reduce("+", x, { axis = axis })
        assert.array_equal(folds.reduce(numbers, shape, axis, folds.add), sums:reshape(sums.size))
        local composed = ka.reduce(folds.COMPOSE, m, with_axis(COMPOSING, axis - #shape - 1))
        local expected = folds.reduce(maps, shape, axis, folds.compose)
        assert.array_equal(expected, composed:reshape(composed.size))
      end
    end
  end)

  it("reads views where they lie, along one axis, several or all", function()
    local random = support.random(3)
    local views = folds.views(function(shape)
      return folds.array(folds.random_maps(random, folds.size(shape)), "u32", shape)
    end)
    for name, view in pairs(views) do
      local list = folds.flat(view)
      for _, axes in ipairs { 1, 2, 3, { 1, 3 }, { 2, 1 }, { 1, 2, 3 } } do
        local sums = ka.reduce("+", view, { axis = axes, keepdims = true })
        assert.same(folds.reduce(list, view.shape, axes, folds.add), folds.flat(sums), name)
      end
      local expected = folds.reduce(list, view.shape, nil, folds.compose)[1]
      assert.equal(expected, ka.reduce(folds.COMPOSE, view, COMPOSING), name)
    end
  end)

  it("reads a view with six separate axes", function()
    local whole = folds.array(support.random(4).integers(3 ^ 6, -9, 9), "f32", { 3, 3, 3, 3, 3, 3 })
    local two = { 1, 2 }
    local view = whole:slice(two, two, two, two, two, two)
    local expected = folds.reduce(folds.flat(view), view.shape, { 2, 6 }, folds.add)
    assert.same(expected, folds.flat(view:sum { axis = { 2, 6 } }))
  end)

  it("makes no copy of a view #once", function()
    local script = [[
      local ka = require "kalua"
      local a = ka.zeros { 2000, 2000 }
      local before = ka.memory().peak
      assert(a:slice({ 2, -2 }, { 2, -2 }):sum() == 0)
      io.write(ka.memory().peak - before)]]
    assert.is_true(tonumber(support.script(script).stdout) < 1e5)
  end)

  it("finds the last value that is not zero wherever tiles end", function()
    local a = ka.zeros(40000, "i32")
    for _, edge in ipairs { 2, 16, 256, 4096, 8192, 10016, 16384, 20032, 39999 } do
      for at = edge, edge + 1 do
        a:fill(0)
        a[at - 1], a[at] = 7, 9
        assert.equal(9, ka.reduce("b != 0 ? b : a", a, { neutral = 0 }), at)
      end
    end
  end)

  it("counts init once, and first", function()
    assert.equal(613, ka.reduce("+", ka.ones(513), { init = 100 }))
    assert.equal(1000100, ka.ones(1e6):sum { init = 100 })
    assert.array_equal({ 103, 103 }, ka.ones({ 2, 3 }):sum { axis = 2, init = 100 })
    local maps = folds.random_maps(support.random(5), 20000)
    local options = { neutral = folds.IDENTITY, init = 0x30005 }
    local expected = folds.reduce(maps, { #maps }, nil, folds.compose, options.init)[1]
    assert.equal(expected, ka.reduce(folds.COMPOSE, ka.array(maps, "u32"), options))
  end)

  it("takes booleans for init and neutral", function()
    local flags = ka.array { true, true, false, true }
    assert.is_true(ka.reduce("a != b", flags, { neutral = false }))
    assert.is_false(ka.reduce("a != b", flags, { neutral = false, init = true }))
    assert.is_false(ka.zeros(0, "bool"):min { init = false })
  end)

  it("takes structs, and their fields", function()
    local span = ka.struct("span", { { "low", "f32" }, { "count", "i16" }, { "high", "f64" } })
    local spans, random = {}, support.random(6)
    for i = 1, 20001 do
      spans[i] = { low = random.integer(1, 1e6), count = i % 2, high = i }
    end
    spans[777].low = -5
    local a = ka.array(spans, span)
    local op = "(span){min(a.low, b.low), a.count + b.count, b.high != 0 ? b.high : a.high}"
    local total = ka.reduce(op, a, { neutral = { low = INF, count = 0, high = 0 } })
    assert.same({ low = -5, count = 10001, high = 20001 }, total)
    assert.equal(-5, a:field("low"):min())
    assert.error_matches(function()
      ka.reduce("+", a)
    end, "needs numbers, not the struct span")
  end)

  it("is free of races in small tiles #grind", function()
    local random = support.random(7)
    for _, shape in ipairs { { 1, 4100 }, { 150, 33 }, { 70, 3 } } do
      local maps = folds.random_maps(random, folds.size(shape))
      local m = folds.array(maps, "u32", shape)
      for axis = 1, 2 do
        local composed = ka.reduce(folds.COMPOSE, m, with_axis(COMPOSING, axis))
        assert.array_equal(folds.reduce(maps, shape, axis, folds.compose), composed)
        assert.array_equal(folds.argmax(maps, shape, axis), m:argmax { axis = axis })
      end
    end
  end)
end)

describe("ka.mapreduce", function()
  it("reduces an expression of arrays and numbers", function()
    local x, y = ka.array({ 1, 2, 3 }, "f32"), ka.array({ 4, 5, 6 }, "f32")
    assert.equal(27, ka.mapreduce("k * x + y", "+", { k = 2, x = x, y = y }))
    assert.equal(18, ka.mapreduce("k * x + y", "+", { k = 0.5, x = x, y = y }))
    assert.equal(2, ka.mapreduce("x > 1", "+", { x = x }, { dtype = "i64" }))
  end)

  it("broadcasts without making the whole array", function()
    local random = support.random(8)
    local points, centres = random.integers(301, -999, 999), random.integers(1203, -999, 999)
    local distances = {}
    for i = 0, #points * #centres - 1 do
      distances[i + 1] = math.abs(points[math.floor(i / #centres) + 1] - centres[i % #centres + 1])
    end
    local given = { p = folds.array(points, "f32", { #points, 1 }), c = ka.array(centres, "f32") }
    for axis = 1, 2 do
      local expected = folds.reduce(distances, { #points, #centres }, axis, math.min)
      assert.array_equal(expected, ka.mapreduce("fabs(p - c)", "min", given, { axis = axis }))
    end
  end)

  it("survives an integer division by zero", function()
    local given = { x = ka.array({ 6, 8 }, "i32"), y = ka.array({ 3, 0 }, "i32") }
    for _ = 1, 600 do
      -- The quotient is undefined, and so is anything made from it.
      assert.is_number(ka.mapreduce("x / y", "+", given, { dtype = "i32" }))
    end
    given.y[2] = 4
    assert.equal(4, ka.mapreduce("x / y", "+", given, { dtype = "i32" }))
  end)
end)

describe("named reductions", function()
  it("never let padding in", function()
    assert.equal(3, ka.array({ 3, 4, 5 }, "f32"):min())
    assert.equal(-3, ka.array({ -3, -4, -5 }, "f32"):max())
    assert.equal(-24, ka.array({ -2, 3, 4 }, "i8"):prod())
    assert.equal(-INF, ka.full(100, -INF):max())
    assert.equal(1, ka.full(5000, -INF):argmax())
  end)

  it("pass a NaN on from any position", function()
    assert.is_true(is_nan(ka.array({ 3, NAN, 1 }, "f32"):max()))
    assert.equal(1, ka.array({ NAN, NAN }, "f32"):argmin())
    local a = ka.ones(300001)
    a[1], a[2] = INF, -INF
    for _, at in ipairs { 300001, 299990, 150017, 4097, 2048, 65, 17, 3 } do
      a[at] = NAN
      assert.is_true(is_nan(a:min()) and is_nan(a:max()), at)
      assert.same({ at, at }, { a:argmin(), a:argmax() })
    end
  end)

  it("find the first NaN or neutral value down few columns and along short rows", function()
    local a = ka.full({ 1003, 3 }, -INF)
    a:slice({}, 3):fill(1)
    for _, row in ipairs { 1002, 530, 47 } do
      a:set(NAN, row, 2)
      a:set(2, row, 3)
      assert.same({ 1, row, row }, a:argmax({ axis = 1 }):table())
      assert.array_equal({ -INF, NAN, 2 }, a:max { axis = 1 })
      assert.same({ 3, 2 }, a:argmax({ axis = 2 }):slice({ row - 1, row }):table())
    end
  end)

  it("treat infinities and zeros as NumPy does", function()
    assert.is_true(is_nan(ka.array({ INF, -INF }, "f32"):sum()))
    assert.equal(INF, ka.array({ INF, 1 }, "f32"):sum())
    assert.equal(INF, 1 / ka.full(100, -1 / INF):sum())
    assert.equal(1, ka.array({ -1 / INF, 0 }, "f32"):argmax())
    assert.equal(1, ka.array({ 0, -1 / INF }, "f32"):argmin())
    assert.equal(1, ka.array({ NAN, -1 / INF, 0 }, "f32"):count())
  end)

  it("give the first of equal extremes at every length and along every axis", function()
    local random = support.random(9)
    local list = random.integers(310000, 0, 3000)
    local a = ka.array(list, "f32")
    for _, n in ipairs(folds.LENGTHS) do
      assert.equal(folds.argmax(list, { n })[1], a:slice({ 1, n }):argmax(), n)
    end
    for _, shape in ipairs(folds.SHAPES) do
      local part = a:slice({ 1, folds.size(shape) }):reshape(shape)
      for axis = 1, #shape do
        assert.same(folds.argmax(list, shape, axis), folds.flat(part:argmax { axis = axis }))
      end
    end
    local transposed = a:slice({ 1, 300000 }):reshape({ 500, 600 }):transpose()
    local expected = folds.argmax(folds.flat(transposed), transposed.shape)[1]
    assert.equal(expected - 1, transposed:argmax { base = 0 })
  end)

  it("add 20,000,000 f32 ones exactly", function()
    local ones = ka.ones(2e7)
    assert.equal(2e7, ones:sum())
    assert.array_equal({ 2e7 }, ones:reshape({ 2e7, 1 }):sum { axis = 1 })
    assert.array_equal({ 2e7 }, ones:reshape({ 1, 2e7 }):sum { axis = 2 })
    assert.array_equal({ 2e7, 2e7 }, ka.ones({ 2e7, 2 }):sum { axis = 1 })
  end)

  it("add floats as well as a pairwise sum does, and the same way each time", function()
    local tenths = ka.full({ 3e6, 2 }, 0.1)
    local exact = 3e6 * tenths:get(1, 1)
    assert.near(2 * exact, tenths:sum(), 2 * exact * 3e-7)
    assert.near(exact, tenths:sum({ axis = 1 })[2], exact * 3e-7)
    assert.near(exact, tenths:slice({}, 1):sum(), exact * 3e-7)
    local a = ka.array(support.random(10).floats(400001, -1e6, 1e6), "f32")
    local first = a:sum()
    for _ = 1, 20 do
      assert.equal(first, a:sum())
    end
  end)

  it("add integers in 64 bits, and f16 as floats", function()
    assert.equal(255 * 100003, ka.full(100003, 255, "u8"):sum())
    assert.equal(-2 ^ 31 * 1001, ka.full(1001, -2 ^ 31, "i32"):sum())
    assert.equal("9007199254740993LL", tostring(ka.array({ 9007199254740993LL }, "i64"):sum()))
    assert.equal(100001, ka.ones(100001, "f16"):sum())
    assert.equal("f16", ka.ones({ 2, 2 }, "f16"):sum({ axis = 1 }).dtype)
    assert.equal(44, ka.full(3, 100, "u8"):sum { dtype = "u8" })
  end)

  it("reach the ends of 64-bit types", function()
    local least, greatest = -0x7fffffffffffffffLL - 1, 0xffffffffffffffffULL
    assert.is_true(least == ka.array({ least, least }, "i64"):max())
    assert.is_true(greatest == ka.array({ greatest }, "u64"):min())
  end)

  it("test and count truth", function()
    local flags = ka.zeros(70001, "bool")
    assert.same({ false, false, 0 }, { flags:any(), flags:all(), flags:count() })
    flags[70001] = true
    assert.same({ true, false, 1 }, { flags:any(), flags:all(), flags:count() })
    flags:fill(true)
    assert.same({ true, true, 70001 }, { flags:any(), flags:all(), flags:count() })
  end)

  it("give moments, norms and dot products", function()
    local a = ka.array({ { 1, 2, 6 }, { 3, 6, 6 } }, "f32")
    assert.near(4, a:mean(), 1e-6)
    assert.near(26 / 6, a:var(), 1e-6)
    assert.near(math.sqrt(26 / 5), a:std { ddof = 1 }, 1e-6)
    assert.array_near({ 2, 8, 0 }, a:var { axis = 1, ddof = 1 })
    assert.array_near({ { 14 / 3 }, { 2 } }, a:var { axis = 2, keepdims = true })
    assert.near(9, a[2]:norm(), 1e-6)
    assert.equal(51, ka.dot(a[1], a[2]))
    assert.array_equal({ 51, 81 }, ka.dot(a, a[2], { axis = 2 }))
    assert.equal(2 * 127 * 127, ka.dot(ka.full(2, 127, "i8"), ka.full(2, 127, "i8")))
  end)

  it("take dot products of integer matrices in 64 bits too", function()
    local row = ka.array({ 100, 100 }, "i8")
    assert.array_equal(ka.array({ 20000 }, "i64"), row:reshape({ 1, 2 }):dot(row))
  end)

  it("keep a small variance beside a large mean", function()
    local list = {}
    for i = 1, 100000 do
      list[i] = 1e4 + i % 2
    end
    assert.near(0.25, ka.array(list, "f32"):var(), 1e-5)
  end)

  it("have results for no elements, where there are any", function()
    local none, rows = ka.zeros(0), ka.zeros { 3, 0 }
    assert.same({ 0, 1, 0 }, { none:sum(), none:prod(), none:count() })
    assert.is_true(is_nan(none:mean()) and is_nan(none:var()))
    assert.same({ false, true }, { ka.zeros(0, "bool"):any(), ka.zeros(0, "bool"):all() })
    assert.array_equal({ 0, 0, 0 }, rows:sum { axis = 2 })
    assert.same({ 0 }, rows:min({ axis = 1 }).shape)
    assert.equal(7, none:max { init = 7 })
    for _, name in ipairs { "min", "max", "argmin", "argmax" } do
      assert.error_matches(function()
        ka[name](rows, { axis = 2 })
      end, name .. ": there are no elements to choose from in shape {3, 0}", 1, true)
    end
  end)

  it("count past 2^31 elements #slow", function()
    if ka.device().max_allocation < 2 ^ 31 + 9 then
      return pending "the device has too little room"
    end
    local a = ka.ones(2 ^ 31 + 9, "u8")
    a[2 ^ 31 + 5] = 2
    assert.equal(2 ^ 31 + 10, a:sum())
    assert.equal(2 ^ 31 + 5, a:argmax())
    assert.equal((2 ^ 31 + 10) % 256, ka.scan("+", a, { out = a })[2 ^ 31 + 9])
    a:fill(0)
    a[2 ^ 31 + 7] = 1
    assert.array_equal({ 2 ^ 31 + 7 }, a:nonzero())
    assert.array_equal({ 2 ^ 31 + 8, 1 }, (a:histogram { bins = 2, range = { 0, 1 } }))
  end)
end)

describe("a reduction's out", function()
  it("receives the result, whole or along an axis, and may be a view of the input", function()
    local a = ka.array({ { 1, 2 }, { 3, 4 } }, "f32")
    local one = ka.zeros(1)
    assert.equal(one, a:sum { out = one })
    assert.array_equal({ 10 }, one)
    a:sum { axis = 2, out = a:slice({}, 1) }
    assert.array_equal({ { 3, 2 }, { 7, 4 } }, a)
    assert.same({ 1, 1 }, a:sum({ keepdims = true }).shape)
  end)
end)

describe("a reduction refuses", function()
  local function refuses(what, message, call)
    it(what, function()
      assert.error_matches(function()
        call(ka.ones { 2, 3 })
      end, message, 1, true)
    end)
  end

  refuses("what is no array", "sum: expected an array, not 5", function()
    ka.sum(5)
  end)
  refuses("a freed array", "freed", function(a)
    a:free()
    a:sum()
  end)
  refuses("an axis that is not there", "sum: axis must be from 1 to 2", function(a)
    a:sum { axis = 0 }
  end)
  refuses("an axis named twice", "axis 2 is named twice", function(a)
    a:sum { axis = { 2, -1 } }
  end)
  refuses("an unknown option", "keepdims", function(a)
    a:mean { keepdim = true }
  end)
  refuses("an unknown operator", 'must be "+", "*", "min", "max" or', function(a)
    ka.reduce("sum", a)
  end)
  refuses("an expression with no neutral", "needs the option neutral", function(a)
    ka.reduce("a - b", a)
  end)
  refuses("an unknown name", "unknown name 'c'", function(a)
    ka.reduce("a + c", a, { neutral = 0 })
  end)
  refuses("an ill-typed operator", 'reduce "a & b": ', function(a)
    ka.reduce("a & b", a, { neutral = 0 })
  end)
  refuses("an init that would change", "sum: init must be a whole number that fits u8", function(a)
    a:sum { dtype = "u8", init = 1.5 }
  end)
  refuses("an init that is no number", "max: init must be of type f32", function(a)
    a:max { init = "1" }
  end)
  refuses("an integer out for a float expression", "a float cannot go into an out", function(a)
    ka.mapreduce("x / 2", "+", { x = a }, { out = ka.zeros(1, "i32") })
  end)
  refuses("an out of another shape", "out has shape {2}", function(a)
    a:sum { axis = 1, out = ka.zeros(2) }
  end)
  refuses("an integer out for floats", "cannot store f32 in i32", function(a)
    a:sum { out = ka.zeros(1, "i32") }
  end)
  refuses("vectors of two lengths", "not 3 and 1", function(a)
    ka.dot(a[1], ka.ones(1))
  end)
  refuses("positions that would not fit", "does not fit i8", function()
    ka.ones(200):argmax { dtype = "i8" }
  end)
end)
