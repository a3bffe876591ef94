-- The tuner's memory: each candidate's outcome, in the disk cache.

local core = require "kalua.core"
local ka = require "kalua"
local space = require "kalua.internal.tune.space"
local text = require "kalua.internal.text"

local record = {}

-- The options that change how fast a given text runs. Its size is described apart.
local SPEED_OPTIONS = { "name", "group", "subgroup", "index", "inbounds", "alias", "inline" }

---Sizes are in one class if they round up to the same powers of two.
---@param shape integer|integer[]
---@return string
local function size_class(shape)
  local powers = {}
  for i, length in ipairs(type(shape) == "table" and shape or { shape }) do
    powers[i] = select(2, math.frexp(tonumber(length) - 1))
  end
  return table.concat(powers, "x")
end

---All that a record depends on, as text.
---@param kernel kalua.Kernel
---@param trial kalua.Trial
---@param candidates kalua.TuneCandidate[]
---@return string
function record.key(kernel, trial, candidates)
  local options = kernel.options ---@type table
  ---@type table<string, any>
  local facts =
    { text = trial:info(kernel).key, rtol = trial.options.rtol, atol = trial.options.atol }
  for _, name in ipairs(SPEED_OPTIONS) do
    facts[name] = options[name]
  end
  facts.range = size_class(options.range or {})
  local device = ka.device()
  for position = 1, trial.arguments.count do
    local argument = trial.arguments[position]
    if core.is_array(argument) then
      facts["array " .. position] = { argument.dtype, size_class(argument.shape) }
      device = argument.device
    end
  end
  facts.device = { device.name, device.driver, device.compute_units, core.traits(device).gpu_shape }
  local lines = { core.version, space.describe(facts) }
  for _, candidate in ipairs(candidates) do
    table.insert(lines, candidate.name)
  end
  return table.concat(lines, "\n")
end

---@param key string
---@param found kalua.TuneReport with the candidates in the order that they were tried
function record.store(key, found)
  local lines = { found.untuned } ---@type (number|string)[]
  for i, candidate in ipairs(found) do
    lines[i + 1] = candidate.seconds or ("dropped: " .. text.printable(candidate.reason))
  end
  core.store_record(key, table.concat(lines, "\n"))
end

---@param line string
---@return number? seconds
local function seconds_in(line)
  local seconds = tonumber(line)
  return seconds and seconds >= 0 and seconds < math.huge and seconds or nil
end

---@param key string
---@param candidates kalua.TuneCandidate[]
---@return kalua.TuneReport? found nil unless it has an outcome for each candidate, and a winner
function record.load(key, candidates)
  local next_line = (core.load_record(key) or ""):gmatch "[^\n]+"
  local found, has_winner = { untuned = seconds_in(next_line() or ""), remembered = true }, false
  for i, candidate in ipairs(candidates) do
    local line = next_line() or ""
    local seconds, reason = seconds_in(line), line:match "^dropped: (.*)"
    if not (seconds or reason) then return nil end
    found[i] =
      { name = candidate.name, options = candidate.options, seconds = seconds, reason = reason }
    has_winner = has_winner or seconds ~= nil
  end
  return found.untuned and has_winner and found or nil
end

return record
