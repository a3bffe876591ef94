-- Drives the radix sort, which a GPU uses for long rows of numbers: a pass for each byte of a key.

local core = require "kalua.core"
local jobs = require "kalua.internal.sort.job"
local orders = require "kalua.internal.sort.order"
local shapes = require "kalua.internal.sort.shapes"

local radix = {}

local GPU = shapes.GPU
local COUNT, ADD_UP, MOVE = 0, 1, 2
local DIGITS = 256
local SUBGROUP = 32
local ORIGIN_BYTES = 2 -- that a tile keeps beside each key whose index is wanted

---@param job kalua.SortJob
---@return boolean
function radix.suits(job)
  return job.machine.gpu and job.machine.group >= DIGITS and not job.order.less
end

---@param job kalua.SortJob
---@return kalua.Kernel
---@return integer tile the keys that a group moves at a time
local function kernel_for(job)
  local order = job.order
  local key_bytes = order.info.size + (job.base and ORIGIN_BYTES or 0)
  local step = math.min(GPU.radix_step, math.floor(GPU.local_bytes / DIGITS / key_bytes))
  order.kernels.radix = order.kernels.radix
    or orders.kernel(order, "sort/radix.cl", job.machine, {
      subgroup = SUBGROUP,
      defines = { STEP = step, INDICES = job.base and 1 or 0 },
    }, DIGITS)
  return order.kernels.radix, step * DIGITS
end

---Two arrays for the passes to write in turn, the first being for the last pass. That is the
---target, unless a lone pass has to read from there.
---@param job kalua.SortJob
---@param passes integer
---@return kalua.Array[]
local function results_in_turn(job, passes)
  local target = job.target
  if passes == 1 and not job.in_place then return { target, target } end
  local other = job.spare or jobs.scratch(job, target.size, target.dtype)
  return passes == 1 and { other, target } or { target, other }
end

---The keys, and two arrays that they move between, as results_in_turn gives them. The first pass
---may read from the one that it does not write.
---@param job kalua.SortJob
---@param passes integer
---@param results kalua.Array[]
---@return kalua.Array keys
---@return kalua.Array[] turns
local function keys_in_turn(job, passes, results)
  if job.in_place then return jobs.keys(job, job.target), results end
  if passes == 1 then return jobs.keys(job, not job.base and job.spare or nil), results end
  local size, dtype = job.view.size, job.view.dtype
  local turns = job.base and { jobs.scratch(job, size, dtype), jobs.scratch(job, size, dtype) }
    or results
  return jobs.keys(job, turns[1]), turns
end

---Does the job.
---@param job kalua.SortJob
function radix.sort(job)
  local kernel, tile = kernel_for(job)
  local wanted = math.ceil(GPU.radix_groups * job.machine.units / job.rows)
  local span = tile * math.ceil(job.length / tile / wanted)
  local spans = math.ceil(job.length / span)
  local counts = jobs.scratch(job, spans > 1 and job.rows * DIGITS * spans or 1, "i64")

  local passes = job.order.info.size
  local results = results_in_turn(job, passes)
  local keys, key_turns = keys_in_turn(job, passes, results)
  for pass = 1, passes do
    local turn = (passes - pass) % 2 + 1
    for phase = spans > 1 and COUNT or MOVE, MOVE do
      -- stylua: ignore
      kernel:over(
        job.rows * (phase == ADD_UP and DIGITS or spans) * DIGITS,
        keys, results[3 - turn], key_turns[turn], results[turn], counts, phase,
        job.length, span, spans, 8 * (pass - 1), job.order.descending, job.base or 0
      )
    end
    keys = key_turns[turn]
  end
  if not rawequal(results[1], job.target) then assert(core.copy(job.target, results[1])) end
end

return radix
