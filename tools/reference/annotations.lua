-- Definition files for lua-language-server: the doc comments, over empty functions.

---@param entry kalua.DocEntry
---@param table_name string
---@return string
local function declaration(entry, table_name)
  if not entry.parameters or entry.comment:find("@type") then
    return ("%s\n%s.%s = nil"):format(entry.comment, table_name, entry.name)
  end
  local name = table_name .. (entry.method and ":" or ".") .. entry.name
  return ("%s\nfunction %s(%s) end"):format(entry.comment, name, entry.parameters)
end

---@param class string
---@return string
local function table_for(class)
  return (class:gsub("%W", "_"))
end

---@param module string
---@param entries kalua.DocEntry[]
---@return string
local function definitions(module, entries)
  local blocks, declared = { "---@meta " .. module }, {}
  local function table_of(class)
    if not declared[class] then
      blocks[#blocks + 1] = ("---@class %s\nlocal %s = {}"):format(class, table_for(class))
      declared[class] = true
    end
    return table_for(class)
  end
  for _, entry in ipairs(entries) do
    local block = entry.kind == "member" and declaration(entry, table_of(entry.owner))
    blocks[#blocks + 1] = block or entry.comment
    for _, other in ipairs(entry.also or {}) do
      block = ("%s.%s = %s.%s"):format(
        table_of(other.owner),
        other.name,
        table_of(entry.owner),
        entry.name
      )
      blocks[#blocks + 1] = block
    end
  end
  local returned = table_of(module)
  return table.concat(blocks, "\n\n") .. "\n\nreturn " .. returned .. "\n"
end

---@param topics kalua.DocTopic[]
---@return table<string, string> files by the name of their module
return function(topics)
  local entries, files = {}, {}
  for _, topic in ipairs(topics) do
    local module = topic.module or "kalua"
    entries[module] = entries[module] or {}
    table.move(topic.entries, 1, #topic.entries, #entries[module] + 1, entries[module])
  end
  for module, list in pairs(entries) do
    files[module] = definitions(module, list)
  end
  return files
end
