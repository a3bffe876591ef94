-- ka.tune: a brief timing of every candidate that gives the right result, then rounds among the
-- fastest, in turns, so that one noisy moment does not pick the winner.

local Trial = require "kalua.internal.tune.trial"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local ka = require "kalua"
local record = require "kalua.internal.tune.record"
local report = require "kalua.internal.report"
local space = require "kalua.internal.tune.space"
local statistics = require "kalua.internal.statistics"

local SECONDS = 0.03 -- for one timing
local FINALISTS, FINAL_ROUNDS = 6, 7
local FINALIST_MARGIN = 2 -- times the best of the first timings

local COLUMNS = {
  { title = "candidate" },
  { title = "time", right = true },
  { title = "against the best", right = true },
  { title = "dropped because", optional = true },
}

local REPORT = {}

---@param found kalua.TuneReport
---@return string
function REPORT.__tostring(found)
  local best = found[1].seconds
  local function row(name, seconds, reason)
    return {
      candidate = name,
      time = seconds and report.duration(seconds),
      ["against the best"] = seconds and best and report.figure(seconds / best) .. "×",
      ["dropped because"] = reason,
    }
  end
  local rows = {}
  for i, candidate in ipairs(found) do
    rows[i] = row(candidate.name, candidate.seconds, candidate.reason)
  end
  table.insert(rows, row("(as given)", found.untuned))
  local note = found.remembered and "\n\nRemembered; retune = true times them again." or ""
  return report.table(COLUMNS, rows) .. note
end

---@param found kalua.TuneReport
---@return kalua.TuneReport copy the fastest first, and those dropped last
local function ranked(found)
  local copy = table.move(found, 1, #found, 1, {})
  table.sort(copy, function(a, b)
    if a.seconds == b.seconds then return a.name < b.name end
    return (a.seconds or math.huge) < (b.seconds or math.huge)
  end)
  copy.untuned, copy.remembered = found.untuned, found.remembered
  return setmetatable(copy, REPORT)
end

---@param problem any an error that a candidate raised
---@return string
local function reason_for(problem)
  local reason = tostring(problem):gsub("^[^\n]-:%d+: ", "", 1)
  if reason:find "interrupted!?$" then error(problem, 0) end
  return reason:gsub(":\n%s*", ": ", 1):match "[^\n]*"
end

---@param kernel kalua.Kernel
---@param trial kalua.Trial
---@param candidate kalua.TuneCandidate
---@param timed boolean
---@return boolean passed
local function screen(kernel, trial, candidate, timed)
  local passed, problem = pcall(function()
    local variant = kernel:with(candidate.options)
    trial:verify(variant)
    if timed then candidate.seconds = trial:time(variant, SECONDS) end
  end)
  if not passed then candidate.reason = reason_for(problem) end
  return passed
end

---@param kernel kalua.Kernel
---@param trial kalua.Trial
---@param order kalua.TuneReport ranked by their first timings
local function hold_finals(kernel, trial, order)
  local medians = {}
  for i = 1, FINALISTS do
    local seconds = order[i] and order[i].seconds
    medians[i] = seconds and seconds <= FINALIST_MARGIN * order[1].seconds and {} or nil
  end
  if #medians < 2 then return end
  for _ in ka.progress(FINAL_ROUNDS, "timing the fastest") do
    for i, taken in ipairs(medians) do
      table.insert(taken, trial:time(kernel:with(order[i].options), SECONDS))
    end
  end
  for i, taken in ipairs(medians) do
    order[i].seconds = statistics.summarise(taken).median
  end
end

---@param kernel kalua.Kernel
---@param trial kalua.Trial
---@param candidates kalua.TuneCandidate[]
---@return kalua.TuneReport found in the candidates' order
local function search(kernel, trial, candidates)
  local found = { untuned = trial:time(kernel, SECONDS), remembered = false }
  for i in ka.progress(#candidates, "tuning") do
    found[i] = candidates[i]
    screen(kernel, trial, found[i], true)
  end
  local order = ranked(found)
  if not order[1].seconds then
    check.fail("tune: every candidate was dropped:\n%s", tostring(order))
  end
  hold_finals(kernel, trial, order)
  return found
end

---A remembered winner is checked again: a size of the same class may not suit it.
---@param kernel kalua.Kernel
---@param trial kalua.Trial
---@param candidates kalua.TuneCandidate[]
---@return kalua.TuneReport
local function recall_or_search(kernel, trial, candidates)
  trial:learn(kernel)
  local key = record.key(kernel, trial, candidates)
  local found = not trial.options.retune and record.load(key, candidates)
  if found and screen(kernel, trial, ranked(found)[1], false) then return ranked(found) end
  found = search(kernel, trial, candidates)
  record.store(key, found)
  return ranked(found)
end

---@param kernel kalua.Kernel
---@param options any
---@param arguments table a list, with its `count`
---@return kalua.Kernel
---@return kalua.TuneReport
return function(kernel, options, arguments)
  if debug.getmetatable(kernel) ~= core.kernel_metatable then
    local advice = type(kernel) == "table" and "; time a plain program's kernels with ka.bench"
      or ""
    check.fail("tune: expected a kernel from ka.kernel, got %s%s", check.describe(kernel), advice)
  end
  options = space.check(options)
  local candidates = space.candidates(kernel, options)
  local trial = Trial.new(arguments, options)
  local finished, found = pcall(recall_or_search, kernel, trial, candidates)
  trial:restore()
  if not finished then error(found, 0) end
  return kernel:with(found[1].options), found
end
