-- Reads the doc comments of lua/kalua/, the one source of the reference, help() and the editor
-- annotations. lua/kalua/internal/help.lua describes the result.

local parse = {}

---Takes a type off the front of an annotation's text: up to the first space outside brackets
---that is not beside a `|`, or after a `:` or a function's `,`.
---@param text string
---@return string type
---@return string rest
local function take_type(text)
  local depth = 0
  for i = 1, #text do
    local character = text:sub(i, i)
    depth = depth + (character:match("[({<[]") and 1 or character:match("[)}>%]]") and -1 or 0)
    local joined = text:sub(i - 1, i - 1):match("[|:,]") or text:sub(i + 1, i + 1) == "|"
    if character == " " and depth == 0 and not joined then
      return text:sub(1, i - 1), (text:sub(i + 1):gsub("^[#@] *", ""))
    end
  end
  return text, ""
end

---`name type text`, as in @param and @field.
---@param text string
---@return kalua.DocItem
local function named_item(text)
  local name, rest = text:match("^(%S+) *(.*)$")
  local type, words = take_type(rest)
  if type:match("^[^(]*%?$") then
    name, type = name:gsub("%?$", "") .. "?", type:sub(1, -2)
  end
  return { name = name, type = type, text = words }
end

---`type name text`, as in @return. A capital or a `#` starts the text of one with no name.
---@param text string
---@return kalua.DocItem
local function returned_item(text)
  local type, rest = take_type(text)
  local name, words = rest:match("^([%l_.][%w_.]*%??) *(.*)$")
  if not name or text:find(" # ") then
    name, words = "", rest
  end
  return { name = name, type = type, text = words }
end

local LISTS = { param = "params", field = "fields", ["return"] = "returns" }

---@param lines string[] without their `---`
---@return kalua.DocEntry
local function parse_comment(lines)
  local entry, text, item = { params = {}, returns = {}, fields = {} }, {}, nil
  for _, line in ipairs(lines) do
    local tag, rest = line:match("^ *@(%a+) *(.*)$")
    if LISTS[tag] and rest ~= "" then
      item = tag == "return" and returned_item(rest) or named_item(rest)
      table.insert(entry[LISTS[tag]], item)
    elseif tag == "class" or tag == "alias" then
      entry.kind, entry.name, entry.type =
        tag, rest:gsub("^%b() *", ""):match("^([%w_.]*):? *(.*)$")
    elseif tag == "type" then
      entry.type = take_type(rest)
    elseif line:match("^ *|") and entry.kind == "alias" then
      entry.type = entry.type
        .. (entry.type == "" and "" or "|")
        .. take_type(line:match("| *(.*)"))
    elseif item and not tag then
      item.text = (item.text .. " " .. line:match("^ *(.*)")):match("^ *(.*)")
    elseif not tag then
      text[#text + 1] = line
    end
  end
  entry.text, entry.comment = table.concat(text, "\n"), "---" .. table.concat(lines, "\n---")
  return entry
end

---Fills in the parameters and results of an entry that is given as `---@type fun(...): ...`.
---@param entry kalua.DocEntry
---@return string? parameters their names, or nil if it is no function
local function expand_function_type(entry)
  local inside, results = (entry.type or ""):match("^fun(%b()):? *(.*)$")
  if not inside then return nil end
  local function hide(brackets)
    return (brackets:gsub(",", "\0"))
  end
  local names = {}
  inside = inside:sub(2, -2):gsub("%b()", hide):gsub("%b{}", hide):gsub("%b<>", hide)
  for parameter in inside:gmatch("[^, ][^,]*") do
    local item = named_item((parameter:gsub("%z", ","):gsub(":", "", 1)))
    table.insert(entry.params, item)
    names[#names + 1] = item.name:gsub("%?", "")
  end
  entry.returns = { results ~= "" and { name = "", type = results, text = "" } or nil }
  entry.type = nil
  return table.concat(names, ", ")
end

---Calls `visit` for each line of code at the left margin, with the doc comment above it, and for
---each doc comment that stands alone.
---@param source string
---@param visit fun(entry: kalua.DocEntry?, code: string, line: integer)
local function each_statement(source, visit)
  local comment, number = {}, 0
  for line in (source .. "\n"):gmatch("(.-)\n") do
    number = number + 1
    local doc = line:match("^%-%-%-(.*)")
    if doc and doc:match("^ *@alias") and comment[1] and comment[#comment]:match("^ *@alias") then
      visit(parse_comment(comment), "", number)
      comment = {}
    end
    if doc and not doc:match("^@diagnostic") then
      comment[#comment + 1] = doc
    elseif not doc then
      visit(comment[1] and parse_comment(comment), line, number)
      comment = {}
    end
  end
end

---@class (private) kalua.DocFile
---@field path string from lua/
---@field title string its opening comment's first sentence
---@field members kalua.DocEntry[] what it puts in a class or in the module that it returns
---@field types kalua.DocEntry[] its classes and aliases

---@param entry kalua.DocEntry
---@param separator string
---@param parameters? string
local function set_parameters(entry, separator, parameters)
  entry.parameters = parameters or expand_function_type(entry)
  entry.method = separator == ":"
  local first = entry.params[1]
  if not entry.method and first and first.name == "self" then
    table.remove(entry.params, 1)
    entry.method, entry.parameters = true, entry.parameters:gsub("^self,? *", "")
  end
end

---@param path string from lua/
---@param source string
---@return kalua.DocFile
function parse.file(path, source)
  local title = source:gsub("\n%-%- ", " "):match("^%-%- ([^\n]*)") or ""
  local file = { path = path, title = title:match("^(.-%.) ") or title, members = {}, types = {} }
  local owners = { [source:match("\nreturn ([%w_]+)%s*$") or ""] = path }
  local by_name = {}
  each_statement(source, function(entry, code, line)
    if entry and entry.kind then
      owners[code:match("^local ([%w_]+)") or ""] = entry.name
      table.insert(file.types, entry)
      return
    end
    local table_name, separator, name, parameters =
      code:match("^function ([%w_]+)([.:])([%w_]+)%((.-)%)")
    local value
    if not name then
      table_name, separator, name, value = code:match("^([%w_]+)(%.)([%w_]+) =(.*)")
    end
    if not owners[table_name] or name:match("^_") then return end
    local same = value and by_name[value:match("^ *(%S*)$")]
    entry = entry or same and { same_as = same, params = {}, returns = {}, fields = {}, text = "" }
    if not entry or (entry.comment or ""):find("@private") then return end
    entry.kind, entry.owner, entry.name, entry.line = "member", owners[table_name], name, line
    set_parameters(entry, separator, parameters)
    by_name[table_name .. "." .. name] = entry
    table.insert(file.members, entry)
  end)
  return file
end

return parse
