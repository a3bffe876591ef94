-- The maths functions, element by element. Those with fractional results give integers the
-- narrowest float type that holds them, as NumPy does: f16 for 8 bits, f32 for 16, else f64.

local dtypes = require "kalua.internal.dtypes"
local expression = require "kalua.internal.expression"
local operators = require "kalua.internal.operators"

---@class kalua
local ka = require "kalua.internal.namespace"
---@class kalua.Array
local Array = require "kalua.internal.array"

local fastest, unary = expression.fastest, operators.unary

---@param name string
---@return function
local function real(name)
  return unary { name = name, any = fastest(name) .. "(X)", lift = dtypes.float_for }
end

---@param name string
---@return function
local function real_of_two(name)
  return operators.binary { name = name, any = fastest(name) .. "(X, Y)", lift = dtypes.float_for }
end

---@param name string
---@param call string
---@return function
local function rounding(name, call)
  return unary { name = name, float = fastest(call) .. "(X)", integer = "X" }
end

---@param name string
---@param for_integers string
---@return function
local function classifier(name, for_integers)
  return unary { name = name, float = name .. "(X)", integer = for_integers, predicate = true }
end

---The absolute value.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.abs = unary { name = "abs", any = "magnitude(X)" }
Array.abs = ka.abs

----1, 0 or 1 as an element is below, at or above zero, or NaN for NaN.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.sign = unary { name = "sign", any = "X != X ? X : (X > 0) - (X < 0)", bool = false }
Array.sign = ka.sign

---The square root.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.sqrt = real("sqrt")
Array.sqrt = ka.sqrt

---One over the square root.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.rsqrt = real("rsqrt")
Array.rsqrt = ka.rsqrt

---The cube root.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.cbrt = real("cbrt")
Array.cbrt = ka.cbrt

---e to the power of each element.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.exp = real("exp")
Array.exp = ka.exp

---2 to the power of each element.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.exp2 = real("exp2")
Array.exp2 = ka.exp2

---`exp(x) - 1`, accurate near zero.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.expm1 = real("expm1")
Array.expm1 = ka.expm1

---The natural logarithm.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.log = real("log")
Array.log = ka.log

---The logarithm to base 2.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.log2 = real("log2")
Array.log2 = ka.log2

---The logarithm to base 10.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.log10 = real("log10")
Array.log10 = ka.log10

---`log(1 + x)`, accurate near zero.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.log1p = real("log1p")
Array.log1p = ka.log1p

---The sine of an angle in radians.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.sin = real("sin")
Array.sin = ka.sin

---The cosine of an angle in radians.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.cos = real("cos")
Array.cos = ka.cos

---The tangent of an angle in radians.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.tan = real("tan")
Array.tan = ka.tan

---The arcsine, in radians.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.asin = real("asin")
Array.asin = ka.asin

---The arccosine, in radians.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.acos = real("acos")
Array.acos = ka.acos

---The arctangent, in radians.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.atan = real("atan")
Array.atan = ka.atan

---The hyperbolic sine.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.sinh = real("sinh")
Array.sinh = ka.sinh

---The hyperbolic cosine.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.cosh = real("cosh")
Array.cosh = ka.cosh

---The hyperbolic tangent.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.tanh = real("tanh")
Array.tanh = ka.tanh

---The inverse hyperbolic sine.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.asinh = real("asinh")
Array.asinh = ka.asinh

---The inverse hyperbolic cosine.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.acosh = real("acosh")
Array.acosh = ka.acosh

---The inverse hyperbolic tangent.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.atanh = real("atanh")
Array.atanh = ka.atanh

---The error function.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.erf = real("erf")
Array.erf = ka.erf

---`1 - erf(x)`, accurate for large `x`.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.erfc = real("erfc")
Array.erfc = ka.erfc

---The angle of the point (x, y) from the x axis, in radians. `y` comes first.
---@type fun(y: kalua.Operand, x: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.atan2 = real_of_two("atan2")
Array.atan2 = ka.atan2

---`sqrt(x * x + y * y)`, without overflow on the way.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.hypot = real_of_two("hypot")
Array.hypot = ka.hypot

---The size of `x` with the sign of `y`.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.copysign = real_of_two("copysign")
Array.copysign = ka.copysign

---Each element rounded down, in its own type.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.floor = rounding("floor", "floor")
Array.floor = ka.floor

---Each element rounded up, in its own type.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.ceil = rounding("ceil", "ceil")
Array.ceil = ka.ceil

---Each element rounded toward zero, in its own type.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.trunc = rounding("trunc", "trunc")
Array.trunc = ka.trunc

---Each element rounded to the nearest whole number, halves to the even one, in its own type.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.round = rounding("round", "rint")
Array.round = ka.round

---Whether each element is NaN.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.isnan = classifier("isnan", "0")
Array.isnan = ka.isnan

---Whether each element is infinite.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.isinf = classifier("isinf", "0")
Array.isinf = ka.isinf

---Whether each element is neither infinite nor NaN.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.isfinite = classifier("isfinite", "1")
Array.isfinite = ka.isfinite
