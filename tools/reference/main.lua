-- Makes the reference page, the data of help() and the editor annotations from the doc comments.
-- Usage, from the root: luajit tools/reference/main.lua OUTPUT_FOLDER lua/FILE...

local annotations = require "tools.reference.annotations"
local collect = require "tools.reference.collect"
local markdown = require "tools.reference.markdown"
local parse = require "tools.reference.parse"

---@param value any
---@return string source
local function serialise(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local items = {}
  for key, item in pairs(value) do
    items[#items + 1] = key ~= "comment" and ("[%s]=%s"):format(serialise(key), serialise(item))
      or nil
  end
  table.sort(items)
  return "{" .. table.concat(items, ",") .. "}"
end

local output, paths, files = arg[1], { unpack(arg, 2) }, {}

---@param name string
---@param text string
local function write(name, text)
  local file = assert(io.open(output .. "/" .. name, "wb"))
  assert(file:write(text))
  assert(file:close())
end

table.sort(paths)
for i, path in ipairs(paths) do
  local file = assert(io.open(path, "rb"))
  files[i] = parse.file(path:match("^lua/(.*)"), file:read("*a"))
  file:close()
end

local topics = collect(files)
write("reference.md", markdown(topics))
write("lua/kalua/internal/topics.lua", "return " .. serialise(topics))
for module, text in pairs(annotations(topics)) do
  write("annotations/" .. module .. ".lua", text)
end
