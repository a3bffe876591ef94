-- Values as the prompt shows them: tables in Lua's own syntax, elided where they are large.

local MOST_ITEMS, DEEPEST, INDENT = 100, 4, "  "

local ESCAPES = { ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }

---@param text string
---@return string
local function quote(text)
  local escaped = text:gsub('[%c"\\]', function(character)
    return ESCAPES[character] or ("\\%03d"):format(character:byte())
  end)
  return '"' .. escaped .. '"'
end

---@param a any
---@param b any
---@return boolean
local function key_order(a, b)
  if type(a) ~= type(b) then return type(a) < type(b) end
  if type(a) == "number" then return a < b end
  return tostring(a) < tostring(b)
end

---@param value table
---@return integer length of the part that is a list
---@return any[] keys the others, sorted
local function split_keys(value)
  local length, keys = 0, {}
  while rawget(value, length + 1) ~= nil do
    length = length + 1
  end
  for key in next, value do
    local listed = type(key) == "number" and key % 1 == 0 and key >= 1 and key <= length
    if not listed then keys[#keys + 1] = key end
  end
  table.sort(keys, key_order)
  return length, keys
end

---On one line if that fits; else a list of short items fills lines, and other items get one each.
---@param items string[]
---@param fills boolean
---@param width integer
---@return string
local function enclose(items, fills, width)
  local flat = "{" .. table.concat(items, ", ") .. "}"
  if #items == 0 or #flat <= width and not flat:find("\n") then return flat end
  fills = fills and not flat:find("[\n{]", 2)
  local lines = {}
  for _, item in ipairs(items) do
    if fills and lines[1] and #lines[#lines] + #item + 2 <= width then
      lines[#lines] = ("%s %s,"):format(lines[#lines], item)
    else
      lines[#lines + 1] = INDENT .. item:gsub("\n", "\n" .. INDENT) .. ","
    end
  end
  return "{\n" .. table.concat(lines, "\n") .. "\n}"
end

---@param value any
---@param width integer
---@param around table<table, boolean> the tables that hold this value
---@param depth integer
---@return string
local function describe(value, width, around, depth)
  if type(value) == "string" then return quote(value) end
  local metatable = debug.getmetatable(value)
  if type(value) ~= "table" or metatable and metatable.__tostring then return tostring(value) end
  if around[value] then return "<cycle>" end
  if depth > DEEPEST then return "{...}" end

  local function inner(part)
    return describe(part, width - #INDENT, around, depth + 1)
  end
  local function field(key)
    local name = type(key) == "string" and key:match("^[%a_][%w_]*$") or "[" .. inner(key) .. "]"
    local text = inner(rawget(value, key))
    local own_lines = text:find("\n") and text:sub(1, 2) ~= "{\n"
    return name .. " =" .. (own_lines and ("\n" .. text):gsub("\n", "\n" .. INDENT) or " " .. text)
  end

  around[value] = true
  local length, keys = split_keys(value)
  local items, count = {}, length + #keys
  for i = 1, math.min(count, math.ceil(MOST_ITEMS / depth ^ 2)) do
    items[i] = i <= length and inner(rawget(value, i)) or field(keys[i - length])
  end
  if count > #items then items[#items + 1] = ("... %d more"):format(count - #items) end
  around[value] = nil
  return enclose(items, #keys == 0, width)
end

---@param value any
---@param width integer
---@return string
return function(value, width)
  return type(value) == "string" and value or describe(value, width, {}, 1)
end
