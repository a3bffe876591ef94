-- Making arrays, reading and writing them, and views.

local check = require "kalua.internal.check"
local core = require "kalua.core"
---@class kalua
local ka = require "kalua.internal.namespace"
---@class kalua.Array
local Array = require "kalua.internal.array"

---Makes an array from nested lists, or a copy of an array. With no type named, booleans make `bool`
---and numbers make `f32`, and a whole number that `f32` would change is an error.
---@param values any[]|kalua.Array
---@param dtype? kalua.Dtype
---@return kalua.Array
function ka.array(values, dtype)
  if not core.is_array(values) then return core.from_table(values, dtype) end
  return dtype and values:astype(dtype) or values:copy()
end

---Makes an array whose elements are not set. The default type is `f32`.
---@type fun(shape: kalua.Shape, dtype?: kalua.Dtype): kalua.Array
ka.empty = core.empty

---Makes an array of zeros. The default type is `f32`.
---@type fun(shape: kalua.Shape, dtype?: kalua.Dtype): kalua.Array
ka.zeros = core.zeros

---Makes an array of ones. The default type is `f32`.
---@param shape kalua.Shape
---@param dtype? kalua.NumberType
---@return kalua.Array
function ka.ones(shape, dtype)
  return core.full(shape, 1, dtype, "ones")
end

---Makes an array with one value throughout. With no type named, it is chosen as in `ka.array`.
---@param shape kalua.Shape
---@param value any
---@param dtype? kalua.Dtype
---@return kalua.Array
function ka.full(shape, value, dtype)
  return core.full(shape, value, dtype)
end

---Makes an array with the shape, device and (by default) type of another. Its elements are not set.
---@type fun(a: kalua.Array, dtype?: kalua.Dtype): kalua.Array
ka.empty_like = core.empty_like

---Makes an array of zeros with the shape, device and (by default) type of another.
---@type fun(a: kalua.Array, dtype?: kalua.Dtype): kalua.Array
ka.zeros_like = core.zeros_like

---Makes an array from the bytes of its elements, in row-major order. The default shape is 1-D.
---@type fun(bytes: string, dtype: kalua.Dtype, shape?: kalua.Shape): kalua.Array
ka.from_bytes = core.from_bytes

---Whether a value is an array.
---@type fun(value: any): boolean
ka.is_array = core.is_array

---Reads one element, given an index for each dimension. A negative index counts from the end.
---@type fun(a: kalua.Array, ...: integer): any
Array.get = core.get

---Writes one element: the value, then an index for each dimension.
---@type fun(a: kalua.Array, value: any, ...: integer)
Array.set = core.set

---The elements as nested Lua lists. An array of no dimensions gives its one element.
---@type fun(a: kalua.Array): any
Array.table = core.table

---The bytes of the elements, in row-major order.
---@type fun(a: kalua.Array): string
Array.bytes = core.bytes

---@param mapping userdata
---@param succeeded boolean
---@param ... any
---@return any ...
local function finish_host(mapping, succeeded, ...)
  core.unmap_host(mapping)
  if not succeeded then error((...), 0) end
  return ...
end

---Calls `use` with a typed FFI pointer to the elements, counted from 0 in row-major order, and
---their number. The pointer is valid until `use` returns, and what it writes is kept. A contiguous
---array on a CPU is not copied.
---@param use fun(pointer: ffi.cdata*, count: integer): ...
---@return any ... What `use` returns.
function Array:host(use)
  local dtype, size = core.describe(self, "host")
  if type(use) ~= "function" then
    check.fail("host: expected a function(pointer, count), got %s", core.describe_value(use))
  end
  local pointer_type = require("kalua.internal.pointers").type_of(dtype)
  local mapping, address = core.map_host(self)
  return finish_host(mapping, pcall(use, pointer_type(address), size))
end

---Copies the array to a device, which is named as for `ka.use`.
---@type fun(a: kalua.Array, device: kalua.Device|integer|string): kalua.Array
Array.to = core.to

---A view of part of the array. Each argument is for one axis: an index, which drops the axis;
---`{first, last, step}`, inclusive, with negative positions counted from the end; or `{}` for all.
---@type fun(a: kalua.Array, ...: integer|integer[]): kalua.Array
Array.slice = core.slice

---A view of the same elements in another shape, one of whose lengths may be -1 for "the rest".
---It never copies: a view whose strides cannot give the shape is an error.
---@type fun(a: kalua.Array, shape: kalua.Shape): kalua.Array
Array.reshape = core.reshape

---A view with the axes in another order, by default reversed.
---@type fun(a: kalua.Array, axes?: integer[]): kalua.Array
Array.transpose = core.transpose

---A view of one field of an array of structs. Further names go into nested structs.
---@type fun(a: kalua.Array, name: string, ...: string): kalua.Array
Array.field = core.field

---Gives up the array's memory now, without waiting for the collector. Its views, and kernels that
---are using it, keep the memory until they are done. Any later use but `free` is an error.
---@type fun(a: kalua.Array)
Array.free = core.free

core.array_metatable.__tostring = function(a)
  return require("kalua.internal.printing").format(a)
end
