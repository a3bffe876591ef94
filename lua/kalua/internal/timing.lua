-- The timing loop under ka.bench, the tuner and benchmark suites.

local ka = require "kalua.internal.namespace"

local timing = {}

-- Calls are timed in batches of at least this many seconds, so that the clock's cost vanishes.
local SHORTEST_SAMPLE = 50e-6

---Takes `count` calls, each followed by a wait, and returns their seconds.
---@alias (private) kalua.Timer fun(count: integer): number

---@param fn function
---@return kalua.Timer
function timing.timer(fn)
  local clock, sync = ka.clock, ka.sync
  return function(count)
    local start = clock()
    for _ = 1, count do
      fn()
      sync()
    end
    return clock() - start
  end
end

-- All timers share that loop. Compiled, it would take a slow exit for each function but the first few.
jit.off(timing.timer, true)

---A timer that adds up what `once` returns.
---@param once fun(): number
---@return kalua.Timer
function timing.summing_timer(once)
  return function(count)
    local seconds = 0
    for _ = 1, count do
      seconds = seconds + once()
    end
    return seconds
  end
end

---Makes one call at least.
---@param timer kalua.Timer
---@param seconds number
---@return number fastest the seconds of the fastest call
function timing.warm_up(timer, seconds)
  local deadline, fastest = ka.clock() + seconds, math.huge
  repeat
    fastest = math.min(fastest, timer(1))
  until ka.clock() >= deadline
  return fastest
end

---Samples until `seconds` have passed and there are `least` samples.
---@param timer kalua.Timer
---@param estimate number the seconds of one call, roughly
---@param seconds number
---@param least integer
---@return number[] samples seconds for each call
function timing.sample(timer, estimate, seconds, least)
  local batch = math.ceil(SHORTEST_SAMPLE / math.max(estimate, SHORTEST_SAMPLE / 1000))
  local samples, deadline = {}, ka.clock() + seconds
  repeat
    samples[#samples + 1] = timer(batch) / batch
  until #samples >= least and ka.clock() >= deadline
  return samples
end

return timing
