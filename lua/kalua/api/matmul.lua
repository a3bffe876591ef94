-- The matrix product.

---@class kalua.Array
local Array = require "kalua.internal.array"
local routine = require "kalua.internal.routine"
---@class kalua
local ka = require "kalua.internal.namespace"

---@class kalua.MatmulOptions
---@field dtype? string the type to multiply and sum in; by default the operands' common type
---@field out? kalua.Array where to put the result; it may be an operand

---The matrix product, by NumPy's rules: a 1-D operand is a row on the left and a column on the
---right, and axes before the last two hold stacks of matrices, which broadcast.
---@param a kalua.Array
---@param b kalua.Array
---@param options? kalua.MatmulOptions
---@return kalua.Array|number product a Lua value if both operands are 1-D
function ka.matmul(a, b, options)
  return require("kalua.internal.matmul").matmul(a, b, options)
end

Array.matmul = ka.matmul

routine.adopt "matmul"
