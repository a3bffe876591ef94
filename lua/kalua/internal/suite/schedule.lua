-- Who is timed when. Contenders take short turns on a row, so that a drift in the machine's speed
-- hits them alike. Two processes of one program can differ steadily by some percent, so a
-- comparison of revisions makes several passes, each with fresh ones.

local ka = require "kalua"
local statistics = require "kalua.internal.statistics"

local TURNS = 3
local PASSES_TO_COMPARE = 7
-- A contender whose calls have used this many times its share gets no further turn in the pass.
local OVERRUN = 5

---@class (private) kalua.Contender
---@field name string
---@field worker kalua.Worker
---@field part? "reference"
---@field repeated? boolean timed in every pass, not just the first

---@class (private) kalua.Outcome
---@field samples number[]
---@field medians number[] one for each pass
---@field problem? string

---@class (private) kalua.Result
---@field row kalua.Row
---@field timings table<string, kalua.Timing> by contender
---@field problems table<string, string> by contender
---@field change? kalua.Ratio the baseline's time over this tree's

---Adds to the entrant's samples, or notes its problem.
local function take_turn(entrant, seconds)
  local start = ka.clock()
  local word, detail = entrant.worker:ask("time", seconds, entrant.part or "")
  entrant.spent = entrant.spent + ka.clock() - start
  if word ~= "samples" then
    entrant.problem = detail
    return
  end
  for sample in detail:gmatch "%S+" do
    table.insert(entrant.samples, tonumber(sample))
  end
end

---@param row kalua.Row
---@param contenders kalua.Contender[]
---@return table[] entrants the contenders that have the row, each with its samples or problem
local function enter(row, contenders)
  local entrants = {}
  for _, contender in ipairs(contenders) do
    local word, detail = contender.worker:ask("prepare", row.name, contender.part or "")
    if word ~= "none" then
      local entrant = { samples = {}, spent = 0, problem = word ~= "ready" and detail or nil }
      entrants[#entrants + 1] = setmetatable(entrant, { __index = contender })
    end
  end
  return entrants
end

---@param row kalua.Row
---@param contenders kalua.Contender[]
---@param seconds number for each of them
---@return table[] entrants
local function race(row, contenders, seconds)
  local entrants = enter(row, contenders)
  for _ = 1, TURNS do
    for _, entrant in ipairs(entrants) do
      local has_time = entrant.spent < OVERRUN * math.max(seconds, 0.1)
      if has_time and not entrant.problem then take_turn(entrant, seconds / TURNS) end
    end
  end
  for _, entrant in ipairs(entrants) do
    entrant.worker:ask "release"
  end
  return entrants
end

---@param outcomes table<string, kalua.Outcome>
---@param entrant table
local function absorb(outcomes, entrant)
  local outcome = outcomes[entrant.name] or { samples = {}, medians = {} }
  outcomes[entrant.name] = outcome
  outcome.problem = outcome.problem or entrant.problem
  if outcome.problem then return end
  table.move(entrant.samples, 1, #entrant.samples, #outcome.samples + 1, outcome.samples)
  table.insert(outcome.medians, statistics.summarise(entrant.samples).median)
end

---@param row kalua.Row
---@param outcomes table<string, kalua.Outcome>
---@return kalua.Result
local function conclude(row, outcomes)
  local result = { row = row, timings = {}, problems = {} }
  for name, outcome in pairs(outcomes) do
    result.problems[name] = outcome.problem
    result.timings[name] = not outcome.problem and statistics.summarise(outcome.samples) or nil
  end
  if result.timings.kalua and result.timings.baseline then
    local ratios = {}
    for pass, median in ipairs(outcomes.kalua.medians) do
      ratios[pass] = outcomes.baseline.medians[pass] / median
    end
    result.change = statistics.combine_ratios(ratios)
  end
  return result
end

---Restarts the workers of the contenders that are timed again, and lets the other one go first.
---@param contenders kalua.Contender[]
---@return kalua.Contender[]
local function next_pass(contenders)
  local repeated = {}
  for _, contender in ipairs(contenders) do
    contender.worker:stop()
    if contender.repeated then table.insert(repeated, 1, contender) end
  end
  return repeated
end

---Times the rows, and stops the workers.
---@param rows kalua.Row[]
---@param contenders kalua.Contender[] among them "kalua", and "baseline" if `comparing`
---@param seconds number for each figure
---@param comparing boolean
---@return kalua.Result[]
return function(rows, contenders, seconds, comparing)
  local passes = comparing and PASSES_TO_COMPARE or 1
  local outcomes, results = {}, {}
  for step in ka.progress(passes * #rows, "timing") do
    local i = (step - 1) % #rows + 1
    outcomes[i] = outcomes[i] or {}
    for _, entrant in ipairs(race(rows[i], contenders, comparing and seconds / 3 or seconds)) do
      absorb(outcomes[i], entrant)
    end
    if i == #rows then contenders = next_pass(contenders) end
  end
  for i, row in ipairs(rows) do
    results[i] = conclude(row, outcomes[i])
  end
  return results
end
