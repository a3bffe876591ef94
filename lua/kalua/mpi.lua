-- Several processes and machines, through MPI.

local agreement = require "kalua.internal.mpi.agreement"
local check = require "kalua.internal.check"
local direct = require "kalua.internal.mpi.direct"
local ka = require "kalua"
local native = require "kalua.internal.mpi.native"
local ranks = require "kalua.internal.mpi.ranks"
local rows = require "kalua.internal.mpi.rows"

---The processes that `mpirun` started, or this one alone. Every rank must make the same calls in
---the same order, apart from `send`, `recv`, `sendrecv` and `range`.
---@class kalua.mpi
local mpi = {}

native.share_cores(ka.devices)
require("kalua.internal.random_state").stream = native.rank

---This process's number, from 0.
---@type integer
mpi.rank = native.rank

---The number of ranks.
---@type integer
mpi.size = native.size

---@class kalua.ReceiveOptions
---@field out? kalua.Array Where an array goes. It must have the type and shape of the one sent.

---@class kalua.RootOptions
---@field root? integer The rank that has, or gets, the whole. Default 0.

---@class kalua.CountOptions
---@field counts? integer[] How many rows go to each rank, rank 0 first. Default: as `mpi.range`.

---@class kalua.ScatterOptions: kalua.RootOptions
---@field counts? integer[] How many rows go to each rank, rank 0 first. Default: as `mpi.range`.

---@class kalua.AllreduceOptions
---@field dtype? kalua.Dtype The type to work in, and the result's. Default: the array's.
---@field neutral? any The value that leaves others unchanged. An expression for `op` needs it.

---@class kalua.HaloOptions
---@field width? integer The ghost layers at each end. Default 1.
---@field axis? integer The axis along which the ranks' arrays lie end to end. Default 1.
---@field periodic? boolean Makes the first and last ranks neighbours.

---A rank's even share of the positions from 1 to `n`. The first ranks take one more where needed.
---@param n integer
---@param rank? integer Default: this one.
---@return integer first
---@return integer last One less than `first` for an empty share.
function mpi.range(n, rank)
  if not ranks.is_count(n) then
    check.fail("mpi.range: n must be a whole number from 0, not %s", check.describe(n))
  end
  rank = rank == nil and native.rank or ranks.check("mpi.range", rank, "rank")
  return ranks.rows_before(n, rank) + 1, ranks.rows_before(n, rank + 1)
end

---Waits until every rank has made this call, and its devices have finished their work.
function mpi.barrier()
  agreement.reach("mpi.barrier", function() end)
end

---Sends an array or a plain value to another rank. It may wait until that rank receives.
---@param value any An array, or a number, string, boolean or table of those.
---@param to integer
function mpi.send(value, to)
  direct.exchange("mpi.send", value, ranks.check("mpi.send", to, "to"))
end

---Waits for the next message from another rank, and returns it.
---@param from integer
---@param options? kalua.ReceiveOptions
---@return any value `out`, a new array or a plain value.
function mpi.recv(from, options)
  return direct.exchange("mpi.recv", nil, nil, ranks.check("mpi.recv", from, "from"), options)
end

---Sends and receives at once, so that ranks in a ring do not wait for each other.
---@param value any As for `mpi.send`.
---@param to integer? Nil sends nothing.
---@param from integer? Nil receives nothing.
---@param options? kalua.ReceiveOptions `out` may be the array that is sent.
---@return any value As for `mpi.recv`.
function mpi.sendrecv(value, to, from, options)
  return direct.exchange("mpi.sendrecv", value, to, from, options)
end

---Returns the root's array or plain value on every rank. Another rank passes an array of the same
---type and shape to have it filled, or nil for a new one.
---@param value any
---@param options? kalua.RootOptions
---@return any value
function mpi.broadcast(value, options)
  return rows.broadcast(value, options)
end

---Combines the ranks' numbers, or their arrays element by element, in order of rank. The result is
---new, and has the same bits on every rank.
---@param op string `"+"`, `"*"`, `"min"` or `"max"`; for arrays also a C expression in `a` and `b`.
---@param value kalua.Array|number|ffi.cdata*
---@param options? kalua.AllreduceOptions
---@return any result
function mpi.allreduce(op, value, options)
  return require "kalua.internal.mpi.allreduce"(op, value, options)
end

---Joins the ranks' arrays along their first axes, which may have any lengths. Plain values make a
---list.
---@param value any
---@param options? kalua.RootOptions
---@return any whole On the root; nil elsewhere.
function mpi.gather(value, options)
  return rows.gather(value, options)
end

---As `mpi.gather`, with the result on every rank.
---@param value any
---@return any whole
function mpi.allgather(value)
  return rows.allgather("mpi.allgather", function()
    return value
  end)
end

---Deals the root's array out in runs of rows, and returns this rank's as a new array.
---@param a kalua.Array? Used only on the root, as `counts` is.
---@param options? kalua.ScatterOptions
---@return kalua.Array
function mpi.scatter(a, options)
  return rows.scatter(a, options)
end

---Every rank deals its array out in runs of rows, and joins the runs that it gets in order of rank.
---@param a kalua.Array
---@param options? kalua.CountOptions
---@return kalua.Array joined
---@return integer[] counts How many rows came from each rank.
function mpi.alltoall(a, options)
  return rows.alltoall("mpi.alltoall", a, options)
end

---Fills the ghost layers at both ends of an array with the nearest inner layers of the ranks before
---and after this one. The outer ends of the first and last ranks are left alone.
---@param a kalua.Array Its ghost layers included.
---@param options? kalua.HaloOptions
---@return kalua.Array a
function mpi.halo(a, options)
  require "kalua.internal.mpi.halo"(a, options)
  return a
end

---Sorts the ranks' arrays as one, stably, and returns this rank's part: rank 0 gets the least
---elements. The parts are nearly even, however often keys repeat.
---@param a kalua.Array With one axis, of any length.
---@param options? kalua.OrderOptions
---@return kalua.Array
function mpi.sort(a, options)
  return require "kalua.internal.mpi.sort"(a, options)
end

return mpi
