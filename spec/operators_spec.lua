-- What spec/numpy_spec.lua cannot ask NumPy, and the main cases again for where it is absent.

local ka = require "kalua"
local refused = require "spec.support.refusal_by_pattern"
local support = require "spec.support"

local NAN, INF = 0 / 0, math.huge

describe("operators", function()
  it("work with a number on either side", function()
    local x = ka.array { 1, 2, 4 }
    assert.array_equal({ 1, -1.5, -4.25 }, -x + 3 / x - 1)
    assert.array_equal({ 1, 4, 16 }, x ^ 2)
    assert.array_equal({ 2, 4, 16 }, 2 ^ x)
  end)

  it("add a matrix to its transpose", function()
    local m = ka.array { { 0, 1 }, { 0, 0 } }
    assert.array_equal({ { 0, 1 }, { 1, 0 } }, m + m:transpose())
    assert.array_equal({ { 0, 1 }, { 1, 0 } }, ka.add(m, m:transpose(), { out = m }))
  end)

  it("round quotients down, and give 0 for an integer divided by zero", function()
    local a, b = ka.array({ 7, -7, 7, 7, -2 ^ 31 }, "i32"), ka.array({ 2, 2, -2, 0, -1 }, "i32")
    assert.array_equal({ 1, 1, -1, 0, 0 }, a % b)
    assert.array_equal({ 3, -4, -4, 0, -2 ^ 31 }, ka.floor_divide(a, b))
    for dtype, value in pairs { i32 = -2 ^ 31, i64 = -2 ^ 63 } do
      local least = ka.full(1, value, dtype)
      assert.array_equal({ 1 }, ka.floor_divide(least, least))
      assert.array_equal({ 0 }, least % least)
      assert.array_equal({ true }, ka.map("abs(x) < 0", { x = least }, { dtype = "bool" }))
    end
    assert.array_equal({ 3.5, -3.5, -3.5, INF, 2 ^ 31 }, a / b)
  end)

  it("treat Lua's numbers as weak, and typed ones as strong", function()
    local bytes, floats = ka.empty(0, "u8"), ka.empty(0)
    assert.equal("u8", (bytes + 1).dtype)
    assert.equal("f64", (bytes * 0.5).dtype)
    assert.equal("f32", (floats * 0.1).dtype)
    assert.equal("f64", (floats * ka.f64(0.1)).dtype)
    assert.equal(9007199254740994ULL, (ka.ones(1, "u64") + 9007199254740993LL)[1])
    refused("add: 300 does not fit u8", ka.add, bytes, 300)
    refused("add: %-1 does not fit u64", ka.add, ka.empty(0, "u64"), -1LL)
  end)

  it("compute in dtype, and store in an out of another type", function()
    local x, out = ka.array({ 100, 9 }, "i8"), ka.zeros(2)
    assert.array_equal({ -56, 18 }, ka.add(x, x, { out = out }))
    assert.array_equal({ 200, 18 }, ka.add(x, x, { dtype = "i32" }))
    refused("cannot store f32 in i8", ka.add, out, 1, { out = x })
    refused("cannot be computed in i32", ka.sqrt, x, { dtype = "i32" })
  end)

  it("refuse what has no result", function()
    local whole, flags = ka.array({ 2, -1 }, "i32"), ka.empty(0, "bool")
    refused("i32 cannot hold a power of %-1", ka.pow, whole, -1)
    refused("i32 cannot hold a power of %-1", ka.pow, 2, whole)
    refused("not defined for bool", ka.subtract, flags, flags)
    refused("shapes {2} and {3} do not broadcast", ka.multiply, whole, ka.ones(3))
    refused("must be an array or a number, not nil", ka.add, whole, nil)
    refused("ka.array", ka.add, whole, { 1, 2 })
    refused("must be an array", ka.exp, 1)
    refused("needs numbers", ka.exp, ka.empty(1, ka.struct("operand", { { "x", "f32" } })))
  end)

  it("raise at the user's line", function()
    local _, message = pcall(function()
      local _ = ka.ones(2) + ka.ones(3)
    end)
    assert.matches("^[^:]*operators_spec.lua:%d+: add: ", message)
  end)

  it("keep to f32 on a device without f64, and say when they cannot #once", function()
    local run = support.script(
      [[local ka = require "kalua"
        print((ka.ones(1) * 0.5)[1], ka.map("exp(x * 0.0)", {x = ka.ones(1)})[1])
        print(pcall(ka.lt, ka.ones(1, "i32"), 0.5))]],
      { env = { KALUA_TRAITS = "no-fp64" } }
    )
    assert.matches("^0.5\t1\nfalse.*lt: needs f64, which .* lacks", run.stdout .. run.stderr)
  end)
end)

describe("choices", function()
  it("propagate NaN", function()
    local x, y = ka.array { 1, NAN, 5 }, ka.array { NAN, 2, 3 }
    assert.array_equal({ NAN, NAN, 5 }, ka.maximum(x, y))
    assert.array_equal({ 2, NAN, 4 }, ka.clip(x, 2, 4))
    assert.array_equal({ 1, NAN, 4 }, x:clip(nil, 4))
    refused("give a lower bound", ka.clip, x)
  end)

  it("take any array as a condition", function()
    local x = ka.array { 0, NAN, -3 }
    assert.array_equal({ 7, 1, 1 }, ka.where(x, 1, 7))
    assert.array_equal({ false, false, true }, ka.logical_and(x:lt(0), 0.5))
    assert.array_equal({ true, false, false }, ka.logical_not(x))
  end)
end)

describe("ka.allclose", function()
  it("allows atol plus rtol of the second operand", function()
    local x = ka.array { 100, 0, INF }
    assert.is_true(ka.allclose(ka.array { 100.0005, 1e-9, INF }, x))
    assert.is_false(ka.allclose(ka.array { 100.01, 0, INF }, x))
    assert.is_true(ka.allclose(ka.array { 100.01, 0, INF }, x, { rtol = 1e-3 }))
    assert.is_false(ka.allclose(ka.array { 100, 0, 1e30 }, x))
    refused("must be numbers", ka.allclose, x, x, { atol = "1" })
  end)

  it("takes NaN as close to NaN only when asked to", function()
    local x = ka.array { 1, NAN }
    assert.is_false(ka.allclose(x, x))
    assert.is_true(ka.allclose(x, x, { equal_nan = true }))
  end)
end)

describe("maths functions", function()
  it("agree with Lua's over the whole range", function()
    local random, values = support.random(5), { 0, math.pi, 1e22, 1e300, INF, -INF, NAN }
    for i = #values + 1, 3000 do
      values[i] = random.float(-2, 2) * 2 ^ random.integer(-60, i % 2 == 0 and 8 or 1020)
    end
    for _, name in ipairs { "exp", "log", "cos" } do
      local expected = {}
      for i, value in ipairs(values) do
        expected[i] = math[name](value)
      end
      assert.array_near(
        expected,
        ka[name](ka.array(values, "f64")),
        { rtol = 1e-15, atol = 1e-323 }
      )
    end
  end)

  it("include the error function", function()
    assert.array_near({ -0.8427008, 0, 0.5204999 }, ka.erf(ka.array { -1, 0, 0.5 }))
  end)
end)

describe("the error functions", function()
  local ffi = require "ffi"
  ffi.cdef "double erf(double); double erfc(double);"

  it("agree with the C library's, into the far tail and at the special values", function()
    local random = require("spec.support").random(5)
    local points = random.floats(2000, -2, 2)
    table.move(random.floats(2000, -7, 28), 1, 2000, #points + 1, points)
    table.move({ 0, 1e-30, -1e-30, 1, -1, 1e30, 1 / 0, -1 / 0, 0 / 0 }, 1, 9, #points + 1, points)
    -- OpenCL allows a device's own 16 ulp.
    for dtype, within in pairs {
      f32 = { rtol = 16 * 2 ^ -23, atol = 2 ^ -126 },
      f64 = ka.device().fp64 and { rtol = 16 * 2 ^ -52, atol = 2 ^ -1022 } or nil,
    } do
      local x = ka.array(points, dtype)
      for _, name in ipairs { "erf", "erfc" } do
        local expected = x:table()
        for i, point in ipairs(expected) do
          expected[i] = ffi.C[name](point)
        end
        assert.array_near(expected, ka[name](x), within)
      end
    end
  end)
end)
