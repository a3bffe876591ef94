-- Launches the kernels that fill a new array from nothing but their arguments.

local core = require "kalua.core"
local memoise = require "kalua.internal.memoise"
local sharing = require "kalua.internal.sharing"

local generator = {}

local SHORT_STEP_NANOSECONDS, LONG_STEP_NANOSECONDS = 0.1, 2 -- roughly, on one core

---@class (private) kalua.Generator
---@field file string
---@field label string
---@field info kalua.TypeInfo of the array
---@field calculates boolean a step takes far longer than its store
---@field defines table beside those of the array's type and the device

---@type fun(recipe: kalua.Generator, device: kalua.Device): {kernel: kalua.Kernel, sharer: kalua.Sharer}
local plan_for = memoise(function(recipe, device)
  local defines = { RESULT = recipe.info.stored, ENCODE = recipe.info.encode }
  defines.LANES = core.traits(device).vector_bytes / 4
  for name, value in pairs(recipe.defines) do
    defines[name] = value
  end
  local sharer = sharing.of(device, recipe.calculates)
  local options = { defines = defines, label = recipe.label }
  return { kernel = sharing.kernel(sharer, recipe.file, options), sharer = sharer }
end)

---@param recipe kalua.Generator the same table for the same kernel
---@param out kalua.Array new and contiguous
---@param steps integer
---@param ... any the kernel's arguments after the array and its size
---@return kalua.Array out
function generator.fill(recipe, out, steps, ...)
  if steps == 0 then return out end
  local plan = plan_for(recipe, out.device)
  local nanoseconds = recipe.calculates and LONG_STEP_NANOSECONDS or SHORT_STEP_NANOSECONDS
  plan.kernel:over(sharing.items(plan.sharer, steps, nanoseconds), out, out.size, ...)
  return out
end

return generator
