-- Moves the elements of arrays between ranks that have agreed on their types and shapes. MPI works
-- on the array's own memory on a CPU, and on a staged copy of a strided view or of a GPU's array.

local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local native = require "kalua.internal.mpi.native"

local transport = {}

-- MPI counts bytes in an int, so anything longer goes as several messages.
transport.longest_message = 2 ^ 30

---Part of an array, and the rank that it goes to or comes from.
---@class (private) kalua.Piece
---@field rank integer
---@field array kalua.Array
---@field first? integer with `count`, positions along `axis`; by default the whole array
---@field count? integer
---@field axis? integer by default 1

-- What is in use until `wait`: the address of each array or note, and what to release.
local addresses, mappings, views = {}, {}, {}

---@param piece kalua.Piece
---@return kalua.Array
local function view_of(piece)
  if not piece.first then return piece.array end
  local spans, axis = {}, piece.axis or 1
  for d = 1, axis do
    spans[d] = d == axis and { piece.first, piece.first + piece.count - 1 } or {}
  end
  views[#views + 1] = piece.array:slice(unpack(spans))
  return views[#views]
end

---@param array kalua.Array
---@param access "read"|"write"
---@param move function one of the native module's
---@param ... any its arguments after the bytes
local function in_messages(array, access, move, ...)
  local bytes, step = array.size * dtypes.of(array.dtype).size, transport.longest_message
  if bytes == 0 then return end
  if not addresses[array] then
    mappings[#mappings + 1], addresses[array] = core.map_host(array, access)
  end
  for offset = 0, bytes - 1, step do
    move(addresses[array], offset, math.min(step, bytes - offset), ...)
  end
end

---Begins to send a note.
---@param text string
---@param rank integer another rank
function transport.send_note(text, rank)
  addresses[text] = text
  native.send(text, 0, #text, rank, "notes")
end

---Begins to send an array. It may not also be received into before `wait`.
---@param array kalua.Array
---@param rank integer another rank
---@param channel "direct"|"collective"
function transport.send(array, rank, channel)
  in_messages(array, "read", native.send, rank, channel)
end

---Begins to receive an array.
---@param array kalua.Array
---@param rank integer another rank
---@param channel "direct"|"collective"
function transport.receive(array, rank, channel)
  in_messages(array, "write", native.receive, rank, channel)
end

---Finishes all that has begun.
function transport.wait()
  if native.size > 1 then native.wait() end
  for i = 1, #mappings do
    core.unmap_host(mappings[i])
    mappings[i] = nil
  end
  for i = 1, #views do
    views[i]:free()
    views[i] = nil
  end
  for used in pairs(addresses) do
    addresses[used] = nil
  end
end

---Sends and receives at once. The pieces between two ranks pair up in order, as do a rank's own.
---@param outgoing kalua.Piece[]
---@param incoming kalua.Piece[]
function transport.exchange(outgoing, incoming)
  local own = {}
  for _, piece in ipairs(outgoing) do
    if piece.rank == native.rank then
      own[#own + 1] = view_of(piece)
    else
      transport.send(view_of(piece), piece.rank, "collective")
    end
  end
  for _, piece in ipairs(incoming) do
    if piece.rank == native.rank then
      view_of(piece):assign(table.remove(own, 1))
    else
      transport.receive(view_of(piece), piece.rank, "collective")
    end
  end
  transport.wait()
end

---Gives every rank's array the elements of the root's.
---@param array kalua.Array
---@param root integer
function transport.broadcast(array, root)
  if native.size == 1 then return end
  in_messages(array, root == native.rank and "read" or "write", native.broadcast, root)
  transport.wait()
end

---Runs the part of a call in which other ranks wait for this one. They cannot be told of an error
---there, such as a full device, so it ends the job.
---@generic T
---@param step fun(...): T
---@param ... any
---@return T
function transport.committed(step, ...)
  local succeeded, result = pcall(step, ...)
  if succeeded then return result end
  if native.size > 1 then native.abort(tostring(result)) end
  transport.wait()
  error(result, 0)
end

return transport
