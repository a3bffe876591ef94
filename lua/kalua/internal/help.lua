-- Finds and lays out what help() shows. The build makes `topics` from the doc comments.

local core = require "kalua.core"
local ka = require "kalua.internal.namespace"

---A parameter, a result or a field.
---@class (private) kalua.DocItem
---@field name string
---@field type string
---@field text string

---A member of a class or module, a class, or an alias.
---@class (private) kalua.DocEntry
---@field kind "member"|"class"|"alias"
---@field name string
---@field title string as users write it: `ka.sort`, `a:get`, `kalua.Device`
---@field call string the title with its parameters
---@field text string
---@field params kalua.DocItem[]
---@field returns kalua.DocItem[]
---@field fields kalua.DocItem[]
---@field type? string what an alias stands for, a class's parent, or the type of a plain value
---@field owner? string the class or module of a member
---@field method? boolean declared with a colon
---@field parameters? string the names of a function's parameters
---@field also? kalua.DocEntry[] other names of the same function
---@field same_as? kalua.DocEntry
---@field source? string
---@field line? integer
---@field comment? string as written; only while building

---@class (private) kalua.DocTopic
---@field name string
---@field title string
---@field module? string
---@field entries kalua.DocEntry[]

---@type kalua.DocTopic[]
local topics = require "kalua.internal.topics"

local help = {}

local WIDTH = 80

---@type kalua.DocEntry[], table<string, kalua.DocEntry>
local entries, types = {}, {}
for _, topic in ipairs(topics) do
  for _, entry in ipairs(topic.entries) do
    entries[#entries + 1] = entry
    types[entry.title] = entry.kind ~= "member" and entry or nil
  end
end

---@param text string
---@param first string the start of the first line
---@param indent integer of the others
---@return string
local function wrap(text, first, indent)
  local lines, fresh = { first }, true
  for word in text:gmatch("%S+") do
    if #lines[#lines] + 1 + #word > WIDTH and lines[#lines]:match("%S") then
      lines[#lines + 1], fresh = (" "):rep(indent), true
    end
    lines[#lines], fresh = lines[#lines] .. (fresh and "" or " ") .. word, false
  end
  return (table.concat(lines, "\n"):gsub(" +\n", "\n"):gsub(" +$", ""))
end

---An entry, and the other names of its function.
---@param entry kalua.DocEntry
---@return kalua.DocEntry[]
local function forms_of(entry)
  return { entry, unpack(entry.also or {}) }
end

---@param class kalua.DocEntry
---@return string[]
local function methods_of(class)
  local names = {}
  for _, entry in ipairs(entries) do
    for _, form in ipairs(forms_of(entry)) do
      names[#names + 1] = form.owner == class.title and form.name or nil
    end
  end
  return names
end

---@param class kalua.DocEntry
---@return string[] names of its methods and fields
local function members_of(class)
  local names = methods_of(class)
  for _, field in ipairs(class.fields) do
    names[#names + 1] = field.name:match("^[%w_]+")
  end
  return names
end

---@return string[] names of the methods and fields of every class
function help.member_names()
  local names = {}
  for _, class in pairs(types) do
    local members = members_of(class)
    table.move(members, 1, #members, #names + 1, names)
  end
  return names
end

---@param lines string[]
---@param items kalua.DocItem[]
---@param indent integer
local function add_items(lines, items, indent)
  for _, item in ipairs(items) do
    local name = item.name == "" and "" or item.name .. ": "
    local start = (" "):rep(indent) .. name .. item.type:gsub("kalua%.", "") .. "  "
    lines[#lines + 1] = wrap(item.text, start, indent + 4)
    local class = item.type:match("Options$") and indent == 2 and types[item.type]
    while class do -- options are spelt out, with those that they inherit
      add_items(lines, class.fields, indent + 2)
      class = types[class.type]
    end
  end
end

---@param entry kalua.DocEntry
---@return string
local function describe(entry)
  local lines = {}
  for i, form in ipairs(forms_of(entry)) do
    lines[i] = form.call .. ((form.type or "") ~= "" and ": " .. form.type or "")
  end
  for paragraph in (entry.text .. "\n\n"):gmatch("(%S.-)\n\n") do
    lines[#lines + 1] = "\n" .. (paragraph:find("```") and paragraph or wrap(paragraph, "", 0))
  end
  for _, part in ipairs {
    { "Fields", entry.fields },
    { "Takes", entry.params },
    { "Returns", entry.returns },
  } do
    lines[#lines + 1] = part[2][1] and "\n" .. part[1] .. ":"
    add_items(lines, part[2], 2)
  end
  local methods = methods_of(entry)
  if methods[1] then
    lines[#lines + 1] = "\nMethods:\n" .. wrap(table.concat(methods, " "), "  ", 2)
  end
  return table.concat(lines, "\n")
end

---@param topic kalua.DocTopic
---@return string
local function summarise(topic)
  local lines = { wrap(topic.title, "", 0) .. "\n" }
  for _, entry in ipairs(topic.entries) do
    local sentence = (entry.text .. "\n"):match("^(.-%.)%s") or entry.text
    lines[#lines + 1] = entry.kind == "member" and wrap(sentence, entry.call .. "  ", 4) or nil
  end
  return table.concat(lines, "\n")
end

---@return string
local function overview()
  local lines = { 'Try help(ka.sort), help(an_array), help "kernel" or help "sum".\n' }
  for _, topic in ipairs(topics) do
    local titles = {}
    for _, entry in ipairs(topic.entries) do
      titles[#titles + 1] = entry.kind == "member" and entry.title or nil
    end
    lines[#lines + 1] = wrap(table.concat(titles, " "), ("%-14s"):format(topic.name), 14)
  end
  return table.concat(lines, "\n")
end

---@param name string
---@return string?
local function about_name(name)
  local found = {}
  for _, entry in ipairs(entries) do
    for _, form in ipairs(forms_of(entry)) do
      if form.title == name or form.name == name or form.name == "kalua." .. name then
        found[#found + 1] = describe(entry)
        break
      end
    end
  end
  for _, topic in ipairs(topics) do
    found[#found + 1] = topic.name == name and summarise(topic) or nil
  end
  return found[1] and table.concat(found, "\n\n")
end

---@param fn function
---@return string?
local function about_function(fn)
  local place = debug.getinfo(fn, "S")
  local tables = { kalua = ka, ["kalua.Array"] = core.Array, ["kalua.Kernel"] = core.Kernel }
  for _, entry in ipairs(entries) do
    local published = tables[entry.owner] and tables[entry.owner][entry.name]
    if published == fn or entry.source == place.source and entry.line == place.linedefined then
      return describe(entry)
    end
  end
end

---Describes the class of which the object has the most members, if it has most of them.
---@param object any
---@return string?
local function about_object(object)
  local best, most = nil, 0
  for _, class in pairs(types) do
    local names, count = members_of(class), 0
    for _, member in ipairs(names) do
      local found, value = pcall(function()
        return object[member]
      end)
      count = count + (found and value ~= nil and 1 or 0)
    end
    if count > most and count > #names / 2 then
      best, most = class, count
    end
  end
  return best and describe(best)
end

---@param subject any
---@return string
function help.text(subject)
  if subject == nil or rawequal(subject, ka) then return overview() end
  local about = ({ string = about_name, ["function"] = about_function })[type(subject)]
  local what = type(subject) == "string" and "'" .. subject .. "'" or "this " .. type(subject)
  return (about or about_object)(subject)
    or ("kalua has no help on %s; help() lists what there is."):format(what)
end

return help
