-- The arguments and options that many array operations share: arrays, `axis`, `base` and `out`.

local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"

local arguments = {}

---Any value in a few words, for messages.
---@type fun(value: any): string
arguments.describe = core.describe_value

---A shape as users write it: "{2, 3}".
---@param shape integer[]
---@return string
function arguments.shape_text(shape)
  return "{" .. table.concat(shape, ", ") .. "}"
end

---Refuses anything but a live array.
---@param operation string
---@param value any
---@param what string? the argument's name
---@return kalua.TypeInfo info of its elements
function arguments.array(operation, value, what)
  local dtype, is_array = core.type_of(operation, value)
  if not is_array then
    local subject = what and what .. " must be" or "expected"
    check.fail("%s: %s an array, not %s", operation, subject, check.describe(value))
  end
  return dtypes.of(dtype)
end

---As `array`, but refuses an array of structs.
---@param operation string
---@param value any
---@param what string?
---@return kalua.TypeInfo
function arguments.numbers(operation, value, what)
  return dtypes.number(arguments.array(operation, value, what).dtype, operation)
end

---Refuses arrays on different devices.
---@param operation string
---@param a kalua.Array
---@param b kalua.Array
function arguments.same_device(operation, a, b)
  core.check_same_device(operation, a, b)
end

---An axis counted from 1. Negative ones count from the end.
---@param operation string
---@param axis any
---@param ndim integer
---@return integer
function arguments.axis(operation, axis, ndim)
  if ndim == 0 then check.fail("%s: a 0-dimensional array has no axis", operation) end
  if type(axis) ~= "number" or axis % 1 ~= 0 or axis == 0 or math.abs(axis) > ndim then
    local message = "%s: axis must be from 1 to %d, or from -%d to -1 to count from the end, not %s"
    check.fail(message, operation, ndim, ndim, check.describe(axis))
  end
  return axis < 0 and axis + ndim + 1 or axis
end

---The elements before, along and after an axis, which see a contiguous array as three-dimensional.
---@param shape integer[]
---@param axis integer
---@return integer outer
---@return integer length
---@return integer inner
function arguments.split(shape, axis)
  local outer, inner = 1, 1
  for d = 1, axis - 1 do
    outer = outer * shape[d]
  end
  for d = axis + 1, #shape do
    inner = inner * shape[d]
  end
  return outer, shape[axis], inner
end

---Refuses anything but a whole number that an integer type can hold.
---@param operation string
---@param value any
---@param what string the argument's name
---@param info kalua.TypeInfo
function arguments.whole(operation, value, what, info)
  if dtypes.holds(info, value) then return end
  local fits = "%s: %s must be a whole number that fits %s, not %s"
  check.fail(fits, operation, what, info.name, check.describe(value))
end

---An option that is true or false, and false by default.
---@param operation string
---@param options table
---@param name string
---@return boolean
function arguments.flag(operation, options, name)
  local value = options[name]
  if value ~= nil and type(value) ~= "boolean" then
    check.fail("%s: %s must be true or false, not %s", operation, name, check.describe(value))
  end
  return value or false
end

---The number that index arrays count from.
---@param operation string
---@param base any
---@return 0|1
function arguments.base(operation, base)
  if base == nil then return 1 end
  if base ~= 0 and base ~= 1 then
    check.fail("%s: base must be 0 or 1, not %s", operation, check.describe(base))
  end
  return base
end

---The type of an index array to be made: `dtype`, or i64.
---@param operation string
---@param dtype any
---@param greatest number the greatest index that it may have to hold
---@return kalua.TypeInfo
function arguments.index_type(operation, dtype, greatest)
  local info = dtypes.of(dtype or "i64", operation)
  if not dtypes.is_integer(info) then
    check.fail("%s: indices need an integer type, not %s", operation, info.name)
  end
  if greatest >= select(2, dtypes.limits(info)) then
    check.fail('%s: index %d does not fit %s; use dtype = "i64"', operation, greatest, info.name)
  end
  return info
end

---@param a integer[]
---@param b integer[]
---@return boolean
function arguments.same_shape(a, b)
  for d = 1, math.max(#a, #b) do
    if a[d] ~= b[d] then return false end
  end
  return true
end

---The contiguous array for a kernel to write a result in, on the first input's device: `out`
---itself where it has that type and shares nothing with the inputs, else a new one.
---Refuses an `out` that the result cannot be stored in. Pass both to `deliver` afterwards.
---@param operation string
---@param out any
---@param shape integer[]
---@param info kalua.TypeInfo
---@param input kalua.Array
---@param ... kalua.Array further inputs
---@return kalua.Array
function arguments.result(operation, out, shape, info, input, ...)
  if out ~= nil then
    local out_info = arguments.array(operation, out, "out")
    arguments.same_device(operation, input, out)
    dtypes.check_store(operation, info, out_info)
    if not arguments.same_shape(out.shape, shape) then
      local has, needs = arguments.shape_text(out.shape), arguments.shape_text(shape)
      check.fail("%s: out has shape %s, but the result has shape %s", operation, has, needs)
    end
    if out_info == info and core.writable_apart(out, input, ...) then return out end
  end
  return core.empty_beside(operation, input, shape, info.dtype)
end

---What an operation returns: `out` holding the result, or without one the result itself.
---@param result kalua.Array
---@param out kalua.Array?
---@return kalua.Array
function arguments.deliver(result, out)
  if out == nil or rawequal(out, result) then return result end
  out:assign(result)
  return out
end

return arguments
