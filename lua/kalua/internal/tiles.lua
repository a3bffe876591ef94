-- How reductions, scans, compaction and histograms cut up their work: every size that is worth
-- tuning is here.

local core = require "kalua.core"
local library = require "kalua.internal.library"

local tiles = {}

tiles.GPU = {
  group = 256, -- items, a power of two
  reduce_depth = 16, -- elements that an item folds in one tile
  scan_bytes = 60, -- that an item scans in one tile, through local memory
  adjacent_columns = 32, -- that a group reads side by side
  local_bytes = 16384, -- the most that a group's tile or bins may take
  max_groups = 1024, -- where each group loops over a share of its own
  min_share = 4096, -- elements in such a share
  spread = 32, -- the most sets of bins in a group
}

tiles.CPU = {
  items_per_core = 2, -- so that a slow core holds the others up less
  long_work = 16, -- times the work for one core alone: below this, each core gets one item
  strip_bytes = 16384, -- of adjacent columns' totals, which stay in the nearest cache
  min_line = 256, -- of adjacent elements, for vector instructions to reach their pace
  min_run = 32, -- along the axis, in one part
  short_axis = 8, -- the most elements in folds that are done a vector of folds at a time
  many_folds = 256, -- the fewest of those, side by side, that are worth a kernel for their length
  spread_bins = 2048, -- the most that one item spreads over several sets
  brief_elements = 2 ^ 28, -- the most to fold within the call, where Ctrl-C cannot reach
  -- The most that one core gets through before sharing it out would have paid:
  alone_bytes = 2 ^ 20, -- by vector instructions
  alone_scalars = 2 ^ 14, -- one element at a time
}

---@class (private) kalua.Machine
---@field gpu boolean whether kernels take their GPU shape
---@field inline_division boolean whether a launch within the call survives a division by zero
---@field units integer cores, or a GPU's multiprocessors
---@field vector_bytes integer
---@field items integer how many make a launch fill a CPU
---@field group integer the size of a group in the GPU shape

---@type table<kalua.Device, kalua.Machine>
local machines = {}

---The greatest power of two that is no more than `n`, or 1.
---@param n number
---@return integer
function tiles.power_below(n)
  return n < 1 and 1 or 2 ^ (select(2, math.frexp(n)) - 1)
end

---The least power of two that is no less than `n`.
---@param n number
---@return integer
function tiles.power_above(n)
  return tiles.power_below(2 * math.ceil(n) - 1)
end

---@param array kalua.Array
---@return kalua.Machine machine the same table for every array on a device
function tiles.machine(array)
  local device = array.device
  if not machines[device] then
    local traits, units = core.traits(device), device.compute_units
    machines[device] = {
      gpu = traits.gpu_shape,
      inline_division = traits.inline_division,
      units = units,
      vector_bytes = traits.vector_bytes,
      items = units > 1 and units * tiles.CPU.items_per_core or 1,
      group = tiles.power_below(math.min(tiles.GPU.group, device.max_group_size)),
    }
  end
  return machines[device]
end

---Shares out `size` elements in equal runs: one for each group on a GPU, or item on a CPU.
---@param machine kalua.Machine
---@param size integer
---@return integer parts
---@return integer run
---@return integer range for the launch
function tiles.share(machine, size)
  local unit = machine.gpu and tiles.GPU.min_share or tiles.CPU.alone_scalars
  local most = machine.gpu and tiles.GPU.max_groups or machine.items
  if size <= unit then most = 1 end
  local step = machine.gpu and unit or tiles.CPU.min_run
  local run = math.max(1, math.ceil(size / most / step)) * step
  local parts = math.max(1, math.ceil(size / run))
  return parts, run, machine.gpu and parts * machine.group or parts
end

---A library kernel in a machine's shape: groups of GROUP_ITEMS on a GPU, lone items on a CPU.
---@param file string
---@param machine kalua.Machine
---@param options table for ka.kernel, which this adds to
---@param group integer? a smaller group than the machine's
---@return kalua.Kernel
function tiles.kernel(file, machine, options, group)
  options.defines.GROUP_ITEMS = group or machine.group
  options.group = machine.gpu and options.defines.GROUP_ITEMS or 1
  options.alias = true
  return library.kernel(file, options)
end

return tiles
