-- Checks that the host's includes point one way, and that OpenCL and Lua stay in their layers.
-- usage: luajit .ci/layers.lua FILE...

local RANK = { support = 1, compiler = 2, runtime = 3, formats = 4, bind = 5, cli = 6, mpi = 6 }

-- Each library, by a pattern for its headers, with the lowest layer that may include it.
local LIBRARIES = {
  ["^CL/"] = "runtime",
  ["^lua%a*%.h$"] = "bind",
  ["^lauxlib%.h$"] = "bind",
}

---The lowest layer that may include `header`, or nil where any may.
local function layer_of(header)
  for pattern, layer in pairs(LIBRARIES) do
    if header:find(pattern) then return layer end
  end
  return header:gsub("^%.%./", ""):match("^(%a+)/")
end

local clean = true

local function report(format, ...)
  io.stderr:write(format:format(...), "\n")
  clean = false
end

local function check_file(path, layer)
  local number = 0
  for line in io.lines(path) do
    number = number + 1
    local header = line:match('^%s*#%s*include%s*[<"](.-)[>"]')
    if header and (RANK[layer_of(header)] or 0) > RANK[layer] then
      report("%s:%d: %s/ may not include %s", path, number, layer, header)
    end
  end
end

for _, path in ipairs(arg) do
  local layer = path:match("^host/(%a+)/")
  if RANK[layer] then
    check_file(path, layer)
  elseif layer then
    report("%s: .ci/layers.lua has no place for %s/", path, layer)
  end
end
os.exit(clean and 0 or 1)
