-- Launches the kernels that fill a new array from nothing but their arguments.

local core = require "kalua.core"
local memoise = require "kalua.internal.memoise"

local generator = {}

local RUN = 1024 -- steps for one item, where items are swept
local INLINE_STEPS = 2 ^ 13 -- this many are over before other threads could be woken

---@class kalua.Generator
---@field file string
---@field label string
---@field info kalua.TypeInfo of the array
---@field defines table beside those of the array's type and the device

---@type fun(recipe: kalua.Generator, device: kalua.Device): table
local launcher_for = memoise(function(recipe, device)
  local traits = core.traits(device)
  local run = traits.sweeps and RUN or 1
  local defines = { RESULT = recipe.info.stored, ENCODE = recipe.info.encode, RUN = run }
  defines.LANES = traits.vector_bytes / 4
  for name, value in pairs(recipe.defines) do
    defines[name] = value
  end
  local options = { defines = defines, label = recipe.label, inline = false }
  local kernel = require("kalua.internal.library").kernel(recipe.file, options)
  return { run = run, threaded = kernel, inline = kernel:with { inline = true } }
end)

---@param recipe kalua.Generator the same table for the same kernel
---@param out kalua.Array new and contiguous
---@param steps integer
---@param ... any the kernel's arguments after the array and its size
---@return kalua.Array out
function generator.fill(recipe, out, steps, ...)
  if steps == 0 then return out end
  local launcher = launcher_for(recipe, out.device)
  local kernel = steps <= INLINE_STEPS and launcher.inline or launcher.threaded
  kernel:over(math.ceil(steps / launcher.run), out, out.size, ...)
  return out
end

return generator
