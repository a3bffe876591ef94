-- The Lua that is built into kalua, as host/cmake/embed.lua leaves it.
local util = require "jit.util"
local vmdef = require "jit.vmdef"

---The chunk that a module's loader would run, caught before its first instruction.
---@param loader function
---@return function
local function chunk_of(loader)
  local chunk
  debug.sethook(function()
    local frame = debug.getinfo(2, "fS")
    if frame.what ~= "main" then return end
    chunk = frame.func
    error "caught"
  end, "c")
  pcall(loader)
  debug.sethook()
  return chunk
end

---Where a function, or one inside it, has the bytecode that starts a specialised `pairs` loop.
---@param fn function|userdata
---@param places string[] is added to
---@return string[] places
local function specialised_loops(fn, places)
  local info = util.funcinfo(fn)
  for pc = 1, info.bytecodes - 1 do
    local at = 6 * bit.band(util.funcbc(fn, pc), 0xff)
    if vmdef.bcnames:sub(at + 1, at + 6) == "ISNEXT" then
      places[#places + 1] = util.funcinfo(fn, pc).loc
    end
  end
  for index = 1, info.gcconsts do
    local constant = util.funck(fn, -index)
    if type(constant) == "proto" then specialised_loops(constant, places) end
  end
  return places
end

describe("the embedded library #once", function()
  it("has no loop with the bytecode that an old LuaJIT can hang in", function()
    local sample = loadstring("return function(t)\nfor _ in pairs(t) do end end", "=sample")
    assert.same({ "sample:2" }, specialised_loops(assert(sample), {}))

    local places, modules = {}, 0
    for name, loader in pairs(package.preload) do
      local chunk = name:find "^kalua" and chunk_of(loader)
      if chunk then
        modules = modules + 1
        specialised_loops(chunk, places)
      end
    end
    assert.is_true(modules > 50)
    assert.same({}, places)
  end)
end)
