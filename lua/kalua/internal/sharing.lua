-- How many items a launch gets when its steps are alike: the host's side of kernels/runs.h.

local core = require "kalua.core"
local library = require "kalua.internal.library"
local memoise = require "kalua.internal.memoise"

local sharing = {}

local SHARE_NANOSECONDS = 5000 -- the least work that is worth handing to another core
local LONG_SHARE_NANOSECONDS = 250000 -- past this, cores get several shares to even out their pace
local SHARES_PER_CORE = 8

---@class (private) kalua.Sharer
---@field in_runs boolean each item loops over a long run, instead of taking a step or a few
---@field sweeps boolean items are dealt out to cores without regard to groups
---@field cores integer

---Runs suit any CPU. But a driver that does not sweep vectorises across items instead, and only
---there does it vectorise calls, so a kernel that `calculates` much is given one step to an item.
---@type fun(device: kalua.Device, calculates: boolean): kalua.Sharer
sharing.of = memoise(function(device, calculates)
  local traits = core.traits(device)
  local in_runs = traits.sweeps or traits.shared_memory and not calculates
  return { in_runs = in_runs, sweeps = traits.sweeps, cores = device.compute_units }
end)

---A library kernel that includes runs.h, in the shape that suits the sharer's device.
---@param sharer kalua.Sharer
---@param file string
---@param options kalua.KernelOptions with `defines`; it is changed
---@return kalua.Kernel
function sharing.kernel(sharer, file, options)
  options.defines.IN_RUNS = sharer.in_runs and 1 or 0
  if sharer.in_runs and not sharer.sweeps then options.group = 1 end
  return library.kernel(file, options)
end

---@param sharer kalua.Sharer
---@param steps integer
---@param nanoseconds number roughly what one step takes on one core
---@param run integer? the kernel's RUN, which counts where items take no long runs. Default 1.
---@return integer items
function sharing.items(sharer, steps, nanoseconds, run)
  if not sharer.in_runs then return math.ceil(steps / (run or 1)) end
  local work, cores = steps * nanoseconds, sharer.cores
  if work < 2 * SHARE_NANOSECONDS then return 1 end
  -- Each core starts a little after the last, so twice the cores need four times the work.
  local worth = math.floor(math.sqrt(2 * work / SHARE_NANOSECONDS))
  local rounds = math.floor(work / cores / LONG_SHARE_NANOSECONDS)
  return math.min(worth, steps, cores * math.max(1, math.min(rounds, SHARES_PER_CORE)))
end

return sharing
