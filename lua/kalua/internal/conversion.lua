-- Copies between arrays of any types and strides.

local arguments = require "kalua.internal.arguments"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local elementwise = require "kalua.internal.elementwise"
local memoise = require "kalua.internal.memoise"
local operands = require "kalua.internal.operands"

local conversion = {}

---@type fun(operation: string, from: kalua.TypeInfo, to: kalua.TypeInfo): kalua.Form
local form_for = memoise(function(operation, from, to)
  if from == to then
    from, to = dtypes.bits(from), dtypes.bits(to)
  end
  local form = operands.elements(operation, from, to)
  -- Rounding to float first would round twice.
  if from.dtype == "f64" and to.dtype == "f16" then form.defines.VALUE = "double" end
  if from == to then form.defines.COPIES = "1" end
  return form
end)

---Whether a value stands for one element, where it might also be an array or a nested list.
---@param value any
---@param info kalua.TypeInfo
---@return boolean
local function is_element(value, info)
  if type(value) ~= "table" then return not core.is_array(value) end
  return info.kind == "struct" and value[1] == nil
end

---@param operation string
---@param value any
---@param beside kalua.Array
---@param info kalua.TypeInfo
---@return kalua.Array array of no dimensions
local function element_array(operation, value, beside, info)
  local array = core.empty_beside(operation, beside, {}, info.dtype)
  core.fill(array, value, operation)
  return array
end

---A value as an array on the device of `beside`. An array is kept if it can be stored in `info`; a
---nested table or one element is made into an array of that type.
---@param operation string
---@param value any
---@param beside kalua.Array
---@param info kalua.TypeInfo
---@return kalua.Array
function conversion.as_array(operation, value, beside, info)
  if core.is_array(value) then
    dtypes.check_store(operation, arguments.array(operation, value), info)
    return value
  end
  if is_element(value, info) then return element_array(operation, value, beside, info) end
  return core.from_table(value, info.dtype, beside.device, operation)
end

---Stores `source` in `target`, broadcasting it and casting each element. They may overlap.
---@param operation string
---@param target kalua.Array
---@param source kalua.Array
---@return kalua.Array target
function conversion.copy(operation, target, source)
  local from, to = dtypes.of(source.dtype), dtypes.of(target.dtype)
  core.prepare_map(operation, target, source) -- for its checks
  if core.copy(target, source) then return target end
  return elementwise.run(form_for(operation, from, to), target, source)
end

---A new contiguous array of the elements of `a`, cast to a type.
---@param operation string
---@param a kalua.Array
---@param dtype kalua.Dtype
---@return kalua.Array
function conversion.converted(operation, a, dtype)
  return conversion.copy(operation, core.empty_beside(operation, a, a.shape, dtype), a)
end

---@param operation string
---@param target kalua.Array
---@param value any one element
---@return kalua.Array target
function conversion.fill(operation, target, value)
  local info = arguments.array(operation, target)
  if target.is_contiguous then
    core.fill(target, value, operation)
    return target
  end
  return conversion.copy(operation, target, element_array(operation, value, target, info))
end

---@param operation string
---@param target kalua.Array
---@param source any an array, a nested table or one element
---@return kalua.Array target
function conversion.assign(operation, target, source)
  local info = arguments.array(operation, target)
  if is_element(source, info) then return conversion.fill(operation, target, source) end
  return conversion.copy(operation, target, conversion.as_array(operation, source, target, info))
end

return conversion
