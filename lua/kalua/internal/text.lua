-- Users' text on its way into a table, a chart, a trace or a command, where it must stay text.

local text = {}

local REPLACEMENT = "\u{FFFD}"

-- The well-formed UTF-8 sequences, less U+FFFE and U+FFFF, which XML forbids.
local SEQUENCES = {
  "^[\194-\223][\128-\191]",
  "^\224[\160-\191][\128-\191]",
  "^[\225-\236\238][\128-\191][\128-\191]",
  "^\237[\128-\159][\128-\191]",
  "^\239[\128-\190][\128-\191]",
  "^\239\191[\128-\189]",
  "^\240[\144-\191][\128-\191][\128-\191]",
  "^[\241-\243][\128-\191][\128-\191][\128-\191]",
  "^\244[\128-\143][\128-\191][\128-\191]",
}

---@param bytes string a byte past ASCII, and the continuation bytes after it
---@return string
local function well_formed(bytes)
  for _, sequence in ipairs(SEQUENCES) do
    if bytes:find(sequence .. "$") then return bytes end
  end
  return REPLACEMENT
end

---One line of valid UTF-8: control characters become spaces, and stray bytes U+FFFD.
---@param value any
---@return string
function text.printable(value)
  return (tostring(value):gsub("%c", " "):gsub("[\128-\255][\128-\191]*", well_formed))
end

---@param printable string
---@return integer characters
function text.width(printable)
  return select(2, printable:gsub("[^\128-\191]", ""))
end

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

---@param value any
---@return string
function text.xml(value)
  return (text.printable(value):gsub('[&<>"]', ENTITIES))
end

---@param words string[]
---@return string line for the shell
function text.command(words)
  local quoted = {}
  for i, word in ipairs(words) do
    quoted[i] = "'" .. word:gsub("'", [['\'']]) .. "'"
  end
  return table.concat(quoted, " ")
end

local function json_object(object)
  local members = {}
  for key, value in pairs(object) do
    members[#members + 1] = text.json(tostring(key)) .. ":" .. text.json(value)
  end
  table.sort(members)
  return "{" .. table.concat(members, ",") .. "}"
end

local function json_list(list)
  local items = {}
  for i, value in ipairs(list) do
    items[i] = text.json(value)
  end
  return "[" .. table.concat(items, ",") .. "]"
end

---An empty table is a list, and a number that is not finite is null.
---@param value any
---@return string
function text.json(value)
  local kind = type(value)
  if kind == "table" then
    return (#value == 0 and next(value) and json_object or json_list)(value)
  end
  if kind == "number" then return math.abs(value) < math.huge and tostring(value) or "null" end
  if kind == "boolean" then return tostring(value) end
  return '"' .. text.printable(value):gsub('["\\]', "\\%0") .. '"'
end

return text
