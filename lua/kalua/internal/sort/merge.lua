-- Drives the merge sort: every sort on a CPU, and on a GPU short rows and custom orders.

local check = require "kalua.internal.check"
local jobs = require "kalua.internal.sort.job"
local orders = require "kalua.internal.sort.order"
local shapes = require "kalua.internal.sort.shapes"
local tiles = require "kalua.internal.tiles"

local merge = {}

local GPU, CPU = shapes.GPU, shapes.CPU
local ceil, max, min = math.ceil, math.max, math.min

---@class (private) kalua.MergePlan
---@field kernel kalua.Kernel
---@field range integer
---@field piece integer keys of a row that one work-item or group sorts
---@field spare_size integer items of working space

---@param count integer
---@return integer
local function bits_for(count)
  return select(2, math.frexp(count - 1))
end

---How many sorts it takes to go through the keys' bits, as many at a time as fit beside an index.
---@param job kalua.SortJob
---@return integer
local function rounds_for(job)
  if job.order.less or not job.base then return 1 end
  return ceil(8 * job.order.info.size / (64 - bits_for(job.length)))
end

---@param job kalua.SortJob
---@param key string tells apart the kernels of one order
---@param defines table those that give it its shape
---@param group integer?
---@return kalua.Kernel
local function kernel_for(job, key, defines, group)
  local order, rounds = job.order, rounds_for(job) > 1 and 1 or 0
  key = key .. " " .. rounds
  if not order.kernels[key] then
    defines.ITEM = job.base and "ulong" or order.defines.KEY
    defines.INDICES, defines.ROUNDS = job.base and 1 or 0, rounds
    order.kernels[key] =
      orders.kernel(order, "sort/merge.cl", job.machine, { defines = defines }, group)
  end
  return order.kernels[key]
end

---@param job kalua.SortJob
---@return integer
local function item_size(job)
  return job.base and 8 or job.order.info.size
end

---@param job kalua.SortJob
---@return integer group
---@return integer step
local function gpu_tile(job)
  local room = GPU.local_bytes / item_size(job)
  local group = min(job.machine.group, tiles.power_below(room))
  return group, max(1, min(GPU.merge_step, math.floor(room / group)))
end

---Whether a GPU sorts each row within one work-group.
---@param job kalua.SortJob
---@return boolean
function merge.fits_a_group(job)
  local group, step = gpu_tile(job)
  return job.length <= group * step
end

---@param job kalua.SortJob
---@return kalua.MergePlan
local function gpu_plan(job)
  local group, step = gpu_tile(job)
  local piece = min(job.length, group * step)
  local rows_in_tile = group / tiles.power_above(piece / step)
  return {
    kernel = kernel_for(job, "tiles" .. group, { NETWORKS = 0, STEP = step }, group),
    range = group * ceil(job.rows / rows_in_tile) * ceil(job.length / piece),
    piece = piece,
    spare_size = piece < job.length and job.rows * job.length or 1,
  }
end

---The block that sorting networks keep in half of the registers, or a smaller one that fits a row.
---@param job kalua.SortJob
---@return integer vectors
---@return integer lanes
local function network_block(job)
  local vector_bytes = job.machine.vector_bytes
  local vectors = vector_bytes >= 64 and 16 or 8
  local lanes = max(2, min(vectors, vector_bytes / item_size(job)))
  while job.rows >= CPU.narrow_rows and vectors > 2 and vectors * lanes >= 2 * job.length do
    if vectors > lanes then
      vectors = vectors / 2
    else
      lanes = lanes / 2
    end
  end
  return vectors, lanes
end

---@param job kalua.SortJob
---@return kalua.Kernel
---@return integer block the number of items that pieces are best a multiple of
local function cpu_kernel(job)
  if job.order.less then return kernel_for(job, "serial", { NETWORKS = 0 }), 1 end
  local vectors, lanes = network_block(job)
  local defines = { NETWORKS = 1, VECTORS = vectors, LANES = lanes }
  return kernel_for(job, vectors .. "x" .. lanes, defines), vectors * lanes
end

---@param job kalua.SortJob
---@return kalua.MergePlan
local function cpu_plan(job)
  local kernel, block = cpu_kernel(job)
  local size = job.rows * job.length
  local cores = min(job.machine.units, ceil(size * item_size(job) / CPU.sort_bytes))
  local cuts = job.rows % cores ~= 0 and job.rows < CPU.whole_rows * cores
  local piece = cuts and min(job.length, ceil(job.length / cores / block) * block) or job.length
  local range = min(cores, job.rows * ceil(job.length / piece))
  return {
    kernel = kernel,
    range = range,
    piece = piece,
    spare_size = piece < job.length and size or range * job.length,
  }
end

---What one sort of the items reads and writes.
---@class (private) kalua.MergeRound
---@field keys kalua.Array
---@field target kalua.Array
---@field spare kalua.Array
---@field flag kalua.Array? where the kernel may set one
---@field earlier kalua.Array? the result of the round before
---@field base integer
---@field shift integer
---@field index_bits integer

---@param job kalua.SortJob
---@param plan kalua.MergePlan
---@param round kalua.MergeRound
---@param run integer
---@param passes_left integer
local function launch(job, plan, round, run, passes_left)
  local to, from = round.target, round.spare
  if passes_left % 2 == 1 then
    to, from = from, to
  end
  -- stylua: ignore
  plan.kernel:over(
    plan.range, round.keys, round.earlier or round.keys, to, from, round.flag or from,
    job.rows, job.length, plan.piece, run, passes_left == 0 and 1 or 0,
    job.order.descending, round.base, round.shift, round.index_bits
  )
end

---@param job kalua.SortJob
---@param plan kalua.MergePlan
---@param round kalua.MergeRound
local function sort_round(job, plan, round)
  local passes = bits_for(ceil(job.length / plan.piece))
  launch(job, plan, round, 0, passes)
  for pass = 1, passes do
    launch(job, plan, round, plan.piece * 2 ^ (pass - 1), passes - pass)
  end
end

---@param job kalua.SortJob
---@param plan kalua.MergePlan
---@param round kalua.MergeRound
local function sort_indices(job, plan, round)
  round.index_bits = bits_for(job.length)
  local rounds = rounds_for(job)
  local other = rounds > 1 and jobs.scratch(job, job.target.size, "i64") or nil
  for left = rounds - 1, 0, -1 do
    round.target = left % 2 == 1 and other or job.target
    round.base = left == 0 and job.base or 0
    sort_round(job, plan, round)
    round.earlier, round.shift = round.target, round.shift + 64 - round.index_bits
  end
end

---Does the job.
---@param job kalua.SortJob
function merge.sort(job)
  local order = job.order
  local plan = job.machine.gpu and gpu_plan(job) or cpu_plan(job)
  local flag = order.less and jobs.scratch(job, 1, "i32"):fill(0)
  local sort = job.base and sort_indices or sort_round
  sort(job, plan, {
    keys = jobs.keys(job, not job.base and job.target or nil),
    target = job.target,
    spare = job.spare or jobs.scratch(job, plan.spare_size, job.target.dtype),
    flag = flag,
    base = 0,
    shift = 0,
    index_bits = 0,
  })
  if flag and flag[1] ~= 0 then
    local advice = "for every a and b it must agree with one ranking, NaN included"
    check.fail("%s: less = %s is not an order; %s", order.operation, order.less, advice)
  end
end

return merge
