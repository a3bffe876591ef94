-- The maths functions of kernels, which on a CPU are the prelude's own, beside the C library's.

local ffi = require "ffi"
local ka = require "kalua"
local support = require "spec.support"

local NAN, INF = 0 / 0, math.huge

local ONE_ARGUMENT = "exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh "
  .. "asinh acosh atanh cbrt"
for name in ONE_ARGUMENT:gmatch "%S+" do
  ffi.cdef(("double %s(double);"):format(name))
end

local FORMATS = {
  f32 = { digits = 24, least = -149, most = 127 },
  f64 = ka.device().fp64 and { digits = 53, least = -1074, most = 1023 } or nil,
}

-- The prelude's 3 and one for the C library; or what OpenCL allows a device's own functions.
local ULPS = require("kalua.core").traits(ka.device()).sweeps and 4 or 16

local function points(dtype, seed)
  local format, random = FORMATS[dtype], support.random(seed)
  local list = { 0, -1 / INF, 0.5, -0.5, 1, -1, 2, -2, math.pi, INF, -INF, NAN }
  table.move({ 2 ^ format.least, 1.99 * 2 ^ format.most }, 1, 2, #list + 1, list)
  for i = #list + 1, 6007 do
    local exponent = i % 3 == 0 and random.integer(format.least, format.most)
      or i % 3 == 1 and random.integer(-8, 8)
      or 0
    list[i] = random.float(-1.5, 1.5) * 2 ^ exponent
  end
  return ka.array(list, dtype)
end

local function apply(call, x, y)
  local text = "kernel void f(global T *z, global const T *xs, global const U *ys) {"
    .. "const T x = xs[ka_index()]; const U y = ys[ka_index()]; z[ka_index()] = %s; }"
  local z = ka.empty_like(x)
  ka.kernel(text:format(call))(z, x, y or x)
  return z
end

local function check(call, reference, x, y)
  local format, xs, ys, exact = FORMATS[x.dtype], x:table(), (y or x):table(), {}
  for i = 1, #xs do
    exact[i] = y and reference(xs[i], ys[i]) or reference(xs[i])
  end
  local rounded = ka.array(exact, x.dtype):table()
  for i, actual in ipairs(apply(call, x, y):table()) do
    local ulp = 2 ^ math.max(select(2, math.frexp(exact[i])) - format.digits, format.least)
    local agrees = exact[i] == 0 and 1 / actual == 1 / exact[i]
      or exact[i] ~= 0 and (actual == rounded[i] or math.abs(actual - exact[i]) <= ULPS * ulp)
      or actual ~= actual and exact[i] ~= exact[i]
    if not agrees then
      error(("%s at %.17g, %.17g is %.17g, not %.17g"):format(call, xs[i], ys[i], actual, exact[i]))
    end
  end
end

for dtype, format in pairs(FORMATS) do
  describe("maths in " .. dtype, function()
    for name in ONE_ARGUMENT:gmatch "%S+" do
      it("has " .. name .. " right over the whole range", function()
        check(name .. "(x)", ffi.C[name], points(dtype, 1))
      end)
    end

    it("keeps the digits of a cosine very near a multiple of a quarter turn", function()
      -- The C library is some ulp out at the second.
      local x, cosine = 16367173 * 2 ^ 72, math.cos
      if dtype == "f64" then
        x, cosine =
          6381956970095103 * 2 ^ 797, function()
            return -4.687165924254627611e-19
          end
      end
      check("cos(x)", cosine, ka.full(100, x, dtype))
    end)

    it("has atan2 and pow right", function()
      check("atan2(x, y)", math.atan2, points(dtype, 2), points(dtype, 3))
      check("pow(x, y)", math.pow, points(dtype, 2), points(dtype, 3))
    end)

    it("has powr right, which is NaN wherever exp(y log(x)) is", function()
      local x, y = points(dtype, 4), points(dtype, 5)
      x:slice({ 21, 24 }):assign { 0, INF, 1, 1 }
      y:slice({ 21, 24 }):assign { 0, 0, INF, NAN }
      check("powr(x, y)", function(base, power)
        local exponent = power * math.log(base)
        return exponent ~= exponent and NAN or math.abs(base) ^ power
      end, x, y)
    end)

    it("has pown right, for exponents that no float holds too", function()
      local x = points(dtype, 6)
      local n = ka.array(support.random(7).integers(#x, -9, 9), "i32")
      x:slice({ 21, 24 }):assign { 1 + 2 ^ -20, -1 + 2 ^ -24, -1, -1 }
      n:slice({ 21, 24 }):assign { 2 ^ 26 + 3, -2 ^ 30 - 63, 2 ^ 31 - 1, -2 ^ 31 }
      check("pown(x, y)", math.pow, x, n)
    end)

    it("gives whole logarithms and cube roots exactly on a CPU", function()
      if ULPS > 4 then return end
      for call, case in pairs {
        ["log2(x)"] = { "2 ^ n", format.least, format.most },
        ["log10(x)"] = { "tonumber('1e' .. n)", -37, 38 },
        ["cbrt(x)"] = { "n * n * n", -255, 255 },
      } do
        local at, given, expected = loadstring("local n = ... return " .. case[1]), {}, {}
        for n = case[2], case[3] do
          given[#given + 1], expected[#expected + 1] = at(n), n
        end
        assert.array_equal(expected, apply(call, ka.array(given, dtype)), call)
      end
    end)
  end)
end
