-- The combinations that ka.tune tries, from its options.

local check = require "kalua.internal.check"

local space = {}

local OPTIONS = { "group", "defines", "subgroup", "index", "derive", "rtol", "atol", "retune" }
local OPTION_TYPES = { defines = "table", derive = "function", rtol = "number", atol = "number" }
local MOST_CANDIDATES = 10000

---@param map table
---@return any[]
local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    return tostring(a) < tostring(b)
  end)
  return keys
end

---An option's value as Lua would write it, the same in every process.
---@param value any
---@return string
function space.describe(value)
  if type(value) ~= "table" then return tostring(value) end
  local parts = {}
  for i, key in ipairs(sorted_keys(value)) do
    parts[i] = (type(key) == "string" and key .. " = " or "") .. space.describe(value[key])
  end
  return "{" .. table.concat(parts, ", ") .. "}"
end

---@param options any
---@return kalua.TuneOptions
function space.check(options)
  options = check.options("tune", options, OPTIONS)
  for name, kind in pairs(OPTION_TYPES) do
    if options[name] ~= nil and type(options[name]) ~= kind then
      check.fail("tune: %s must be a %s, not a %s", name, kind, type(options[name]))
    end
  end
  return options
end

---@param options kalua.TuneOptions
---@return {name: string, values: any[], define: boolean}[] axes
local function axes_of(options)
  local axes = {}
  local function add(name, values, define)
    if type(values) ~= "table" or #values == 0 then
      check.fail("tune: %s must be a list of candidates, such as {8, 16}", tostring(name))
    end
    axes[#axes + 1] = { name = name, values = values, define = define }
  end
  for _, name in ipairs(sorted_keys(options.defines or {})) do
    add(name, options.defines[name], true)
  end
  for _, name in ipairs { "group", "subgroup", "index" } do
    if options[name] ~= nil then add(name, options[name], false) end
  end
  if #axes == 0 then check.fail "tune: there is nothing to try: list some groups or defines" end
  return axes
end

---@param axes table[]
---@param number integer which combination, from 0
---@param base_defines table
---@return kalua.TuneCandidate
local function combination(axes, number, base_defines)
  local chosen, words = { defines = {} }, {}
  for name, value in pairs(base_defines) do
    chosen.defines[name] = value
  end
  for i = #axes, 1, -1 do
    local axis = axes[i]
    local value = axis.values[number % #axis.values + 1]
    local place = axis.define and chosen.defines or chosen
    place[axis.name], words[i] = value, ("%s = %s"):format(axis.name, space.describe(value))
    number = math.floor(number / #axis.values)
  end
  return { name = table.concat(words, ", "), options = chosen }
end

---Adds what follows from a candidate's defines to its options. Derived defines join its own.
---@param chosen table
---@param derive fun(defines: table): any
local function add_derived(chosen, derive)
  local derived = derive(chosen.defines) or {}
  if type(derived) ~= "table" then
    check.fail("tune: derive must return a table of options, not %s", check.describe(derived))
  end
  for name, value in pairs(derived) do
    if name == "defines" and type(value) == "table" then
      for define, text in pairs(value) do
        chosen.defines[define] = text
      end
    else
      chosen[name] = value
    end
  end
end

---@param kernel kalua.Kernel
---@param options kalua.TuneOptions
---@return kalua.TuneCandidate[]
function space.candidates(kernel, options)
  local axes, count = axes_of(options), 1
  for _, axis in ipairs(axes) do
    count = count * #axis.values
  end
  if count > MOST_CANDIDATES then
    check.fail("tune: that is %.0f combinations, and the limit is %d", count, MOST_CANDIDATES)
  end
  local candidates = {}
  for i = 1, count do
    candidates[i] = combination(axes, i - 1, kernel.options.defines or {})
    if options.derive then add_derived(candidates[i].options, options.derive) end
  end
  return candidates
end

return space
