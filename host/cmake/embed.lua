-- Writes the C file that holds lua/ as bytecode and kernels/ as text.
-- Usage: luajit embed.lua OUTPUT ROOT GENERATED_ROOT FILE...

local output, root, generated = arg[1], arg[2], arg[3]
local names = { unpack(arg, 4) }
table.sort(names)

---@param name string
---@return string
local function contents(name)
  local file = assert(io.open(generated .. "/" .. name, "rb") or io.open(root .. "/" .. name, "rb"))
  local text = file:read("*a")
  file:close()
  if not name:match("%.lua$") then return text end
  -- A loop over a plain `pairs` or `next` gets a bytecode of its own. When its trace meets a new
  -- type, Debian 12's LuaJIT gets on only by compiling more, which it never does in a finaliser: it
  -- enters and leaves the trace for ever. By another name the iterator is a plain call.
  text = text:gsub(" in pairs%f[ (]", " in select(1, pairs)")
  text = text:gsub(" in next,", " in select(1, next),")
  return string.dump(assert(loadstring(text, "@" .. name:gsub("^lua/", ""))))
end

local parts = { '#include "support/embedded.h"\n\nconst ka_embedded ka_embedded_files[] = {\n' }
for _, name in ipairs(names) do
  local data = contents(name)
  local escaped = data:gsub("[^%w _]", function(byte)
    return ("\\%03o"):format(byte:byte())
  end)
  parts[#parts + 1] = ('  {"%s", "%s", %d},\n'):format(name, escaped, #data)
end
parts[#parts + 1] = "  {0}};\n"

local file = assert(io.open(output, "wb"))
assert(file:write(table.concat(parts)))
assert(file:close())
