local json = require "dkjson"
local ka = require "kalua"
local support = require "spec.support"

local COUNT = [=[
kernel void count(global uint *x, int steps) {
  for (int i = 0; i < steps; i++) x[ka_index()] = x[ka_index()] * 3 + 1;
}]=]

local function entry(profile, kind, name)
  for _, candidate in ipairs(profile) do
    if candidate.kind == kind and candidate.name == name then return candidate end
  end
end

local function repeated(times, kernel, ...)
  local arguments = { ... }
  return function()
    for _ = 1, times do
      kernel(unpack(arguments))
    end
  end
end

describe("ka.profile", function()
  it("counts every launch, queued or inline, and nothing from before or after", function()
    for _, inline in ipairs { false, true } do
      local count, x = ka.kernel(COUNT, { inline = inline }), ka.zeros(64, "u32")
      count(x, 1)
      local profile = ka.profile(repeated(5000, count, x, 1))
      count(x, 1)
      local launches = entry(profile, "kernel", "count")
      assert.equal(5000, launches.calls)
      assert.is_true(launches.min * 5000 <= launches.seconds)
      assert.is_true(launches.seconds <= launches.max * 5000)
      assert.is_true(launches.seconds > 0 and launches.seconds < profile.seconds)
      local expected = 0
      for _ = 1, 5002 do
        expected = (expected * 3 + 1) % 2 ^ 32
      end
      assert.equal(expected, x[64])
    end
  end)

  it("times a kernel's running, not its enqueueing, and lists the longest first", function()
    local long, x = ka.kernel(COUNT, { label = "long" }), ka.zeros(4096, "u32")
    local short = long:with { label = "short" }
    long(x, 0)
    short(x, 0)
    local profile = ka.profile(function()
      short(x, 0)
      long(x, 100000)
    end)
    assert.same({ "long", "short" }, { profile[1].name, profile[2].name })
    assert.is_true(profile[1].seconds > 1e-4)
  end)

  it("reports a compile apart from the launches", function()
    local defines = { UNSEEN = os.time() * 1e6 + math.floor(ka.clock() % 1 * 1e6) }
    local fresh =
      ka.kernel("kernel void fresh(global long *x) { x[0] = UNSEEN; }", { defines = defines })
    local profile = ka.profile(repeated(2, fresh, ka.zeros(1, "i64")))
    assert.is_true(entry(profile, "compile", "fresh").seconds > 0)
    assert.equal(2, entry(profile, "kernel", "fresh").calls)
  end)

  it("times a first launch like any other, compiled or loaded from the cache #once", function()
    local script = ([[
      local ka = require "kalua"
      local count, x = ka.kernel(%q, { inline = true }), ka.zeros(1, "u32")
      local function seconds(steps)
        for _, entry in ipairs(ka.profile(function() count(x, steps) end)) do
          if entry.kind == "kernel" then return entry.seconds end
        end
      end
      print(seconds(%%d))]]):format(COUNT)
    local options = { env = { KALUA_CACHE_DIR = support.folder() } }
    local function seconds(steps)
      return tonumber(support.script(script:format(steps), options).stdout)
    end
    assert.is_true(seconds(1e7) > 1e-3)
    assert.is_true(math.min(seconds(1), seconds(1), seconds(1)) < 1e-3)
  end)

  it("books the library's kernels and copies under the function that was called", function()
    local x = ka.rand(100000)
    local profile, sorted = ka.profile(function()
      ka.sort(x)
      x:copy()
      local _ = x + x
      return x:sort()
    end)
    assert.array_equal(ka.sort(x), sorted)
    local sort, seconds = entry(profile, "function", "sort"), 0
    assert.equal(2, sort.calls)
    for _, part in ipairs(sort.parts) do
      seconds = seconds + part.seconds
    end
    assert.near(seconds, sort.seconds, 1e-9)
    assert.equal(1, entry(profile, "function", "a + b").calls)
    assert.equal(400000, entry(profile, "function", "copy").parts[1].bytes)
    assert.matches("\n| sort +| function +| +2 |.-\n|   %- ", tostring(profile))
  end)

  it("passes on an error, at its line, and leaves the library as it was", function()
    local sort, add = ka.sort, debug.getmetatable(ka.zeros(1)).__add
    local _, problem = pcall(ka.profile, function()
      ka.zeros(-1)
    end)
    assert.matches("^spec/profile_spec.lua:%d+: .*zeros", problem)
    assert.error_matches(function()
      ka.profile(function()
        ka.profile(print)
      end)
    end, "do not nest")
    assert.equal(sort, ka.sort)
    assert.equal(add, debug.getmetatable(ka.zeros(1)).__add)
    assert.equal(0, #ka.profile(function() end))
  end)

  it("writes a trace whose slices add up to the report, and do not overlap on a device", function()
    local label = 'a "b" \\ é'
    local count, x = ka.kernel(COUNT, { label = label, inline = false }), ka.zeros(64, "u32")
    count(x, 1)
    local profile, path = ka.profile(repeated(300, count, x, 1)), support.folder() .. "/trace.json"
    profile:trace(path)
    local tracks, slices, total, last_end = {}, 0, 0, 0
    for _, event in ipairs(assert(json.decode(support.read(path))).traceEvents) do
      if event.ph == "M" then tracks[event.tid] = event.args.name end
      if event.cat == "kernel" then
        assert.same({ "X", label, ka.device().name }, { event.ph, event.name, tracks[event.tid] })
        assert.is_true(event.ts >= last_end)
        slices, total, last_end = slices + 1, total + event.dur, event.ts + event.dur
      end
    end
    assert.equal(300, slices)
    assert.near(entry(profile, "kernel", label).seconds * 1e6, total, 0.3)
  end)

  it("times a device that is first opened, or lent out, while it runs #once", function()
    local result = support.script(([[
      local ka = require "kalua"
      local count = ka.kernel(%q, { inline = false })
      for _ = 1, 2 do
        for _, entry in ipairs(ka.profile(function()
          local x = ka.zeros(64, "u32")
          count(x, 1)
          ka.handles(x)
          count(x, 1)
        end)) do
          if entry.kind == "kernel" then print(entry.calls) end
        end
      end]]):format(COUNT))
    assert.same({ status = 0, stdout = "2\n2\n", stderr = "" }, result)
  end)
end)
