-- Reductions and scans: by any associative operator, and the named ones.

---@class kalua.Array
local Array = require "kalua.internal.array"
local routine = require "kalua.internal.routine"
---@class kalua
local ka = require "kalua.internal.namespace"

local function reductions()
  return require "kalua.internal.reductions"
end

---@class kalua.AxisOptions
---@field axis? integer|integer[] The axes to reduce. Default: all, which gives a Lua value.
---@field keepdims? boolean Leaves each reduced axis in the result, with length 1.
---@field out? kalua.Array Where to store the result; it is returned without a wait.

---@class kalua.TypedAxisOptions: kalua.AxisOptions
---@field dtype? kalua.Dtype The type to work in, and the result's.

---@class kalua.SumOptions: kalua.TypedAxisOptions
---@field init? any A value that comes before the elements, and counts once.

---@class kalua.ReduceOptions: kalua.SumOptions
---@field neutral? any The value that leaves others unchanged. An expression for `op` needs it.

---@class kalua.SpreadOptions: kalua.TypedAxisOptions
---@field ddof? number Divides by the number of elements less this. Default: 0.

---@class kalua.PositionOptions: kalua.AxisOptions
---@field dtype? kalua.NumberType The positions' integer type. Default: `"i64"`.
---@field base? 0|1 The number of the first position. Default: 1.

---@class kalua.CumulativeOptions
---@field axis? integer The axis to scan. Default: all elements in order, for a 1-D result.
---@field exclusive? boolean Leaves each element out of its own result.
---@field init? any A value that comes before the elements, and counts once.
---@field dtype? kalua.Dtype The type to work in, and the result's.
---@field out? kalua.Array Where to store the result. It may be the input.

---@class kalua.ScanOptions: kalua.CumulativeOptions
---@field neutral? any The value that leaves others unchanged. An expression for `op` needs it.

---Combines an array's elements with an operator.
---The operator must be associative but need not commute: `a` always stands for earlier elements
---than `b`. With `"+"` and `"*"`, integers accumulate in 64 bits.
---@param op string `"+"`, `"*"`, `"min"`, `"max"`, or a C expression in `a` and `b`.
---@param a kalua.Array Numbers or structs.
---@param options? kalua.ReduceOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.reduce(op, a, options)
  return reductions().reduce(op, a, options)
end

---Reduces the values of a C expression, in one pass and without storing them.
---The expression, its operands and its type are as in `ka.map`; the rest is as in `ka.reduce`.
---@param expression string
---@param op string `"+"`, `"*"`, `"min"`, `"max"`, or a C expression in `a` and `b`.
---@param operands table<string, any> Arrays, which broadcast, and numbers, by name.
---@param options? kalua.ReduceOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.mapreduce(expression, op, operands, options)
  return reductions().mapreduce(expression, op, operands, options)
end

---Gives each element combined with all those before it, by an associative operator.
---The result has the array's type, except that `"+"` and `"*"` count booleans as `i64`.
---@param op string `"+"`, `"*"`, `"min"`, `"max"`, or a C expression in `a` and `b`.
---@param a kalua.Array Numbers or structs.
---@param options? kalua.ScanOptions
---@return kalua.Array
function ka.scan(op, a, options)
  return reductions().scan(op, a, options)
end

---The sum of the elements.
---Integers accumulate in 64 bits. Floats are added pairwise, in the same order on every run.
---@param a kalua.Array
---@param options? kalua.SumOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.sum(a, options)
  return reductions().named("sum", "+", a, options)
end

---The product of the elements. Integers accumulate in 64 bits.
---@param a kalua.Array
---@param options? kalua.SumOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.prod(a, options)
  return reductions().named("prod", "*", a, options)
end

---The least element, or NaN if there is one. An empty array needs `init`.
---@param a kalua.Array
---@param options? kalua.SumOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.min(a, options)
  return reductions().named("min", "min", a, options)
end

---The greatest element, or NaN if there is one. An empty array needs `init`.
---@param a kalua.Array
---@param options? kalua.SumOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.max(a, options)
  return reductions().named("max", "max", a, options)
end

---The position of the first least element, or of the first NaN.
---Without `axis`, positions count through the whole array in row-major order.
---@param a kalua.Array
---@param options? kalua.PositionOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.argmin(a, options)
  return reductions().position("argmin", "min", a, options)
end

---The position of the first greatest element, or of the first NaN.
---Without `axis`, positions count through the whole array in row-major order.
---@param a kalua.Array
---@param options? kalua.PositionOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.argmax(a, options)
  return reductions().position("argmax", "max", a, options)
end

---Whether any element is true or not zero.
---@param a kalua.Array
---@param options? kalua.AxisOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.any(a, options)
  return reductions().truth("any", "+", a, options)
end

---Whether every element is true or not zero.
---@param a kalua.Array
---@param options? kalua.AxisOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.all(a, options)
  return reductions().truth("all", "*", a, options)
end

---The number of elements that are true or not zero.
---@param a kalua.Array
---@param options? kalua.TypedAxisOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.count(a, options)
  return reductions().count(a, options)
end

---The mean of the elements: `f64` for integers, and NaN for none.
---@param a kalua.Array
---@param options? kalua.TypedAxisOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.mean(a, options)
  return reductions().mean(a, options)
end

---The variance of the elements, from their differences to the mean.
---@param a kalua.Array
---@param options? kalua.SpreadOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.var(a, options)
  return reductions().spread("var", a, options)
end

---The standard deviation of the elements: the square root of `ka.var`.
---@param a kalua.Array
---@param options? kalua.SpreadOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.std(a, options)
  return reductions().spread("std", a, options)
end

---The square root of the sum of the elements' squares.
---@param a kalua.Array
---@param options? kalua.TypedAxisOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.norm(a, options)
  return reductions().norm(a, options)
end

---The sum of the products of two vectors' elements.
---With `axis`, the arrays broadcast and their products are summed along it. Without, matrices
---are multiplied as by `ka.matmul`.
---@param a kalua.Array
---@param b kalua.Array
---@param options? kalua.TypedAxisOptions
---@return any result A Lua value, or an array if an axis remains.
function ka.dot(a, b, options)
  return reductions().dot(a, b, options)
end

---The running sums of the elements. Integers accumulate in 64 bits.
---@param a kalua.Array
---@param options? kalua.CumulativeOptions
---@return kalua.Array
function ka.cumsum(a, options)
  return reductions().cumulative("cumsum", "+", a, options)
end

---The running products of the elements. Integers accumulate in 64 bits.
---@param a kalua.Array
---@param options? kalua.CumulativeOptions
---@return kalua.Array
function ka.cumprod(a, options)
  return reductions().cumulative("cumprod", "*", a, options)
end

Array.sum = ka.sum
Array.prod = ka.prod
Array.min = ka.min
Array.max = ka.max
Array.argmin = ka.argmin
Array.argmax = ka.argmax
Array.any = ka.any
Array.all = ka.all
Array.count = ka.count
Array.mean = ka.mean
Array.var = ka.var
Array.std = ka.std
Array.norm = ka.norm
Array.dot = ka.dot
Array.cumsum = ka.cumsum
Array.cumprod = ka.cumprod

routine.adopt "reduce mapreduce scan sum prod min max argmin argmax any all count"
routine.adopt "mean var std norm dot cumsum cumprod"
