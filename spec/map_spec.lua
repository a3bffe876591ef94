local ka = require "kalua"
local refused = require "spec.support.refusal_by_pattern"
local support = require "spec.support"
local views = require "spec.support.views"

describe("ka.map", function()
  local function saxpy_matches(x, y, out)
    local read_x, read_y = views.reader(x), views.reader(y)
    local result = ka.map("a * x + y", { a = 2, x = x, y = y }, { out = out })
    local expected = views.tabulate(result.shape, function(place)
      return 2 * read_x(place) + read_y(place)
    end)
    assert.array_equal(expected, result)
  end

  it("fuses an expression, at sizes around each vector and run", function()
    local random = support.random(1)
    for _, n in ipairs { 1, 3, 4, 5, 15, 17, 63, 65, 2047, 2048, 2049, 100003 } do
      saxpy_matches(ka.array(random.integers(n, 0, 99)), ka.array(random.integers(n, 0, 99)))
    end
  end)

  it("takes contiguous views that start anywhere #grind", function()
    local whole = ka.array(support.random(2).integers(40, 0, 99))
    for first = 1, 4 do
      saxpy_matches(whole:slice { first, first + 20 }, whole:slice { 5, 25 })
      saxpy_matches(
        whole:slice { 1, 9 },
        whole:slice { 2, 10 },
        ka.zeros(20):slice { first, first + 8 }
      )
    end
  end)

  it("takes operands that are all transposed, into any layout", function()
    local random = support.random(11)
    for _, shape in ipairs { { 3, 5 }, { 17, 64 }, { 129, 67 }, { 2, 1001 }, { 5, 33, 18 } } do
      local size = shape[1] * shape[2] * (shape[3] or 1)
      local xs, ys, sums, below = random.integers(size, 0, 99), random.integers(size, 0, 99), {}, {}
      for i = 1, size do
        sums[i], below[i] = xs[i] + ys[i], xs[i] < ys[i]
      end
      local function turned(list, dtype)
        return ka.array(list, dtype):reshape(shape):transpose()
      end
      local x, y = turned(xs, "f32"), turned(ys, "f32")
      assert.array_equal(turned(sums, "f32"):table(), x + y)
      assert.array_equal(turned(below, "bool"):table(), x:lt(y))
      local backwards = ka.empty_like(x):slice { -1, 1, -1 }
      assert.array_equal(turned(sums, "f32"):table(), ka.add(x, y, { out = backwards }))
      assert.array_equal(turned(xs, "u8"):table(), x:astype "u8")
    end
  end)

  it("takes a transposed operand #grind", function()
    local whole = ka.array(support.random(3).integers(35 * 35, 0, 99)):reshape { 35, 35 }
    saxpy_matches(whole, whole:transpose())
    saxpy_matches(whole:slice({ 1, 3 }):transpose(), whole:slice(1, { 1, 3 }))
  end)

  it("broadcasts views of any layout, and writes into them", function()
    local random = support.random(4)
    local SHAPES = { { 5000 }, { 70, 131 }, { 1500, 3 }, { 3, 1500 }, { 33, 2, 65 }, { 200, 3, 3 } }
    SHAPES[#SHAPES + 1] = { 2, 3, 2, 3, 2, 5 }
    for round = 1, 70 do
      local shape = SHAPES[round % #SHAPES + 1]
      local narrow = { unpack(shape, random.integer(1, #shape)) }
      if round % 3 == 0 then narrow[random.integer(1, #narrow)] = 1 end
      local out = round % 2 == 0 and views.random(random, shape, "f32") or nil
      saxpy_matches(views.random(random, narrow, "f32"), views.random(random, shape, "f32"), out)
    end
  end)

  it("writes a result too large for the cache, from any start", function()
    local n = 2 ^ 22 + 1001
    local x = ka.arange(1, n, 1, "f32")
    for _, out in ipairs { ka.empty(n), ka.empty(n + 1):slice { 2, -1 } } do
      ka.map("a * x + y", { a = 2, x = x, y = x }, { out = out }):host(function(values)
        for i = 0, n - 1 do
          if values[i] ~= 3 * (i + 1) then error("wrong at " .. i) end
        end
      end)
    end
  end)

  it("gives empty results for empty operands, and takes arrays of no dimensions", function()
    assert.same({ 3, 0 }, ka.map("x + y", { x = ka.empty { 3, 0 }, y = ka.ones { 3, 1 } }).shape)
    local result = ka.map("a * x + y", { a = 2, x = ka.full({}, 3), y = ka.full({}, 1) })
    assert.same({ {}, 7 }, { result.shape, result:get() })
  end)

  it("gives what separate arrays would when out overlaps an operand", function()
    local a = ka.array { 1, 2, 3, 4, 5 }
    saxpy_matches(a, a, a)
    saxpy_matches(a:slice { 1, 4 }, a:slice { 2, 5 }, a:slice { 2, 5 })
    saxpy_matches(a:slice { 1, 1 }, a:slice { 5, 1, -1 }, a)
  end)

  it("takes its type from dtype, then out, then the widest float array", function()
    local half, double, whole = ka.empty(0, "f16"), ka.empty(0, "f64"), ka.empty(0, "i64")
    assert.equal("f64", ka.map("x + y", { x = half, y = double }).dtype)
    assert.equal("f16", ka.map("x + y", { x = half, y = whole }).dtype)
    assert.equal("u8", ka.map("x", { x = half }, { dtype = "u8" }).dtype)
    assert.equal(double, ka.map("x", { x = half }, { out = double }))
    refused("name the result's type", ka.map, "x", { x = whole })
  end)

  it("keeps C's meaning", function()
    local x = ka.array({ 7, -7, 0 }, "i32")
    assert.array_equal({ 4, -3, 0 }, ka.map("x / a + (x > 0)", { x = x, a = 2 }, { dtype = "i32" }))
    assert.array_equal({ 3.5, -3.5, 0 }, ka.map("x / a", { x = x, a = 2 }, { dtype = "f32" }))
    assert.array_equal({ true, true, false }, ka.map("x * 256", { x = x }, { dtype = "bool" }))
  end)

  it("converts the arguments of maths functions as C does", function()
    local given = { x = ka.array { -2, 3 }, n = ka.array({ 4, 9 }, "u8") }
    local text =
      "max(x, 0) + pow(x, 2.0) + sqrt(n) + abs(x) + clamp(x, 0, 1) + fmin(x, 0.5) + (x ? 0 : 1)"
    assert.array_near({ 6, 19.5 }, ka.map(text, given))
  end)

  it("passes NaN on through min, max and clamp", function()
    local given = { x = ka.array { 0 / 0, 1, 5 }, y = ka.array { 2, 0 / 0, 3 } }
    for text, last in pairs { ["min(x, y)"] = 3, ["max(x, y)"] = 5, ["clamp(x, 0, y)"] = 3 } do
      assert.array_equal(ka.array { 0 / 0, 0 / 0, last }, ka.map(text, given), text)
    end
  end)

  it("takes booleans, typed numbers and 64-bit integers", function()
    local given = { x = ka.ones(1, "u64"), big = 2ULL ^ 63, on = true, part = ka.f32(0.5) }
    local result = ka.map("x + big + on + (int)(4 * part)", given, { dtype = "u64" })
    assert.equal(2ULL ^ 63 + 4, result[1])
  end)

  it("lets operands have any name", function()
    local x = ka.array { 1, 2 }
    assert.array_equal({ 4, 7 }, ka.map("T + i * out + half", { T = x, i = x, out = 2, half = 1 }))
  end)

  it("reads and makes structs", function()
    local point = ka.struct("position", { { "x", "f32" }, { "id", "i32" }, { "y", "f32" } })
    local points = ka.array({ { x = 1, id = 2, y = 3 }, { x = 4, id = 5, y = 6 } }, point)
    local text, given = "(position){ .x = p.y, .id = p.id, .y = p.x + x }", { p = points, x = 0.5 }
    local swapped = { { x = 3, id = 2, y = 1.5 }, { x = 6, id = 5, y = 4.5 } }
    assert.array_equal(swapped, ka.map(text, given, { dtype = point }))
    given.p = points:slice { 2, 1, -1 }
    assert.array_equal({ swapped[2], swapped[1] }, ka.map(text, given, { dtype = point }))
  end)

  it("survives an integer division by zero, small and large", function()
    for _, n in ipairs { 3, 300000 } do
      local zeros = ka.zeros(n, "i32")
      assert.equal(n, #ka.map("7 / x", { x = zeros }, { dtype = "i32" }):table())
    end
  end)

  it("says what is wrong with an expression, without generated source", function()
    local given = { x = ka.ones(2), y = 1 }
    for text, fault in pairs {
      ["x + z"] = "unknown name 'z'; it may use x, y",
      ["x and y"] = "write && in C",
      ["x ~= y"] = "write != in C",
      ["math.exp(x)"] = "not math.exp",
      ["x[1]"] = "one element",
      ["x = y"] = "write == to compare",
      ["x; y"] = "';' has no place",
      ["x) + (y"] = "'%)' closes nothing",
      ["(x + y"] = "never closed",
      ["x +"] = "a value must follow",
      ["x, y"] = "outside any brackets",
      ["*(int *)0"] = "needs a value on each side",
      ["x\n#include <a>"] = "'#' has no place",
      ["pow(x)"] = "pow takes 2 arguments, not 1",
      ["ka_index()"] = "needs a kernel",
      [" "] = "it is empty",
      ["x ^ y"] = 'map "x ^ y": [^\n]*$',
      ["barrier(x)"] = "unknown function 'barrier'",
      ["x // 2"] = "write floor",
    } do
      refused(fault, ka.map, text, given)
    end
    refused("nest more than", ka.map, ("("):rep(500) .. "x" .. (")"):rep(500), given)
    refused("may have 2000 tokens", ka.map, ("!"):rep(16000) .. "x", given)
    refused("may have 16384 characters", ka.map, ("x+"):rep(1e6), given)
    assert.array_equal({ 2, 2 }, given.x + 1)
  end)

  it("refuses operands that do not suit", function()
    local x, whole, freed = ka.ones { 2, 3 }, ka.ones(3, "i32"), ka.ones(3)
    freed:free()
    refused("shapes {2, 3} and {2} do not broadcast", ka.map, "x + y", { x = x, y = ka.ones(2) })
    refused("{2, 3} does not broadcast to .* {3}", ka.map, "x", { x = x }, { out = ka.ones(3) })
    refused("operand 'y' must be an array or a number", ka.map, "x + y", { x = x, y = "1" })
    refused("given by name", ka.map, "x", { x })
    refused("must be a table", ka.map, "x", x)
    refused("must be a string", ka.map, nil, { x = x })
    refused("freed", ka.map, "x", { x = freed })
    refused("must be an array", ka.map, "a", { a = 1 }, { dtype = "f32" })
    refused(
      "a = 1.5 must be a whole number",
      ka.map,
      "x * a",
      { x = whole, a = 1.5 },
      { out = whole }
    )
    refused("did you mean 'dtype'", ka.map, "x", { x = x }, { dtpye = "f32" })
  end)

  it("stores a float in integers only when asked to", function()
    local x, out = ka.array { 1.5, -2.5 }, ka.zeros(2, "i32")
    refused("float cannot go into an out of integers", ka.map, "x", { x = x }, { out = out })
    assert.array_equal({ 1, 0 }, ka.map("x > 0", { x = x }, { out = out }))
    assert.array_equal({ 1, -2 }, ka.map("x", { x = x }, { out = out, dtype = "i32" }))
  end)

  it("goes past 2^31 elements, contiguous and strided #slow", function()
    local columns = 2 ^ 16 + 1
    local row, column = ka.arange(1, columns):astype "u8", ka.ones({ 2 ^ 15, 1 }, "u8")
    local sums = row + column
    ka.add(sums, 1, { out = sums })
    assert.same({ 3, 2, 3 }, { sums:get(1, 1), sums:get(-1, -2), sums:get(-1, -1) })
    assert.array_equal({ 3, 2 }, ka.take(sums:reshape(sums.size), { sums.size, sums.size - 1 }))
    sums:free()
  end)
end)
