-- How many items a launch gets when its steps are alike: the host's side of kernels/runs.h.

local core = require "kalua.core"
local memoise = require "kalua.internal.memoise"

local sharing = {}

local SHARE_NANOSECONDS = 2000 -- the least work that is worth handing to another core
local LONG_SHARE_NANOSECONDS = 250000 -- past this, cores get several shares to even out their pace
local SHARES_PER_CORE = 8

---@class (private) kalua.Sharer
---@field sweeps boolean each item loops over a long run, instead of taking a step or a few
---@field cores integer

---@type fun(device: kalua.Device): kalua.Sharer
sharing.of = memoise(function(device)
  return { sweeps = core.traits(device).sweeps, cores = device.compute_units }
end)

---@param sharer kalua.Sharer
---@param steps integer
---@param nanoseconds number roughly what one step takes on one core
---@param run integer? the kernel's RUN, which counts where items are not swept. Default 1.
---@return integer items
function sharing.items(sharer, steps, nanoseconds, run)
  if not sharer.sweeps then return math.ceil(steps / (run or 1)) end
  local work, cores = steps * nanoseconds, sharer.cores
  if work < 2 * SHARE_NANOSECONDS then return 1 end
  -- Each core starts a little after the last, so twice the cores need four times the work.
  local worth = math.floor(math.sqrt(2 * work / SHARE_NANOSECONDS))
  local rounds = math.floor(work / cores / LONG_SHARE_NANOSECONDS)
  return math.min(worth, steps, cores * math.max(1, math.min(rounds, SHARES_PER_CORE)))
end

return sharing
