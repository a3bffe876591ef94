-- The life of arrays: freeing, collecting, the pool, and work in flight.

local ka = require "kalua"
local support = require "spec.support"

local MIB = 2 ^ 20

-- Slow enough that the host is always ahead of it.
local SLOW_FILL = [=[
kernel void slow_fill(global uint *out, uint value) {
  uint state = 1;
  for (int step = 0; step < 20000; step++) state = state * 1664525u + 1013904223u;
  out[ka_index()] = state ? value : 0;
}]=]

-- Defines resident(), the bytes that a script's process holds.
local RESIDENT = [[
  local ka = require "kalua"
  local function resident()
    local file = assert(io.open("/proc/self/status"))
    local kibibytes = file:read("*a"):match("VmRSS:%s*(%d+)")
    file:close()
    return kibibytes * 1024
  end
]]

local function output_of(source, options)
  local result = support.script(source, options)
  assert.equal(0, result.status, result.stderr)
  return result.stdout
end

describe("a:free", function()
  it("moves the bytes from live to pooled, and may be repeated", function()
    collectgarbage()
    local before = ka.memory().live
    local a = ka.empty(1000)
    assert.equal(before + 4000, ka.memory().live)
    a:free()
    a:free()
    local after = ka.memory()
    assert.equal(before, after.live)
    assert.is_true(after.pooled >= 4000 and after.peak >= before + 4000)
  end)

  it("makes every later use an error", function()
    local a = ka.ones { 2, 2 }
    a:free()
    for _, method in ipairs { "get", "set", "table", "bytes", "host", "to", "slice", "reshape" } do
      assert.error_matches(function()
        a[method](a, 1, 1, 1)
      end, method .. ": the array has been freed")
    end
    for _, key in ipairs { 1, "shape", "size", "device" } do
      assert.error_matches(function()
        return a[key]
      end, "has been freed")
    end
    assert.equal("freed array", tostring(a))
  end)

  it("leaves views their memory", function()
    local a = ka.array { 1, 2, 3 }
    local tail = a:slice { 2, 3 }
    a:free()
    assert.same({ 0, 0, 0 }, ka.zeros(3):table())
    assert.same({ 2, 3 }, tail:table())
  end)

  it("may be called by a finaliser in the middle of any call", function()
    local point = ka.struct("point", { { "x", "i64" } })
    local calls = {
      function(a)
        return a:table()[50]
      end,
      function(a)
        return a:slice { 50, 51 }[1]
      end,
      function(a)
        return ka.from_bytes(a:to(a.device):bytes(), point)[50]
      end,
    }
    local pause = collectgarbage("setpause", 0)
    finally(function()
      collectgarbage("setpause", pause)
    end)
    for round = 1, 600 do
      local a = ka.full(100, { x = 7 }, point)
      getmetatable(newproxy(true)).__gc = function()
        a:free()
        ka.zeros(100, point)
      end
      local succeeded, result
      repeat
        succeeded, result = pcall(calls[round % #calls + 1], a)
        assert(not succeeded or result.x == 7)
      until not succeeded or round > 6
      assert(succeeded or result:match("has been freed"), result)
    end
  end)
end)

describe("a buffer that a kernel is still using", function()
  it("is not written by the host before the kernel ends", function()
    local slow_fill = ka.kernel(SLOW_FILL)
    local writes = {
      function()
        return ka.zeros(500, "u32")
      end,
      function()
        return ka.from_bytes(("\0"):rep(2000), "u32")
      end,
      function()
        return ka.array(ka.zeros(500):table(), "u32")
      end,
    }
    for _, write in ipairs(writes) do
      local dropped = ka.empty(500, "u32")
      slow_fill(dropped, 9)
      dropped:free()
      assert.equal(("\0"):rep(2000), write():bytes())
    end
  end)

  it("takes an element after the kernel's own", function()
    local a = ka.empty(500, "u32")
    ka.kernel(SLOW_FILL)(a, 9)
    a[-1] = 1
    assert.same({ 9, 1 }, a:slice({ -2, -1 }):table())
  end)
end)

describe("a block from the pool", function()
  it("serves small zeros and results alike, however long ago it was used", function()
    local x, kept = ka.arange(1, 3000, 1, "i32"), {}
    for round = 1, 2 do
      for i = 1, 1500 do
        kept[i] = i % 3 == 0 and ka.zeros(3000, "i32") or x + i * round
      end
      for i, a in ipairs(kept) do
        assert.equal(i % 3 == 0 and 0 or 3000 * 3001 / 2 + 3000 * i * round, tonumber(a:sum()))
        a:free()
      end
    end
  end)
end)

describe("the collector", function()
  it("is left stopped if the user stopped it", function()
    collectgarbage()
    local before = ka.memory().live
    collectgarbage("stop")
    finally(function()
      collectgarbage("restart")
    end)
    for _ = 1, 20 do
      ka.empty(MIB)
    end
    assert.equal(before + 80 * MIB, ka.memory().live)
    assert.is_false(collectgarbage("isrunning"))
  end)
end)

describe("in a process of its own #once,", function()
  it("10,000 dropped arrays of 16 MiB keep memory flat", function()
    local grown = output_of(RESIDENT .. [[
      ka.ones(1)
      local before = resident()
      for i = 1, 10000 do
        local a = i % 100 == 0 and ka.ones(2 ^ 22) or ka.empty(2 ^ 22)
        a[1] = i
      end
      print(math.max(resident() - before, ka.memory().peak))]])
    assert.is_true(tonumber(grown) <= 256 * MIB, grown)
  end)

  it("the bytes of an array, taken again and again, keep memory flat", function()
    local grown = output_of(RESIDENT .. [[
      local before, most = resident(), 0
      for _, n in ipairs { 2 ^ 22, 40000, 2 ^ 22 + 1 } do
        local a, last = ka.zeros(n), ""
        for i = 1, 100 do
          a[n] = i
          local bytes = a:bytes()
          assert(ka.from_bytes(bytes:sub(-4), "f32")[1] == i and bytes ~= last)
          last, most = bytes, math.max(most, resident() - before)
        end
      end
      print(most)]])
    assert.is_true(tonumber(grown) <= 400 * MIB, grown)
  end)

  it("arrays of ever new sizes do not pile up in the pool", function()
    local pooled = output_of [[
      local ka = require "kalua"
      for n = 2 ^ 16, 2 ^ 23, 2 ^ 14 do ka.empty(n):free() end
      print(ka.memory().pooled)]]
    assert.is_true(tonumber(pooled) <= 100 * MIB, pooled)
  end)

  it("10^6 commands with no wait keep memory flat #slow", function()
    local source = RESIDENT
      .. [[
      local a = ka.zeros(16)
      local function grow(commands)
        for _ = 1, commands do a:fill(1) end
        return resident()
      end
      local before = grow(10000)
      print(grow(1e6) - before)]]
    local grown = output_of(source, { env = { KALUA_TRAITS = "gpu" } })
    assert.is_true(tonumber(grown) <= 16 * MIB, grown)
  end)

  it("running out of memory is an error, which dropping arrays cures", function()
    local output = output_of [[
      local ka = require "kalua"
      local kept, size = {}, math.min(ka.device().max_allocation, 2 ^ 30)
      local _, message = pcall(function()
        while true do kept[#kept + 1] = ka.empty(size, "u8") end
      end)
      collectgarbage("stop")
      kept = nil
      print(message, ka.empty(size, "u8").size == size)]]
    assert.matches("empty: out of memory.*true", output)
  end)

  it("arrays may outlive the script, however it ends", function()
    for ending, status in pairs { [""] = 0, ["error()"] = 1, ["os.exit(3)"] = 3 } do
      local source = 'kept = require("kalua").ones(1e6); view = kept:slice{2, 3}; ' .. ending
      assert.equal(status, support.script(source).status)
    end
  end)
end)
