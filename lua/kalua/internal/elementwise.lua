-- Runs a form (see operands.lua) over every element of its operands, broadcasting them.

local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local library = require "kalua.internal.library"
local operands = require "kalua.internal.operands"
local sharing = require "kalua.internal.sharing"

local elementwise = {}

local GROUP, GROUP_TILE = 128, 1024 -- items and elements of a tile, where a group takes one
local TILE_BYTES = 65536 -- for the private copies of a tile, where an item takes one
local LARGE_BYTES = 2 ^ 24 -- a result this large will not be found in the cache again

-- Roughly what one core takes for each byte, for each call or division, and to follow strides.
local BYTE_NANOSECONDS, CALL_NANOSECONDS, STRIDE_NANOSECONDS = 0.015, 0.4, 0.15

---How a form runs on one device. Its kernels are made when they are first needed.
---@class (private) kalua.MapPlan
---@field sharer kalua.Sharer
---@field nanoseconds number for each element
---@field inline false? false keeps launches off the calling thread
---@field lanes integer elements to a vector
---@field run integer elements to an item of the contiguous kernel, where items are not swept
---@field tile integer elements to a tile of the strided kernel
---@field flat kalua.Kernel?
---@field strided table<string, table<integer, kalua.Kernel>> by index type and number of axes

---The sizes in bytes of a form's arrays, the result included: their sum and the greatest, which
---is nil if any is a struct.
---@param form kalua.Form
---@return integer total
---@return integer? widest
local function element_sizes(form)
  local total, widest, has_struct = 0, 1, false
  for _, kind in ipairs { operands.ARRAY[form.result.dtype], unpack(form.kinds) } do
    if kind.array then
      total, widest = total + kind.info.size, math.max(widest, kind.info.size)
      has_struct = has_struct or kind.info.kind == "struct"
    end
  end
  return total, not has_struct and widest or nil
end

---@param form kalua.Form
---@param device kalua.Device
---@return kalua.MapPlan
local function make_plan(form, device)
  if not device.fp64 and form.defines.EXPRESSION:find("%f[%w]double%f[%W]") then
    local message = '%s: needs f64, which %s lacks; convert the operands with :astype("f32")'
    check.fail(message, form.operation, device.name)
  end
  local traits = core.traits(device)
  local total, widest = element_sizes(form)
  local lanes = widest and traits.vector_bytes / widest or 1
  local tile = traits.sweeps and 4096 or GROUP_TILE
  while traits.sweeps and tile > 1 and tile * total > TILE_BYTES do
    tile = tile / 4
  end
  local _, calls = form.defines.EXPRESSION:gsub("[%w_] ?%(", "")
  local _, divisions = form.defines.EXPRESSION:gsub("[/%%]", "")
  local plan = {
    sharer = sharing.of(device),
    nanoseconds = total * BYTE_NANOSECONDS + (calls + divisions / 2) * CALL_NANOSECONDS,
    -- Two vectors at a time hide the latency of a long calculation.
    lanes = calls > 0 and widest and 2 * lanes or lanes,
    run = traits.gpu_shape and lanes or 1,
    tile = tile,
    strided = {},
  }
  if form.may_trap and not traits.inline_division then plan.inline = false end
  return plan
end

---@param file string
---@param form kalua.Form
---@param plan kalua.MapPlan
---@param defines table those that only this kernel has
---@param group integer?
---@return kalua.Kernel
local function make_kernel(file, form, plan, defines, group)
  for name, value in pairs(form.defines) do
    defines[name] = value
  end
  defines.RESULT = form.result.stored
  defines.ENCODE = form.result.encode
  defines.LANES = plan.lanes
  return library.kernel(file, {
    defines = defines,
    types = form.types,
    label = form.label,
    group = group,
    alias = true,
    inline = plan.inline,
  })
end

---@param form kalua.Form
---@param plan kalua.MapPlan
---@param axes integer
---@param wide boolean
---@return kalua.Kernel
local function strided_kernel(form, plan, axes, wide)
  local index = (wide or plan.sharer.sweeps) and "long" or "int"
  local by_axes = operands.branch(plan.strided, index)
  if not by_axes[axes] then
    local _, widest = element_sizes(form)
    local defines = { AXES = axes, INDEX = index, TILE = plan.tile }
    defines.STAGE = dtypes.of("u" .. 8 * (widest or 8)).c
    local group = not plan.sharer.sweeps and GROUP or nil
    by_axes[axes] = make_kernel("map_strided.cl", form, plan, defines, group)
  end
  return by_axes[axes]
end

---@param form kalua.Form
---@param plan kalua.MapPlan
---@param out kalua.Array
---@param size integer
---@param ... any the operands
local function run_strided(form, plan, out, size, ...)
  local tiles, columns, rows, transposed, wide, rest =
    core.plan_walk(form.operation, plan.tile, out, ...)
  local kernel = strided_kernel(form, plan, #rest[1], wide)
  local count = #rest
  for k = 1, select("#", ...) do
    rest[count + k] = select(k, ...)
  end
  local tile_nanoseconds = (plan.nanoseconds + STRIDE_NANOSECONDS) * size / tiles
  local items = plan.sharer.sweeps and sharing.items(plan.sharer, tiles, tile_nanoseconds)
    or tiles * GROUP
  kernel:over(items, out, tiles, columns, rows, transposed, unpack(rest))
end

---Runs with a copy in place of the operand that writing `out` would spoil.
---@param form kalua.Form
---@param out kalua.Array
---@param spoiled integer
---@param ... any
---@return kalua.Array
local function run_on_copy(form, out, spoiled, ...)
  local values = { ... }
  local copy = values[spoiled]:copy()
  values[spoiled] = copy
  elementwise.run(form, out, unpack(values))
  copy:free()
  return out
end

---Stores the form's value for each element, and returns the array that holds them.
---@param form kalua.Form
---@param out kalua.Array? of the form's result type; by default a new array
---@param ... any the operands, which fit the form's kinds
---@return kalua.Array
function elementwise.run(form, out, ...)
  local result, size, position, flat, spoiled =
    core.prepare_map(form.operation, out or form.result.dtype, ...)
  if spoiled then return run_on_copy(form, result, spoiled, ...) end
  if size == 0 then return result end

  local plan = form.plans[position] or make_plan(form, result.device)
  form.plans[position] = plan
  if flat then
    plan.flat = plan.flat or make_kernel("map.cl", form, plan, { RUN = plan.run })
    local large = size * form.result.size >= LARGE_BYTES and 1 or 0
    plan.flat:over(
      sharing.items(plan.sharer, size, plan.nanoseconds, plan.run),
      result,
      size,
      large,
      ...
    )
  else
    run_strided(form, plan, result, size, ...)
  end
  return result
end

return elementwise
