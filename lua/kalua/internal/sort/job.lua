-- One sort of rows, as the merge and radix drivers take it, and the working space that it borrows.

local core = require "kalua.core"
local tiles = require "kalua.internal.tiles"

local jobs = {}

---@class (private) kalua.SortJob
---@field order kalua.Order
---@field machine kalua.Machine
---@field view kalua.Array the keys, with any strides, to be sorted along their last axis
---@field target kalua.Array contiguous, of the view's shape: for the keys, or else i64
---@field spare kalua.Array? as large as the target and of its type, free to be overwritten
---@field base 0|1? given if indices are wanted rather than keys
---@field in_place boolean? the view shares its memory with the target or the spare
---@field rows integer
---@field length integer
---@field borrowed kalua.Array[]

---@param order kalua.Order
---@param view kalua.Array not empty
---@param target kalua.Array
---@param spare kalua.Array?
---@param base 0|1?
---@return kalua.SortJob
function jobs.new(order, view, target, spare, base)
  local length = core.dim(view, view.ndim)
  return {
    order = order,
    machine = tiles.machine(view),
    view = view,
    target = target,
    spare = spare,
    base = base,
    rows = view.size / length,
    length = length,
    borrowed = {},
  }
end

---An array that lasts until `release`.
---@param job kalua.SortJob
---@param shape integer|integer[]
---@param dtype any
---@return kalua.Array
function jobs.scratch(job, shape, dtype)
  local array = core.empty_beside(job.order.operation, job.view, shape, dtype)
  job.borrowed[#job.borrowed + 1] = array
  return array
end

---The keys, contiguous: as they are if they can be, else copied into `room` or a new array.
---@param job kalua.SortJob
---@param room kalua.Array?
---@return kalua.Array
function jobs.keys(job, room)
  local view = job.view
  if view.is_contiguous and not (job.in_place and job.spare) then return view end
  room = room or jobs.scratch(job, view.shape, view.dtype)
  room:reshape(view.shape):assign(view):free()
  return room
end

---Frees the working space at once, so that the next step can have it.
---@param job kalua.SortJob
function jobs.release(job)
  for _, array in ipairs(job.borrowed) do
    array:free()
  end
end

return jobs
