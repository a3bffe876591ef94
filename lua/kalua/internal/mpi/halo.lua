-- Fills the ghost layers of arrays that lie end to end, in order of rank, along one axis.

local agreement = require "kalua.internal.mpi.agreement"
local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local native = require "kalua.internal.mpi.native"
local ranks = require "kalua.internal.mpi.ranks"
local transport = require "kalua.internal.mpi.transport"

local OPERATION, OPTIONS = "mpi.halo", { "width", "axis", "periodic" }

---@param a any
---@param options any
---@return integer width
---@return integer axis
---@return boolean periodic
local function settings(a, options)
  arguments.array(OPERATION, a)
  options = check.options(OPERATION, options, OPTIONS)
  local axis = arguments.axis(OPERATION, options.axis == nil and 1 or options.axis, a.ndim)
  local width, length = options.width == nil and 1 or options.width, a.shape[axis]
  if not ranks.is_count(width) then
    local message = "%s: width must be a whole number from 0, not %s"
    check.fail(message, OPERATION, arguments.describe(width))
  elseif length < 3 * width then
    local message = "%s: axis %d has length %d, but width %d needs %d: a ghost layer at each end, "
      .. "and as much between them to fill a neighbour's"
    check.fail(message, OPERATION, axis, length, width, 3 * width)
  end
  return width, axis, arguments.flag(OPERATION, options, "periodic")
end

---@param a any
---@param options any
return function(a, options)
  local width, axis, periodic
  local notes = agreement.reach(OPERATION, function()
    width, axis, periodic = settings(a, options)
    return a, ("width %d, axis %d%s"):format(width, axis, periodic and ", periodic" or "")
  end)
  agreement.check_alike(OPERATION, notes, axis)

  local outgoing, incoming, length = {}, {}, a.shape[axis]
  local function add(pieces, step, first)
    local rank = periodic and (native.rank + step) % native.size or native.rank + step
    if rank < 0 or rank >= native.size then return end
    pieces[#pieces + 1] = { rank = rank, array = a, first = first, count = width, axis = axis }
  end
  -- Downward, then upward, so that the pieces pair up when both neighbours are one rank.
  add(outgoing, -1, width + 1)
  add(incoming, 1, length - width + 1)
  add(outgoing, 1, length - 2 * width + 1)
  add(incoming, -1, 1)
  transport.committed(transport.exchange, outgoing, incoming)
end
