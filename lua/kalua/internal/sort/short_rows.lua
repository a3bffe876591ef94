-- Drives the sort of many rows of a few numbers each, with a kernel made for their length.

local jobs = require "kalua.internal.sort.job"
local orders = require "kalua.internal.sort.order"
local shapes = require "kalua.internal.sort.shapes"
local sharing = require "kalua.internal.sharing"

local short_rows = {}

local SHORT = shapes.SHORT

---@param job kalua.SortJob
---@return boolean
function short_rows.suits(job)
  return job.length > 1
    and job.length <= SHORT.length
    and job.rows >= SHORT.rows
    and not job.order.less
end

---Does the job.
---@param job kalua.SortJob
function short_rows.sort(job)
  local order, length = job.order, job.length
  order.kernels[length] = order.kernels[length]
    or orders.kernel(order, "sort/short_rows.cl", job.machine, {
      defines = { LENGTH = length, INDICES = job.base and 1 or 0, DESCENDING = order.descending },
    })
  local keys = jobs.keys(job, not job.base and job.target or nil)
  local nanoseconds = length * SHORT.key_nanoseconds
  local items = sharing.items(sharing.of(keys.device), job.rows, nanoseconds)
  order.kernels[length]:over(items, keys, job.target, job.rows, job.base or 0)
end

return short_rows
