-- The first step of a collective call: the ranks share notes, and each checks them all. So whatever
-- is wrong on one rank, or between two, is an error on every rank, and they stay in step.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local native = require "kalua.internal.mpi.native"
local note = require "kalua.internal.mpi.note"

local agreement = {}

local FAILED = "failed" -- the call in the note of a rank that has an error to tell

---@param operation string
---@param prepare function
---@return string text
local function own_note(operation, prepare)
  local value, terms, counts = prepare()
  core.sync()
  return note.write(terms and ("%s (%s)"):format(operation, terms) or operation, value, counts)
end

---@param operation string
---@param texts string[]
---@return kalua.Note[]
local function read_all(operation, texts)
  for i, text in ipairs(texts) do
    if text == "" then check.fail("%s: rank %d has ended without this call", operation, i - 1) end
  end
  local notes = {}
  for i, text in ipairs(texts) do
    notes[i] = text == texts[i - 1] and notes[i - 1] or note.read(text)
    if notes[i].call == FAILED then
      check.fail("%s: rank %d failed: %s", operation, i - 1, notes[i].value)
    end
  end
  return notes
end

---Waits for this rank's devices and for all ranks, and refuses calls that are not the same.
---@param operation string
---@param prepare fun(): any, string?, integer[]? checks this rank's arguments, and gives its array
---or value, the options that all must share as text, and its counts
---@return kalua.Note[] notes rank 0's first; not to be changed
function agreement.reach(operation, prepare)
  local prepared, result = pcall(own_note, operation, prepare)
  local text = prepared and result or note.write(FAILED, tostring(result))
  local texts = native.size > 1 and native.share_notes(text) or { text }
  if not prepared then error(result, 0) end
  local notes = read_all(operation, texts)
  for i, other in ipairs(notes) do
    if other.call ~= notes[1].call then
      local message = "%s: rank 0 is in %s, but rank %d is in %s; all ranks must make the same "
        .. "calls in the same order"
      check.fail(message, operation, notes[1].call, i - 1, other.call)
    end
  end
  return notes
end

---@param a kalua.Note
---@param b kalua.Note
---@param free_axis? integer
---@return boolean
local function are_alike(a, b, free_axis)
  if a.dtype ~= b.dtype then return false end
  if not (a.dtype and free_axis) then
    return not a.dtype or arguments.same_shape(a.shape, b.shape)
  end
  for d = 1, #a.shape do
    if d ~= free_axis and a.shape[d] ~= b.shape[d] then return false end
  end
  return #a.shape == #b.shape
end

---Refuses two notes unless both are of plain values, or of arrays of one type and shape.
---@param operation string
---@param notes kalua.Note[]
---@param first integer a rank
---@param second integer another
---@param free_axis? integer an axis whose lengths may differ
function agreement.check_pair(operation, notes, first, second, free_axis)
  local a, b = notes[first + 1], notes[second + 1]
  if are_alike(a, b, free_axis) then return end
  local message = "%s: rank %d has %s, but rank %d has %s; they need the same type and shape%s"
  local except = free_axis and (", apart from axis %d"):format(free_axis) or ""
  check.fail(message, operation, first, note.describe(a), second, note.describe(b), except)
end

---As `check_pair`, for all ranks.
---@param operation string
---@param notes kalua.Note[]
---@param free_axis? integer
function agreement.check_alike(operation, notes, free_axis)
  for rank = 1, #notes - 1 do
    agreement.check_pair(operation, notes, 0, rank, free_axis)
  end
end

return agreement
