-- The collective calls that move whole arrays, or their rows: broadcast, gather, scatter, alltoall.

local agreement = require "kalua.internal.mpi.agreement"
local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local native = require "kalua.internal.mpi.native"
local ranks = require "kalua.internal.mpi.ranks"
local transport = require "kalua.internal.mpi.transport"

local rows = {}

local ROOT, COUNTS, ROOT_AND_COUNTS = { "root" }, { "counts" }, { "root", "counts" }

---@param operation string
---@param options any
---@param names string[]
---@return integer root
---@return string terms
local function root_of(operation, options, names)
  local root = check.options(operation, options, names).root
  root = root == nil and 0 or ranks.check(operation, root, "root")
  return root, ("root %d"):format(root)
end

---An array's rows in runs, one for each rank that has any.
---@param a kalua.Array
---@param counts integer[]
---@return kalua.Piece[]
local function split(a, counts)
  local pieces, first = {}, 1
  for i, count in ipairs(counts) do
    pieces[#pieces + 1] = count > 0 and { rank = i - 1, array = a, first = first, count = count }
      or nil
    first = first + count
  end
  return pieces
end

---Sends some pieces, and returns a new array of the rows that come from each rank in turn.
---@param operation string
---@param outgoing kalua.Piece[]
---@param counts integer[]
---@param model kalua.Note|kalua.Array has the rows' type and shape
---@param beside kalua.Array? is on the result's device
---@return kalua.Array
local function collect(operation, outgoing, counts, model, beside)
  local shape = { 0, unpack(model.shape, 2) }
  for _, count in ipairs(counts) do
    shape[1] = shape[1] + count
  end
  local result = core.empty_beside(operation, beside, shape, model.dtype)
  transport.exchange(outgoing, split(result, counts))
  return result
end

---@param value any
---@param options any
---@return any
function rows.broadcast(value, options)
  local operation = "mpi.broadcast"
  local root ---@type integer
  local notes = agreement.reach(operation, function()
    local terms
    root, terms = root_of(operation, options, ROOT)
    if root == native.rank or core.is_array(value) then return value, terms end
    return nil, terms
  end)
  for i, other in ipairs(notes) do
    if other.dtype then agreement.check_pair(operation, notes, root, i - 1) end
  end
  local sent = notes[root + 1]
  if not sent.dtype then return sent.value end
  return transport.committed(function()
    local a = core.is_array(value) and value
      or core.empty_beside(operation, nil, sent.shape, sent.dtype)
    transport.broadcast(a, root)
    return a
  end)
end

---@param operation string
---@param value any
---@param terms string?
---@return any value
---@return string? terms
local function offer_rows(operation, value, terms)
  if core.is_array(value) then
    arguments.array(operation, value)
    arguments.axis(operation, 1, value.ndim)
  end
  return value, terms
end

---Every rank's rows as one array, or their plain values as a list.
---@param operation string
---@param value any
---@param notes kalua.Note[]
---@param root integer? the only rank that gets them, or nil for all
---@return any
local function join(operation, value, notes, root)
  agreement.check_alike(operation, notes, 1)
  local left_out = root and root ~= native.rank
  local values, counts, outgoing = {}, {}, {}
  for i, other in ipairs(notes) do
    values[i], counts[i] = other.value, other.shape and other.shape[1]
    if not root or root == i - 1 then table.insert(outgoing, { rank = i - 1, array = value }) end
  end
  if not notes[1].dtype then return not left_out and values or nil end
  if left_out then return transport.committed(transport.exchange, outgoing, {}) end
  return transport.committed(collect, operation, outgoing, counts, value, value)
end

---@param value any
---@param options any
---@return any
function rows.gather(value, options)
  local operation = "mpi.gather"
  local root ---@type integer
  local notes = agreement.reach(operation, function()
    local terms
    root, terms = root_of(operation, options, ROOT)
    return offer_rows(operation, value, terms)
  end)
  return join(operation, value, notes, root)
end

---@param operation string
---@param make fun(): any gives this rank's part; an error in it is raised on every rank
---@return any
function rows.allgather(operation, make)
  local value
  local notes = agreement.reach(operation, function()
    value = make()
    return offer_rows(operation, value)
  end)
  return join(operation, value, notes)
end

---@param a any
---@param options any
---@return kalua.Array
function rows.scatter(a, options)
  local operation = "mpi.scatter"
  local root ---@type integer
  local notes = agreement.reach(operation, function()
    local terms
    root, terms = root_of(operation, options, ROOT_AND_COUNTS)
    if root ~= native.rank then return nil, terms end
    return a, terms, ranks.counts(operation, a, options and options.counts)
  end)
  local sent, counts, source = notes[root + 1], {}, root == native.rank and a or nil
  for rank = 0, native.size - 1 do
    counts[rank + 1] = rank == root and sent.counts[native.rank + 1] or 0
  end
  local outgoing = source and split(source, sent.counts) or {}
  return transport.committed(collect, operation, outgoing, counts, sent, source)
end

---Sends each rank a run of this rank's rows, once all have agreed on how many.
---@param operation string
---@param a kalua.Array
---@param sent integer[] the rows for each rank
---@param received integer[] the rows from each rank
---@return kalua.Array
function rows.deal(operation, a, sent, received)
  return transport.committed(collect, operation, split(a, sent), received, a, a)
end

---@param operation string
---@param a any
---@param options any
---@return kalua.Array
---@return integer[] counts
function rows.alltoall(operation, a, options)
  local notes = agreement.reach(operation, function()
    return a, nil, ranks.counts(operation, a, check.options(operation, options, COUNTS).counts)
  end)
  agreement.check_alike(operation, notes, 1)
  local received = {}
  for i, other in ipairs(notes) do
    received[i] = other.counts[native.rank + 1]
  end
  return rows.deal(operation, a, notes[native.rank + 1].counts, received), received
end

return rows
