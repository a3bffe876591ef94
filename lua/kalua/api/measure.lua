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

---The calls of one kernel, kind of copy, compile or library function.
---@class kalua.ProfileEntry
---@field name string
---@field kind "kernel"|"copy"|"compile"|"function"
---@field calls integer
---@field seconds number In all. For a function: the time of its parts.
---@field min? number The shortest call. Functions have none.
---@field max? number The longest call. Functions have none.
---@field bytes? number What copies moved.
---@field parts? kalua.ProfileEntry[] A function's kernels and copies.

---What `ka.profile` saw: a list of entries, the longest first. It prints as a table.
---@class kalua.Profile
---@field [integer] kalua.ProfileEntry
---@field seconds number From start to end, by the clock.
---@field untimed integer Kernels and copies that are left out, as the driver failed to time them.
---@field trace fun(self: kalua.Profile, path: string) Writes the timeline as JSON, for Perfetto.

local function finish_profile(profiler, succeeded, ...)
  local profile = profiler.stop()
  if not succeeded then error(..., 0) end
  ka.sync()
  return profile, ...
end

---Calls `fn`, and reports the calls and time of each kernel, copy and compile that it caused. The
---times of kernels are the device's own.
---@param fn function
---@return kalua.Profile profile
---@return any ... What `fn` returned.
function ka.profile(fn)
  check_callable("profile", "what is profiled", fn)
  local profiler = require "kalua.internal.profiler"
  profiler.start()
  return finish_profile(profiler, pcall(fn))
end

---What `ka.tune` tries: every combination of one candidate from each list.
---@class kalua.TuneOptions
---@field group? (integer|string|(integer|string)[])[] Candidates for the kernel's `group`.
---@field defines? table<string, any[]> Candidates for each define. The kernel's others are kept.
---@field subgroup? integer[] Candidates for its `subgroup`.
---@field index? string[] Candidates for its `index`.
---@field derive? fun(defines: table): table Options that follow from a candidate's defines, such as its `range`.
---@field rtol? number How far floats may differ, relatively. Default: 1e-2 for `f16`, 1e-4 for `f32`, 1e-9 for `f64`.
---@field atol? number How far they may differ besides. Default: 0.
---@field retune? boolean Times the candidates even if a winner is remembered.

---@class kalua.TuneCandidate
---@field name string Its settings, in words.
---@field options table Its settings, for `k:with`.
---@field seconds? number Its median time, unless it was dropped.
---@field reason? string Why it was dropped.

---What `ka.tune` found: a list of the candidates, the winner first. It prints as a table.
---@class kalua.TuneReport
---@field [integer] kalua.TuneCandidate
---@field untuned number The seconds that the kernel took as it was given.
---@field remembered boolean Whether the times are those of an earlier call.

---Finds the fastest options for a kernel on these arguments, which it leaves as they were. It
---drops candidates that fail or whose result differs from the kernel's. The winner is remembered on
---disk for the device, the kernel's text and arguments of about this size.
---@param kernel kalua.Kernel
---@param options kalua.TuneOptions
---@param ... any The arguments of a launch.
---@return kalua.Kernel tuned
---@return kalua.TuneReport report
function ka.tune(kernel, options, ...)
  return require "kalua.internal.tune"(kernel, options, { count = select("#", ...), ... })
end
