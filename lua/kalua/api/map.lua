-- ka.map: one fused kernel from a C expression.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local dtypes = require "kalua.internal.dtypes"
local elementwise = require "kalua.internal.elementwise"
local operands = require "kalua.internal.operands"
local routine = require "kalua.internal.routine"

---@class kalua
local ka = require "kalua.internal.namespace"

local OPTIONS = { "dtype", "out" }

---@class kalua.MapOptions
---@field dtype? kalua.Dtype The result's type, to which the expression's value is cast.
---@field out? kalua.Array Where the result goes. It may be, or overlap, an operand.

---Evaluates a C expression for every element, in one kernel. The operands are arrays, which
---broadcast, and scalars, whose values may change without another compile. The result has the type
---`dtype`, or that of `out`, or that of the widest float array. Lua numbers are floats if the
---result or any array is, and 64-bit integers otherwise.
---@param expression string such as "a * x + y"
---@param given table<string, kalua.Operand> the operands by name, such as `{a = 2, x = x, y = y}`
---@param options? kalua.MapOptions
---@return kalua.Array
function ka.map(expression, given, options)
  options = check.options("map", options, OPTIONS)
  local out, dtype = options.out, options.dtype
  local stored = out ~= nil and arguments.array("map", out, "out") or nil
  local form, values =
    operands.bind("map", expression, given, dtype or stored and stored.dtype, dtype == nil)
  if stored and stored ~= form.result then
    dtypes.check_store("map", form.result, stored)
    return out:assign(elementwise.run(form, nil, unpack(values)))
  end
  return elementwise.run(form, out, unpack(values))
end

routine.adopt "map"
