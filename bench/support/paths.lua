-- Where the benchmarks find their own files, whatever the current folder.

local paths = {}

paths.bench = arg[0]:match "^(.*)/" or "."
paths.root = paths.bench .. "/.."

local first = 0
while arg[first - 1] do
  first = first - 1
end
-- The executable that is being measured.
paths.kalua = arg[first]

---@return string[] files the topics, in order of name
function paths.topics()
  local command = require("kalua.internal.text").command { "ls", paths.bench }
  local listing = assert(io.popen(command))
  local files = {}
  for name in listing:lines() do
    if name:find "%.lua$" and name ~= "main.lua" then
      table.insert(files, paths.bench .. "/" .. name)
    end
  end
  listing:close()
  return files
end

return paths
