-- Picking, placing, joining and reversing, along an axis that is the first by default.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local conversion = require "kalua.internal.conversion"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local movement = require "kalua.internal.movement"
local routine = require "kalua.internal.routine"

---@class kalua
local ka = require "kalua.internal.namespace"
---@class kalua.Array
local Array = require "kalua.internal.array"

local TAKE_OPTIONS, PUT_OPTIONS = { "axis", "base", "out" }, { "axis", "base" }
local CONCAT_OPTIONS, REVERSE_OPTIONS = { "axis", "dtype", "out" }, { "axis", "out" }

---@param operation string
---@param a kalua.Array
---@param options table
---@return integer
local function axis_of(operation, a, options)
  return arguments.axis(operation, options.axis == nil and 1 or options.axis, a.ndim)
end

---@param operation string
---@param a kalua.Array
---@param indices any
---@return kalua.Array
local function index_array(operation, a, indices)
  if type(indices) == "table" or type(indices) == "number" then
    return conversion.as_array(operation, indices, a, dtypes.of("i64"))
  end
  local info = arguments.array(operation, indices, "indices")
  if not dtypes.is_integer(info) then
    local advice = info.kind == "bool" and "ka.nonzero gives a mask's indices"
      or 'convert them with :astype("i64")'
    check.fail("%s: indices must be integers, not %s; %s", operation, info.name, advice)
  end
  arguments.same_device(operation, a, indices)
  return indices
end

---A view of `a` that is sliced along one axis.
---@param a kalua.Array
---@param axis integer
---@param span integer[]
---@return kalua.Array
local function slice_along(a, axis, span)
  local spans = {}
  for d = 1, axis do
    spans[d] = d == axis and span or {}
  end
  return a:slice(unpack(spans))
end

---@class kalua.PutOptions
---@field axis? integer The axis that is indexed. Default 1.
---@field base? 0|1 The index of the first element. Default 1. Either way, -1 is the last.

---@class kalua.TakeOptions: kalua.PutOptions
---@field out? kalua.Array Where the result goes.

---The elements, or rows, at some indices. The indices' shape replaces the axis in the result.
---An index out of range is an error.
---@param a kalua.Array
---@param indices kalua.Array|integer[]
---@param options? kalua.TakeOptions
---@return kalua.Array
function ka.take(a, indices, options)
  arguments.array("take", a)
  options = check.options("take", options, TAKE_OPTIONS)
  local axis, base = axis_of("take", a, options), arguments.base("take", options.base)
  local result =
    movement.gather("take", a, index_array("take", a, indices), axis, base, options.out)
  ka.sync()
  return result
end
Array.take = ka.take

---Overwrites the elements, or rows, at some indices. The values broadcast to the shape that `take`
---would give. Of equal indices the last wins. An index out of range is an error and changes nothing.
---@param a kalua.Array
---@param indices kalua.Array|integer[]
---@param values kalua.Array|any[]|number|boolean
---@param options? kalua.PutOptions
---@return kalua.Array a
function ka.put(a, indices, values, options)
  local info = arguments.array("put", a)
  options = check.options("put", options, PUT_OPTIONS)
  local axis, base = axis_of("put", a, options), arguments.base("put", options.base)
  indices = index_array("put", a, indices)
  values = conversion.as_array("put", values, a, info)
  arguments.same_device("put", a, values)

  local shape = movement.values_shape("put", a, indices, axis)
  if values.size == 1 then shape = values.shape end
  local ready = values.dtype == info.dtype and arguments.same_shape(values.shape, shape)
  if not (ready and core.writable_apart(values, a)) then
    values = conversion.copy("put", core.empty_beside("put", a, shape, info.dtype), values)
  end
  if not core.writable_apart(indices, a) then indices = indices:copy() end
  movement.scatter("put", a, indices, values, axis, base)
  return a
end
Array.put = ka.put

---The type and shape of the arrays of a list, joined along an axis.
---@param list kalua.Array[]
---@param axis integer
---@return kalua.TypeInfo
---@return integer[]
local function joined(list, axis)
  local first = list[1]
  local info, shape, length = dtypes.of(first.dtype), first.shape, 0
  for k = 1, table.maxn(list) do
    local a = list[k]
    local own = arguments.array("concat", a, "item " .. k)
    local own_shape = a.shape
    arguments.same_device("concat", first, a)
    if own ~= info and (own.kind == "struct" or info.kind == "struct") then
      check.fail("concat: cannot join %s with %s", info.name, own.name)
    end
    shape[axis] = own_shape[axis] or 0
    if not arguments.same_shape(own_shape, shape) then
      local message =
        "concat: item %d has shape %s and item 1 has %s; they may differ only along axis %d"
      check.fail(
        message,
        k,
        arguments.shape_text(own_shape),
        arguments.shape_text(first.shape),
        axis
      )
    end
    info, length = own == info and info or dtypes.promote(info, own), length + own_shape[axis]
  end
  shape[axis] = length
  return info, shape
end

---@class kalua.ConcatOptions
---@field axis? integer The axis along which they are joined. Default 1.
---@field dtype? kalua.Dtype The result's type. Default: the one that their sum would have.
---@field out? kalua.Array Where the result goes.

---A new array that holds the arrays of a list one after another.
---@param list kalua.Array[]
---@param options? kalua.ConcatOptions
---@return kalua.Array
function ka.concat(list, options)
  if type(list) ~= "table" or list[1] == nil then
    check.fail("concat: expected a list of arrays, such as {a, b}, not %s", check.describe(list))
  end
  arguments.array("concat", list[1], "item 1")
  options = check.options("concat", options, CONCAT_OPTIONS)
  local axis = axis_of("concat", list[1], options)
  local common, shape = joined(list, axis)
  local info = options.dtype == nil and common or dtypes.of(options.dtype, "concat")
  dtypes.check_store("concat", common, info)

  local result, at = arguments.result("concat", options.out, shape, info, list[1]), 0
  for _, a in ipairs(list) do
    if not core.writable_apart(result, a) then result = ka.empty_like(result) end
  end
  for _, a in ipairs(list) do
    local length = a.shape[axis]
    if length > 0 then
      conversion.copy("concat", slice_along(result, axis, { at + 1, at + length }), a):free()
    end
    at = at + length
  end
  return arguments.deliver(result, options.out)
end

---@class kalua.ReverseOptions
---@field axis? integer Default 1.
---@field out? kalua.Array Where the result goes. It may be the array itself.

---A new array with the elements, or rows, in the opposite order.
---@param a kalua.Array
---@param options? kalua.ReverseOptions
---@return kalua.Array
function ka.reverse(a, options)
  local info = arguments.array("reverse", a)
  options = check.options("reverse", options, REVERSE_OPTIONS)
  local axis = axis_of("reverse", a, options)
  local result = arguments.result("reverse", options.out, a.shape, info, a)
  local backward = slice_along(a, axis, a.size > 0 and { -1, 1, -1 } or {})
  conversion.copy("reverse", result, backward)
  backward:free()
  return arguments.deliver(result, options.out)
end
Array.reverse = ka.reverse

routine.adopt "take put concat reverse"
