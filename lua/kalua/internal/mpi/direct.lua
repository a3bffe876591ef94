-- Messages from one rank to another: a note, and for an array then its elements.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local native = require "kalua.internal.mpi.native"
local note = require "kalua.internal.mpi.note"
local ranks = require "kalua.internal.mpi.ranks"
local transport = require "kalua.internal.mpi.transport"

local direct = {}

local OPTIONS = { "out" }

---@param out kalua.Array?
---@param arrived kalua.Note
---@return boolean
local function fits(out, arrived)
  return out ~= nil
    and out.dtype == arrived.dtype
    and arguments.same_shape(out.shape, arrived.shape)
end

---An array that does not fit `out` is received all the same, so that later messages stay in step.
---@param operation string
---@param arrived kalua.Note
---@param out kalua.Array?
---@param sent any
---@return kalua.Array
local function landing_place(operation, arrived, out, sent)
  local sent_array = core.is_array(sent) and sent or nil
  if out and fits(out, arrived) and not (sent_array and core.overlap(out, sent_array)) then
    return out
  end
  return core.empty_beside(operation, out or sent_array, arrived.shape, arrived.dtype)
end

---@param operation string
---@param text string the note for `value`
---@param value any
---@param to integer?
---@param from integer?
---@param out kalua.Array?
---@return kalua.Note? arrived with the array as its value; nil if nothing came
local function trade(operation, text, value, to, from, out)
  if to then
    transport.send_note(text, to)
    if core.is_array(value) then transport.send(value, to, "direct") end
  end
  local answer = from and native.read_note(from) or ""
  local arrived = answer ~= "" and note.read(answer) or nil
  if from and arrived and arrived.dtype then
    arrived.value = landing_place(operation, arrived, out, value)
    transport.receive(arrived.value, from, "direct")
  end
  transport.wait()
  return arrived
end

---As `trade`, with this rank at both ends.
---@param operation string
---@param text string
---@param value any
---@param out kalua.Array?
---@return kalua.Note
local function trade_alone(operation, text, value, out)
  local arrived = note.read(text)
  if arrived.dtype then
    arrived.value = landing_place(operation, arrived, out, value):assign(value)
  end
  return arrived
end

---Sends `value` unless `to` is nil, and at once receives unless `from` is nil.
---@param operation string
---@param value any
---@param to any
---@param from any
---@param options any
---@return any received
function direct.exchange(operation, value, to, from, options)
  if to ~= nil then ranks.check(operation, to, "to") end
  if from ~= nil then ranks.check(operation, from, "from") end
  if (to == native.rank) ~= (from == native.rank) then
    local message = "%s: rank %d would wait for itself; only mpi.sendrecv can name a rank's own "
      .. "number, as both to and from"
    check.fail(message, operation, native.rank)
  end
  local out = check.options(operation, options, OPTIONS).out
  if out ~= nil then arguments.array(operation, out, "out") end
  local text = note.write(operation, value)
  core.sync()

  local arrived = to == native.rank and trade_alone(operation, text, value, out)
    or transport.committed(trade, operation, text, value, to, from, out)
  if from == nil then return nil end
  if not arrived then
    return check.fail("%s: rank %d has ended without sending", operation, from)
  elseif out and not fits(out, arrived) then
    local message = "%s: rank %d sent %s, but out is %s; leave out `out` to get a new array"
    check.fail(message, operation, from, note.describe(arrived), note.describe(out))
  end
  return arguments.deliver(arrived.value, out)
end

return direct
