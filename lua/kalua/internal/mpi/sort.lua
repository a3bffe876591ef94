-- A sample sort across ranks. Equal keys are ordered by their rank and then their position, so no
-- two elements tie: the sort is stable, and a run of equal keys can be cut anywhere.

local agreement = require "kalua.internal.mpi.agreement"
local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local ka = require "kalua.internal.namespace"
local native = require "kalua.internal.mpi.native"
local ranks = require "kalua.internal.mpi.ranks"
local rows = require "kalua.internal.mpi.rows"

local OPERATION, OPTIONS = "mpi.sort", { "descending", "less" }

-- A cut misses its place by less than one stride for each rank. So this many samples, times the
-- square of the ranks, keep every share within 1% of even, up to 128 ranks.
local SAMPLES_PER_PAIR, MOST_SAMPLES = 256, 2 ^ 22

---@param a any
---@param options table
---@return string terms
local function check_arguments(a, options)
  arguments.array(OPERATION, a)
  if a.ndim ~= 1 then
    local message = "%s: needs one axis, not shape %s; flatten it with :reshape(-1)"
    check.fail(message, OPERATION, arguments.shape_text(a.shape))
  end
  local order = arguments.flag(OPERATION, options, "descending") and "descending" or "ascending"
  return options.less == nil and order or ("%s by %s"):format(order, options.less)
end

---One stride for all ranks, so that each sample stands for as many elements as any other.
---@param notes kalua.Note[]
---@return integer
local function choose_stride(notes)
  local total = 0
  for _, other in ipairs(notes) do
    total = total + other.shape[1]
  end
  return math.max(1, math.floor(total / math.min(SAMPLES_PER_PAIR * native.size ^ 2, MOST_SAMPLES)))
end

---Where a sample came from. Each rank gave the first of every `stride` of its sorted elements.
---@param index integer among all ranks' samples
---@param notes kalua.Note[]
---@param stride integer
---@return integer rank
---@return integer before how many of that rank's elements precede it
local function origin(index, notes, stride)
  local rank = 0
  while index > math.ceil(notes[rank + 1].shape[1] / stride) do
    index, rank = index - math.ceil(notes[rank + 1].shape[1] / stride), rank + 1
  end
  return rank, (index - 1) * stride
end

---The samples at which the shares of ranks 1 and up begin. Ranks that get nothing have none.
---@param samples kalua.Array
---@param options table
---@return integer[] indices among the samples
local function choose_splitters(samples, options)
  local order, indices = samples:argsort(options), {}
  for rank = 1, native.size - 1 do
    local position = ranks.rows_before(#samples, rank) + 1
    indices[rank] = position <= #samples and order[position] or nil
  end
  order:free()
  return indices
end

---How many of this rank's elements precede a splitter.
---@param sorted kalua.Array
---@param samples kalua.Array
---@param index integer the splitter's, among the samples
---@param owner integer the other rank that it came from
---@param options table
---@return integer
local function count_before(sorted, samples, index, owner, options)
  local side = owner < native.rank and "left" or "right"
  local search = { side = side, base = 0, descending = options.descending, less = options.less }
  return sorted:searchsorted(samples:slice { index, index }, search)[1]
end

---How many of this rank's sorted elements go to each rank.
---@param sorted kalua.Array
---@param notes kalua.Note[]
---@param options table
---@return integer[]
local function partition(sorted, notes, options)
  local stride = choose_stride(notes)
  local samples = rows.allgather(OPERATION, function()
    local spaced = sorted:slice { 1, #sorted, stride }
    local packed = spaced:copy()
    spaced:free()
    return packed
  end)
  local splitters, counts, taken = choose_splitters(samples, options), {}, 0
  for i = 1, native.size do
    local cut = #sorted
    if splitters[i] then
      local owner, before = origin(splitters[i], notes, stride)
      cut = owner == native.rank and before
        or count_before(sorted, samples, splitters[i], owner, options)
    end
    counts[i], taken = cut - taken, cut
  end
  return counts
end

---@param a any
---@param options any
---@return kalua.Array
return function(a, options)
  local sorted
  local notes = agreement.reach(OPERATION, function()
    options = check.options(OPERATION, options, OPTIONS)
    local terms = check_arguments(a, options)
    sorted = ka.sort(a, options)
    return a, terms
  end)
  agreement.check_alike(OPERATION, notes, 1)
  if native.size == 1 then return sorted end

  local runs = rows.alltoall(OPERATION, sorted, { counts = partition(sorted, notes, options) })
  sorted:free()
  local result = ka.sort(runs, options)
  runs:free()
  return result
end
