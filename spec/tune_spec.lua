local ka = require "kalua"
local support = require "spec.support"

-- WASTE slows it down; SKIP, ERROR and STRAY each make it wrong in their own way.
local SOURCE = [=[
kernel void scale(global float *out, global float *total, global const float *x) {
  const ka_int i = ka_index();
  volatile int idle = 0;
  while (idle < WASTE) idle++;
  if (i >= SKIP) out[i] = 2 * x[i + STRAY] * (1 + ERROR);
  total[i] += x[i];
}]=]
local DEFINES = { WASTE = 0, SKIP = 0, STRAY = 0, ERROR = 0 }

local function arguments(n)
  return ka.zeros(n), ka.ones(n), ka.full(n, 3)
end

local function tune(options, ...)
  options.retune = true
  return ka.tune(ka.kernel(SOURCE, { defines = DEFINES }), options, ...)
end

local function reasons(report)
  local found = {}
  for _, candidate in ipairs(report) do
    found[candidate.name] = candidate.reason or "timed"
  end
  return found
end

describe("ka.tune #once", function()
  it(
    "tries each combination, returns the fastest, and leaves the arguments as they were",
    function()
      local out, total, x = arguments(256)
      local tuned, report =
        tune({ defines = { WASTE = { 50000, 0 } }, group = { 8, 16 } }, out, total, x)
      assert.array_equal(ka.zeros(256), out)
      assert.array_equal(ka.ones(256), total)

      assert.equal(4, #report)
      assert.matches("^WASTE = 0, group = %d+$", report[1].name)
      assert.matches("^WASTE = 50000, group = %d+$", report[3].name)
      assert.is_true(report[1].seconds <= report[2].seconds and report.untuned > 0)
      assert.matches("| WASTE = 0, group = %d+ +|[^|]+s | +1.00× |", tostring(report))

      assert.same(DEFINES, tuned.options.defines)
      assert.same({ report[1].options.group }, tuned:info(out, total, x).group)
      tuned(out, total, x)
      assert.same({ 6, 4 }, { out[256], total[256] })
    end
  )

  it("drops, with the reason, what does not build, launch, stay in bounds or agree", function()
    local function reason(options)
      local _, report = tune(options, arguments(256))
      assert.is_nil(report[2].seconds)
      return report[2].reason
    end
    assert.matches("unheard_of", reason { defines = { WASTE = { "unheard_of", 0 } } })
    assert.matches("1048576", reason { group = { 2 ^ 20, 8 } })
    assert.matches("index 256", reason { defines = { STRAY = { 1, 0 } } })
    assert.equal("its result differs in argument 1", reason { defines = { SKIP = { 1, 0 } } })
  end)

  it("is not fooled by an output that holds the answer already", function()
    local out, total, x = arguments(256)
    out:fill(6)
    local _, report = tune({ defines = { SKIP = { 1, 0 } } }, out, total, x)
    assert.matches("differs", reasons(report)["SKIP = 1"])
    assert.array_equal(ka.full(256, 6), out)
  end)

  it("lets floats differ by rtol, and integers not at all", function()
    local defines = { ERROR = { "0.001f", 0 } }
    local _, strict = tune({ defines = defines }, arguments(256))
    local _, loose = tune({ defines = defines, rtol = 0.01 }, arguments(256))
    assert.matches("differs", reasons(strict)["ERROR = 0.001f"])
    assert.equal("timed", reasons(loose)["ERROR = 0.001f"])

    local store = ka.kernel("kernel void f(global int *x) { x[0] = V; }", { defines = { V = 1e6 } })
    local options = { defines = { V = { 1e6 + 1, 1e6 } }, rtol = 0.01, retune = true }
    assert.equal("V = 1000000", select(2, ka.tune(store, options, ka.zeros(1, "i32")))[1].name)
  end)

  it("fails with the reasons if nothing is left, and still restores the arguments", function()
    local out, total, x = arguments(256)
    assert.error_matches(function()
      tune({ defines = { SKIP = { 1 } } }, out, total, x)
    end, "every candidate was dropped.*SKIP = 1.*differs")
    assert.array_equal(ka.ones(256), total)
  end)

  it("adds derived defines to a candidate's own", function()
    local function derive(defines)
      return { defines = { SKIP = defines.WASTE } }
    end
    local tuned, report = tune({ defines = { WASTE = { 1, 0 } }, derive = derive }, arguments(256))
    assert.same({ WASTE = 1, SKIP = 1, STRAY = 0, ERROR = 0 }, report[2].options.defines)
    assert.same(DEFINES, tuned.options.defines)
  end)

  it("ignores a record that has a right checksum but no outcome for each candidate", function()
    local record, key = require "kalua.internal.tune.record", "a key of the specs"
    local function loaded(text)
      require("kalua.core").store_record(key, text)
      return record.load(key, { {}, {} })
    end
    assert.equal(2, loaded("1\ndropped: why\n2")[2].seconds)
    for _, text in ipairs { "\n", "1\n2", "x\n1\n2", "1\nnan\n2", "1\ndropped: a\ndropped: b" } do
      assert.is_nil(loaded(text), text)
    end
  end)

  it("refuses a search that it cannot make", function()
    local function refused(pattern, options)
      assert.error_matches(function()
        tune(options, arguments(256))
      end, pattern)
    end
    local many = support.random(1).integers(101, 0, 9)
    refused("tune: there is nothing to try", {})
    refused("tune: group must be a list of candidates", { group = 64 })
    refused("tune: SKIP must be a list of candidates", { defines = { SKIP = {} } })
    refused("tune: unknown option 'groups'; did you mean 'group'", { groups = { 8 } })
    refused("tune: rtol must be a number", { group = { 8 }, rtol = "1" })
    refused("tune: derive must return a table", { group = { 8 }, derive = tostring })
    refused("10201 combinations, and the limit is 10000", { defines = { A = many, B = many } })
    assert.error_matches(function()
      ka.tune(print, { group = { 8 } })
    end, "tune: expected a kernel from ka.kernel, got a function")
  end)

  describe("remembers a winner", function()
    -- Prints whether it was remembered, and the winner. Only STEP = 1 suits an odd size.
    local SCRIPT = [==[
      local ka = require "kalua"
      local k = ka.kernel([=[
        kernel void f(global int *x) {
          for (volatile int idle = 0; idle < (STEP == 1 ? 20000 : 0); idle++) {}
          if (ka_index() < ka_len(x) / STEP * STEP) x[ka_index()] = VALUE;
        }]=], { defines = { STEP = 1, VALUE = arg[2] or 1 } })
      local x = ka.zeros(tonumber(arg[1]), "i32")
      local _, report = ka.tune(k, { defines = { STEP = { 1, 2 } } }, x)
      io.write(tostring(report.remembered), ", ", report[1].name)
    ]==]
    local folder

    local function tuned(...)
      local environment = { KALUA_CACHE_DIR = folder .. "/cache" }
      local result = support.run({ folder .. "/tune.lua", ... }, { env = environment })
      return result.stdout .. result.stderr
    end

    before_each(function()
      folder = support.folder { ["tune.lua"] = SCRIPT }
      assert.equal("false, STEP = 2", tuned(200))
    end)

    it("for that text and size class, if it is still right", function()
      assert.equal("true, STEP = 2", tuned(250))
      assert.equal("false, STEP = 2", tuned(300))
      assert.equal("false, STEP = 2", tuned(200, 7))
      assert.equal("false, STEP = 1", tuned(201))
    end)

    it("unless its record is damaged", function()
      local files = support.shell({ "find", folder .. "/cache", "-type", "f" }).stdout
      for path in files:gmatch "[^\n]+" do
        support.write(path, support.read(path):sub(1, -2) .. "?")
      end
      assert.equal("false, STEP = 2", tuned(200))
      assert.equal("true, STEP = 2", tuned(200))
    end)
  end)

  it("tunes the tiled product of the examples #slow", function()
    local result = support.run { support.root .. "/examples/tune_matmul.lua", 67 }
    assert.equal(0, result.status, result.stderr)
    assert.not_matches("differs", result.stdout)
    assert.matches("TILE = %d+: [%d.]+ GFLOP/s", result.stdout)
  end)
end)
