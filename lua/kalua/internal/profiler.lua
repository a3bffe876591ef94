-- Takes a profile, for ka.profile and the command's --profile and --trace. For as long as it runs,
-- the public functions are wrapped, so that their kernels are booked under names the user knows.

local core = require "kalua.core"
local ka = require "kalua"
local make_report = require "kalua.internal.profile_report"

local profiler = {}

-- These run the user's own code or kernels, whose work is not theirs.
local TRANSPARENT =
  { bench = true, host = true, kernel = true, profile = true, program = true, tune = true }

local OPERATORS = {
  __add = "a + b",
  __sub = "a - b",
  __mul = "a * b",
  __div = "a / b",
  __mod = "a % b",
  __pow = "a ^ b",
  __unm = "-a",
}

local replaced = {}

---@param owner table
---@param key string
---@param name string
local function wrap(owner, key, name)
  local original = owner[key]
  if type(original) ~= "function" or TRANSPARENT[key] then return end
  owner[key] = core.profile_wrap(name, original)
  replaced[#replaced + 1] = { owner = owner, key = key, original = original }
end

function profiler.start()
  core.profile_start()
  for _, owner in ipairs { ka, core.Array } do
    for key in pairs(owner) do
      wrap(owner, key, key)
    end
  end
  for key, name in pairs(OPERATORS) do
    wrap(core.array_metatable, key, name)
  end
end

---@return kalua.Profile
function profiler.stop()
  for _, place in ipairs(replaced) do
    place.owner[place.key] = place.original
  end
  replaced = {}
  return make_report(core.profile_stop())
end

return profiler
