-- Ranks as arguments, and how rows are shared among them.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local native = require "kalua.internal.mpi.native"

local ranks = {}

---@param value any
---@return boolean
function ranks.is_count(value)
  return type(value) == "number" and value % 1 == 0 and value >= 0
end

---Refuses anything but a rank of this job.
---@param operation string
---@param rank any
---@param what string the argument's name
---@return integer rank
function ranks.check(operation, rank, what)
  if not ranks.is_count(rank) or rank >= native.size then
    local message = "%s: %s must be a rank, from 0 to %d, not %s"
    check.fail(message, operation, what, native.size - 1, arguments.describe(rank))
  end
  return rank
end

---The rows that come before a rank's, when all get the same number and the first ones what is over.
---@param rows integer
---@param rank integer up to the number of ranks
---@return integer
function ranks.rows_before(rows, rank)
  return rank * math.floor(rows / native.size) + math.min(rank, rows % native.size)
end

---How many rows of an array go to each rank: the user's `counts`, or an even share.
---@param operation string
---@param a any
---@param counts any
---@return integer[]
function ranks.counts(operation, a, counts)
  arguments.array(operation, a)
  arguments.axis(operation, 1, a.ndim)
  if counts ~= nil and (type(counts) ~= "table" or #counts ~= native.size) then
    local message = "%s: counts must be a list of %d numbers, one for each rank, not %s"
    check.fail(message, operation, native.size, arguments.describe(counts))
  end
  local checked, total = {}, 0
  for i = 1, native.size do
    local count = ranks.rows_before(#a, i) - ranks.rows_before(#a, i - 1)
    if counts then count = counts[i] end
    if not ranks.is_count(count) then
      local message = "%s: counts[%d] must be a whole number from 0, not %s"
      check.fail(message, operation, i, arguments.describe(count))
    end
    checked[i], total = count, total + count
  end
  if total ~= #a then
    check.fail("%s: counts add up to %d, but the array has %d rows", operation, total, #a)
  end
  return checked
end

return ranks
