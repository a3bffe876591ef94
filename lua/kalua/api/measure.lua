-- Measuring: timing a function, profiling it, and tuning a kernel.

local check = require "kalua.internal.check"
---@class kalua
local ka = require "kalua.internal.namespace"

---What `ka.bench` measured, in seconds for each call. It prints in fitting units.
---@class kalua.Timing
---@field median number
---@field iqr number The interquartile range: the width of the middle half of the samples.
---@field min number
---@field samples number[] In the order taken. Short calls are timed in batches, a sample each.

---@class kalua.BenchOptions
---@field seconds? number How long to sample for. Default: 0.2.
---@field samples? integer The fewest samples to take, however long they last. Default: 5.
---@field warmup? number Seconds of calls before the sampling. Default: a quarter of `seconds`.
---@field setup? function Called, and waited for, before every call, outside the timing.

local BENCH_OPTIONS = { "seconds", "samples", "warmup", "setup" }

local TIMING = {
  __tostring = function(result)
    local report = require "kalua.internal.report"
    local format = "%s (min %s, %d samples)"
    return format:format(report.timing(result), report.duration(result.min), #result.samples)
  end,
}

---@param operation string
---@param what string
---@param value any
local function check_callable(operation, what, value)
  local metatable = debug.getmetatable(value)
  if type(value) == "function" or metatable and metatable.__call then return end
  check.fail("%s: %s must be a function, not a %s", operation, what, type(value))
end

---@param options table
---@param name string
---@param default number
---@return number
local function amount(options, name, default)
  local value = options[name]
  if value == nil then return default end
  if not (type(value) == "number" and value >= 0 and value < math.huge) then
    check.fail("bench: %s must be a finite number, 0 or more, not %s", name, tostring(value))
  end
  return value
end

---Times `fn`, with a wait for the device after each call. The first call, which may compile, and
---a warm-up are left out.
---@param fn function
---@param options? kalua.BenchOptions
---@return kalua.Timing
function ka.bench(fn, options)
  check_callable("bench", "what is timed", fn)
  options = check.options("bench", options, BENCH_OPTIONS)
  local seconds, least = amount(options, "seconds", 0.2), amount(options, "samples", 5)
  local warmup = amount(options, "warmup", seconds / 4)

  local timing = require "kalua.internal.timing"
  local timer = timing.timer(fn)
  if options.setup ~= nil then
    check_callable("bench", "setup", options.setup)
    local prepare, run = timing.timer(options.setup), timer
    timer = timing.summing_timer(function()
      prepare(1)
      return run(1)
    end)
  end
  timer(1)
  local samples = timing.sample(timer, timing.warm_up(timer, warmup), seconds, least)
  return setmetatable(require("kalua.internal.statistics").summarise(samples), TIMING)
end
