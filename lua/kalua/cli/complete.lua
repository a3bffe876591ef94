-- Tab completion of globals, fields and methods. It indexes values, and never calls one.

local help = require "kalua.internal.help"

local LONGEST_CHAIN = 8 -- of __index tables, which may form a ring

---@param value any
---@param key string
---@return any
local function index(value, key)
  local found, member = pcall(function()
    return value[key]
  end)
  return found and member or nil
end

---The keys of a value and of the tables that it inherits from. An `__index` function cannot be
---listed, so the members of kalua's classes stand in for its keys.
---@param value any
---@return table<any, boolean>
local function possible_keys(value)
  local keys = {}
  for _ = 1, LONGEST_CHAIN do
    for key in next, type(value) == "table" and value or {} do
      keys[key] = true
    end
    value = (debug.getmetatable(value) or {}).__index
    if type(value) ~= "table" then break end
  end
  for _, name in ipairs(type(value) == "function" and help.member_names() or {}) do
    keys[name] = true
  end
  return keys
end

---@param owner any
---@param prefix string
---@param methods_only boolean
---@return string[] names sorted
local function candidates(owner, prefix, methods_only)
  local names = {}
  for key in pairs(possible_keys(owner)) do
    if type(key) == "string" and key:sub(1, #prefix) == prefix and key:match("^[%a_][%w_]*$") then
      local member = index(owner, key)
      local hidden = key:sub(1, 1) == "_" and prefix == ""
      if member ~= nil and not hidden and (type(member) == "function" or not methods_only) then
        names[#names + 1] = key
      end
    end
  end
  table.sort(names)
  return names
end

---@param names string[] sorted
---@return string
local function common_prefix(names)
  local first, last, length = names[1], names[#names], 0
  while length < #first and first:byte(length + 1) == last:byte(length + 1) do
    length = length + 1
  end
  return first:sub(1, length)
end

---@param names string[]
---@param width integer
---@return string
local function in_columns(names, width)
  local cell = 0
  for _, name in ipairs(names) do
    cell = math.max(cell, #name + 2)
  end
  local rows, lines = math.ceil(#names / math.max(1, math.floor(width / cell))), {}
  for i, name in ipairs(names) do
    local row = (i - 1) % rows + 1
    lines[row] = (lines[row] or "") .. name .. (names[i + rows] and (" "):rep(cell - #name) or "")
  end
  return table.concat(lines, "\n")
end

---@param line string up to the cursor
---@param scope table
---@param width integer
---@return string insertion
---@return string? listing the choices, where there are several
return function(line, scope, width)
  if not line:match("%S") then return "  " end
  local chain = line:match("[%w_.:]*$"):gsub("^.*%.%.", "")
  local path, separator, prefix = chain:match("^(.*)([.:])([%w_]*)$")
  if chain == "" or path == "" then return "" end
  local owner = scope
  for key in (path or ""):gmatch("[^.]+") do
    owner = index(owner, key)
  end
  prefix = prefix or chain
  local names = candidates(owner, prefix, separator == ":")
  if #names == 0 then return "" end
  return common_prefix(names):sub(#prefix + 1), #names > 1 and in_columns(names, width) or nil
end
