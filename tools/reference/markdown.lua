-- The reference page of the manual.

local OPENING = [[
# Reference

Every public function and type. This page, `help()` and the editor annotations are made from the
doc comments in `lua/kalua/`; `cmake --build build --target reference` writes it again.
A name that ends in `?` may be left out. `a` is an array and `k` a kernel.
]]

---@param title string
---@return string
local function anchor(title)
  return "#" .. title:lower():gsub("[^%w_ -]", ""):gsub(" ", "-")
end

---@param type string
---@param documented table<string, boolean>
---@return string
local function type_cell(type, documented)
  local code = "`" .. type:gsub("|", "\\|") .. "`"
  for name in type:gmatch("kalua%.[%w_]+") do
    if documented[name] and name ~= "kalua.Array" then
      return ("[%s](%s)"):format(code, anchor(name))
    end
  end
  return code
end

---@param entry kalua.DocEntry
---@param documented table<string, boolean>
---@return string?
local function table_of(entry, documented)
  local rows = { "| name | type | meaning |", "|---|---|---|" }
  local function add(items, format)
    for _, item in ipairs(items) do
      local name = format:format("`" .. item.name .. "`"):gsub(" ?``", "")
      local text = item.text:gsub("|", "\\|")
      rows[#rows + 1] = ("| %s | %s | %s |"):format(name, type_cell(item.type, documented), text)
    end
  end
  add(entry.fields, "%s")
  add(entry.params, "%s")
  add(entry.returns, "*returns* %s")
  return rows[3] and table.concat(rows, "\n")
end

---@param entry kalua.DocEntry
---@return string?
local function usage_of(entry)
  if entry.kind == "alias" then return ("`%s`"):format(entry.type) end
  if entry.kind == "class" then
    return entry.type ~= ""
        and ("Has the fields of [`%s`](%s) too."):format(entry.type, anchor(entry.type))
      or nil
  end
  local calls = { entry.type and entry.call .. ": " .. entry.type or entry.call }
  for _, other in ipairs(entry.also or {}) do
    calls[#calls + 1] = other.call
  end
  return "`" .. table.concat(calls, "`, `") .. "`"
end

---@param topics kalua.DocTopic[]
---@return string
return function(topics)
  local documented, contents = {}, { "| topic | names |", "|---|---|" }
  for _, topic in ipairs(topics) do
    local links = {}
    for _, entry in ipairs(topic.entries) do
      documented[entry.title] = true
      links[#links + 1] = entry.kind == "member"
          and ("[`%s`](%s)"):format(entry.title, anchor(entry.title))
        or nil
    end
    contents[#contents + 1] = ("| [%s](%s) | %s |"):format(
      topic.name,
      anchor(topic.name),
      table.concat(links, " ")
    )
  end

  local blocks = { OPENING:sub(1, -2), table.concat(contents, "\n") }
  local function add(block)
    blocks[#blocks + 1] = block ~= "" and block or nil
  end
  for _, topic in ipairs(topics) do
    add("## " .. topic.name)
    add(topic.title)
    for _, entry in ipairs(topic.entries) do
      add("### " .. entry.title)
      add(usage_of(entry))
      add(entry.text)
      add(table_of(entry, documented))
    end
  end
  return table.concat(blocks, "\n\n") .. "\n"
end
