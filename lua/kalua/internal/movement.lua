-- Reading and writing an array at a list of indices along one axis: the driver of movement.cl.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local ka = require "kalua.internal.namespace"
local library = require "kalua.internal.library"
local memoise = require "kalua.internal.memoise"
local sharing = require "kalua.internal.sharing"

local movement = {}

local INDEX_NANOSECONDS, ELEMENT_NANOSECONDS = 0.7, 0.1 -- roughly, on one core
local CHECK, CLAIM, WRITE = 0, 1, 2 -- the phases of `put`

---@type fun(operation: string, name: string, element: kalua.TypeInfo, index: kalua.TypeInfo, claimant: string): kalua.Kernel
local kernel_for = memoise(function(operation, name, element, index, claimant)
  return library.kernel("movement.cl", {
    name = name,
    label = operation,
    defines = { ELEMENT = element.c, INDEX = index.c, CLAIMANT = dtypes.of(claimant).c },
    types = dtypes.structs(element),
    alias = true,
  })
end)

---The one stride that steps through axes `first` to `last` in order, if there is one.
---@param shape integer[]
---@param strides integer[]
---@param first integer
---@param last integer
---@return integer?
local function merged_stride(shape, strides, first, last)
  local stride, span = nil, nil
  for axis = last, first, -1 do
    if shape[axis] > 1 then
      if span and strides[axis] ~= span then return nil end
      stride, span = stride or strides[axis], strides[axis] * shape[axis]
    end
  end
  return stride or 0
end

---The kernels' LAYOUT_PARAMETERS, or nil if the axes on a side of `axis` do not merge into one.
---@param a kalua.Array
---@param indices kalua.Array contiguous
---@param axis integer
---@param base integer
---@return any[]?
local function layout_of(a, indices, axis, base)
  local shape, strides = a.shape, a.strides
  local before = merged_stride(shape, strides, 1, axis - 1)
  local after = merged_stride(shape, strides, axis + 1, #shape)
  local outer, length, inner = arguments.split(shape, axis)
  return before
    and after
    and { outer, length, inner, before, strides[axis], after, indices, indices.size, base }
end

---The shape of the values that `indices` name: the array's, with theirs in place of the axis.
---Refuses indices into an axis that has no elements.
---@param operation string
---@param a kalua.Array
---@param indices kalua.Array
---@param axis integer
---@return integer[]
function movement.values_shape(operation, a, indices, axis)
  local own, inserted = a.shape, indices.shape
  if own[axis] == 0 and indices.size > 0 then
    check.fail("%s: every index is out of range for length 0", operation)
  end
  local shape = table.move(own, 1, axis - 1, 1, {})
  table.move(inserted, 1, #inserted, axis, shape)
  return table.move(own, axis + 1, #own, axis + #inserted, shape)
end

---The elements of `a` at `indices` along an axis. A bad index is reported by the next wait.
---@param operation string
---@param a kalua.Array
---@param indices kalua.Array of integers, on the same device
---@param axis integer
---@param base integer
---@param out kalua.Array?
---@return kalua.Array
function movement.gather(operation, a, indices, axis, base, out)
  local info, shape = dtypes.of(a.dtype), movement.values_shape(operation, a, indices, axis)
  local result = arguments.result(operation, out, shape, info, a, indices)
  local size = result.size
  if size == 0 then return arguments.deliver(result, out) end
  indices = indices:contiguous()
  local layout = layout_of(a, indices, axis, base)
  if not layout then
    return movement.gather(operation, a:copy(), indices, axis, base, out or result)
  end
  local sharer, inner = sharing.of(a.device), layout[3]
  local steps = sharer.sweeps and size / inner or size
  local items = sharing.items(sharer, steps, INDEX_NANOSECONDS + inner * ELEMENT_NANOSECONDS)
  local kernel = kernel_for(operation, "take", dtypes.bits(info), dtypes.of(indices.dtype), "u32")
  kernel:over(items, result, a, unpack(layout))
  return arguments.deliver(result, out)
end

---Stores values in `a` at `indices` along an axis. Raises on a bad index, with `a` unchanged.
---@param operation string
---@param a kalua.Array
---@param indices kalua.Array contiguous integers, apart from `a`
---@param values kalua.Array contiguous and apart from `a`, of its type: one value, or all of them
---@param axis integer
---@param base integer
function movement.scatter(operation, a, indices, values, axis, base)
  local layout = layout_of(a, indices, axis, base)
  if not layout then
    local copy = a:copy()
    movement.scatter(operation, copy, indices, values, axis, base)
    a:assign(copy)
    return
  end
  local count = indices.size
  local outer, length, inner = unpack(layout)
  local size, claimant = outer * count * inner, count > 2 ^ 32 and "u64" or "u32"
  local element, index = dtypes.bits(dtypes.of(a.dtype)), dtypes.of(indices.dtype)
  local kernel, sharer =
    kernel_for(operation, "put", element, index, claimant), sharing.of(a.device)
  local claims = core.empty_beside(operation, a, sharer.sweeps and 1 or length, claimant)
  -- Every share reads all the indices, so only the writing is sped up, by one share to a core.
  -- That does not pay for single elements.
  local most = inner == 1 and 1 or sharer.cores
  local shares = sharer.sweeps and math.min(sharing.items(sharer, size, ELEMENT_NANOSECONDS), most)

  local function run(phase, items)
    kernel:over(
      shares or items,
      a,
      values,
      values.size == 1 and 0 or 1,
      claims,
      phase,
      unpack(layout)
    )
  end
  run(CHECK, count)
  ka.sync()
  if not shares then run(CLAIM, count) end
  if size > 0 then run(WRITE, size) end
  claims:free()
end

return movement
