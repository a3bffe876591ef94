-- Launches the kernels that fill a new array from nothing but their arguments.

local core = require "kalua.core"
local library = require "kalua.internal.library"
local memoise = require "kalua.internal.memoise"
local sharing = require "kalua.internal.sharing"

local generator = {}

---@class (private) kalua.Generator
---@field file string
---@field label string
---@field info kalua.TypeInfo of the array
---@field nanoseconds number roughly what a step takes on one core
---@field defines table beside those of the array's type and the device

---@type fun(recipe: kalua.Generator, device: kalua.Device): kalua.Kernel
local kernel_for = memoise(function(recipe, device)
  local defines = { RESULT = recipe.info.stored, ENCODE = recipe.info.encode }
  defines.LANES = core.traits(device).vector_bytes / 4
  for name, value in pairs(recipe.defines) do
    defines[name] = value
  end
  return library.kernel(recipe.file, { defines = defines, label = recipe.label })
end)

---@param recipe kalua.Generator the same table for the same kernel
---@param out kalua.Array new and contiguous
---@param steps integer
---@param ... any the kernel's arguments after the array and its size
---@return kalua.Array out
function generator.fill(recipe, out, steps, ...)
  if steps == 0 then return out end
  local device = out.device
  local items = sharing.items(sharing.of(device), steps, recipe.nanoseconds)
  kernel_for(recipe, device):over(items, out, out.size, ...)
  return out
end

return generator
