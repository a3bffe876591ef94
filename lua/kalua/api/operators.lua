-- Arithmetic, comparisons and choices, element by element, with NumPy 2's broadcasting and types.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local operands = require "kalua.internal.operands"
local operators = require "kalua.internal.operators"

---@class kalua
local ka = require "kalua.internal.namespace"
---@class kalua.Array
local Array = require "kalua.internal.array"

---An array or a scalar. A Lua number takes the type of the arrays that it meets where it can;
---`ka.f64(0.1)` and its kin keep their own.
---@alias kalua.Operand kalua.Array|number|boolean|ffi.cdata*|userdata

---@class kalua.OperatorOptions
---@field out? kalua.Array Where the result goes. It may be, or overlap, an operand.
---@field dtype? kalua.NumberType The type to compute in, instead of the operands' common type.

local unary, binary, truth = operators.unary, operators.binary, operators.truth

---@param info kalua.TypeInfo
---@return kalua.TypeInfo
local function f64_unless_float(info)
  return info.kind == "float" and info or dtypes.of("f64")
end

---@param info kalua.TypeInfo
---@return kalua.TypeInfo
local function i8_for_bool(info)
  return info.kind == "bool" and dtypes.of("i8") or info
end

---The sum `x + y`. Integers wrap around; for bool it is "or".
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.add = binary { name = "add", any = "X + Y", wraps = true }
Array.add = ka.add

---The difference `x - y`.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.subtract = binary { name = "subtract", any = "X - Y", bool = false, wraps = true }
Array.subtract = ka.subtract

---The product `x * y`, element by element.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.multiply = binary { name = "multiply", any = "X * Y", wraps = true }
Array.multiply = ka.multiply

---The quotient `x / y`. Integers give f64.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.divide = binary { name = "divide", any = "X / Y", widen = f64_unless_float }
Array.divide = ka.divide

---The quotient rounded down. An integer divided by zero gives 0.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.floor_divide = binary { name = "floor_divide", any = "floor_divide(X, Y)", widen = i8_for_bool }
Array.floor_divide = ka.floor_divide

---The remainder `x % y`, which has the sign of `y`. An integer modulo zero gives 0.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.mod = binary { name = "mod", any = "floor_mod(X, Y)", widen = i8_for_bool }
Array.mod = ka.mod

---The negation `-x`.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.negative = unary { name = "negative", any = "-X", bool = false, wraps = true }
Array.negative = ka.negative

---@param common kalua.TypeInfo
---@param _ any
---@param exponent any
local function refuse_negative_exponent(common, _, exponent)
  if common.kind ~= "signed" then return end
  local dtype, is_array = core.type_of("pow", exponent)
  if dtype and (dtypes.of(dtype).kind ~= "signed" or is_array and exponent.size == 0) then
    return
  end
  local least = is_array and exponent:min() or operands.plain(exponent)
  if least < 0 then
    local message = 'pow: %s cannot hold a power of %s; convert the base with :astype("f64")'
    check.fail(message, common.name, check.describe(least))
  end
end

local power = operators.new {
  name = "pow",
  float = "ka_pow(X, Y)",
  integer = "whole_power(X, Y)",
  wraps = true,
  widen = i8_for_bool,
  guard = refuse_negative_exponent,
}

-- The commonest exponents have forms that are faster, and exact on every device.
local POWERS = {
  [2] = operators.new { name = "pow", any = "X * X", wraps = true },
  [0.5] = operators.new { name = "pow", any = "quick_sqrt(X)" },
}

---The power `x ^ y`. An integer to a negative integer power is an error.
---@param x kalua.Operand
---@param y kalua.Operand
---@param options? kalua.OperatorOptions
---@return kalua.Array
function ka.pow(x, y, options)
  return (POWERS[y] or power)(options, x, y)
end
Array.pow = ka.pow

---The square `x * x`.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.square = unary { name = "square", any = "X * X", wraps = true, widen = i8_for_bool }
Array.square = ka.square

local metatable = core.array_metatable
metatable.__add, metatable.__sub, metatable.__mul = ka.add, ka.subtract, ka.multiply
metatable.__div, metatable.__mod, metatable.__pow = ka.divide, ka.mod, ka.pow
function metatable.__unm(x)
  return ka.negative(x)
end

---@param name string
---@param symbol string
---@return function
local function comparison(name, symbol)
  return binary { name = name, compares = symbol, predicate = true }
end

---Whether each element of `x` is less than that of `y`, as a bool array.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.lt = comparison("lt", "<")
Array.lt = ka.lt

---Whether each element of `x` is at most that of `y`, as a bool array.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.le = comparison("le", "<=")
Array.le = ka.le

---Whether each element of `x` is greater than that of `y`, as a bool array.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.gt = comparison("gt", ">")
Array.gt = ka.gt

---Whether each element of `x` is at least that of `y`, as a bool array.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.ge = comparison("ge", ">=")
Array.ge = ka.ge

---Whether each element of `x` is equal to that of `y`, as a bool array.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.eq = comparison("eq", "==")
Array.eq = ka.eq

---Whether each element of `x` is not equal to that of `y`, as a bool array.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.ne = comparison("ne", "!=")
Array.ne = ka.ne

---@param name string
---@param text string
---@return function
local function connective(name, text)
  local apply = operators.new { name = name, any = text, truths = 2, predicate = true }
  return function(x, y, options)
    return apply(options, truth(x), truth(y))
  end
end

---Whether both elements are other than zero.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.logical_and = connective("logical_and", "X & Y")
Array.logical_and = ka.logical_and

---Whether either element is other than zero.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.logical_or = connective("logical_or", "X | Y")
Array.logical_or = ka.logical_or

---Whether exactly one of the elements is other than zero.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.logical_xor = connective("logical_xor", "X ^ Y")
Array.logical_xor = ka.logical_xor

---Whether each element is zero.
---@type fun(x: kalua.Array, options?: kalua.OperatorOptions): kalua.Array
ka.logical_not = unary { name = "logical_not", any = "!X", truths = 1, predicate = true }
Array.logical_not = ka.logical_not

---The lesser of each two elements, or NaN if either is.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.minimum = binary { name = "minimum", any = "LESSER(X, Y)" }
Array.minimum = ka.minimum

---The greater of each two elements, or NaN if either is.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.OperatorOptions): kalua.Array
ka.maximum = binary { name = "maximum", any = "GREATER(X, Y)" }
Array.maximum = ka.maximum

local clip = operators.new { name = "clip", any = "CLIPPED(X, Y, Z)" }
local clip_below = operators.new { name = "clip", any = "GREATER(X, Y)" }
local clip_above = operators.new { name = "clip", any = "LESSER(X, Y)" }

---The elements of `x`, raised to `low` and then lowered to `high`. NaN stays NaN.
---@param x kalua.Array
---@param low? kalua.Operand nil for no lower bound
---@param high? kalua.Operand nil for no upper bound
---@param options? kalua.OperatorOptions
---@return kalua.Array
function ka.clip(x, low, high, options)
  local info = arguments.array("clip", x)
  if low == nil and high == nil then
    check.fail("clip: give a lower bound, an upper bound or both")
  end
  if dtypes.is_integer(info) then
    -- A bound beyond the type's range clips nothing, so it need not fit.
    local least, beyond = dtypes.limits(info)
    if type(low) == "number" and low % 1 == 0 and low < least then low = least end
    if type(high) == "number" and high % 1 == 0 and high >= beyond then
      low, high = low or least, nil
    end
  end
  if high == nil then return clip_below(options, x, low) end
  if low == nil then return clip_above(options, x, high) end
  return clip(options, x, low, high)
end
Array.clip = ka.clip

local where = operators.new { name = "where", any = "X ? Y : Z", truths = 1 }

---The element of `x` where `condition` is other than zero, and that of `y` elsewhere.
---@param condition kalua.Operand
---@param x kalua.Operand
---@param y kalua.Operand
---@param options? kalua.OperatorOptions
---@return kalua.Array
function ka.where(condition, x, y, options)
  return where(options, truth(condition), x, y)
end
Array.where = ka.where

---@class kalua.CloseOptions
---@field rtol? number The tolerance as a fraction of `|y|`. Default 1e-5.
---@field atol? number The tolerance added to that. Default 1e-8.
---@field equal_nan? boolean Whether NaN is close to NaN. Default false.

local CLOSE = "(X == Y) | (isfinite(Y) & (fabs(X - Y) <= W + Z * fabs(Y)))"
local CLOSE_OPTIONS = { "rtol", "atol", "equal_nan" }

---Compares in f32 or better, so that a small tolerance is not rounded away.
---@param info kalua.TypeInfo
---@return kalua.TypeInfo
local function at_least_f32(info)
  return info.dtype == "f16" and dtypes.of("f32") or f64_unless_float(info)
end

---@param name string
---@return fun(x: any, y: any, options: any): kalua.Array
local function closeness(name)
  local strict = operators.new { name = name, any = CLOSE, widen = at_least_f32, predicate = true }
  local lenient = operators.new {
    name = name,
    any = CLOSE .. " | (isnan(X) & isnan(Y))",
    widen = at_least_f32,
    predicate = true,
  }
  return function(x, y, options)
    options = check.options(name, options, CLOSE_OPTIONS)
    local rtol, atol = options.rtol or 1e-5, options.atol or 1e-8
    if type(rtol) ~= "number" or type(atol) ~= "number" then
      local given = check.describe(type(rtol) ~= "number" and rtol or atol)
      check.fail("%s: rtol and atol must be numbers, not %s", name, given)
    end
    local apply = arguments.flag(name, options, "equal_nan") and lenient or strict
    return apply(nil, x, y, rtol, atol)
  end
end

---Whether each element of `x` is within `atol + rtol * |y|` of that of `y`.
---@type fun(x: kalua.Operand, y: kalua.Operand, options?: kalua.CloseOptions): kalua.Array
ka.isclose = closeness("isclose")
Array.isclose = ka.isclose

local close_elements = closeness("allclose")

---Whether every element of `x` is within `atol + rtol * |y|` of that of `y`.
---@param x kalua.Operand
---@param y kalua.Operand
---@param options? kalua.CloseOptions
---@return boolean
function ka.allclose(x, y, options)
  return close_elements(x, y, options):all()
end
Array.allclose = ka.allclose
