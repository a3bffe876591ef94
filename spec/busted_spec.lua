local ka = require "kalua"
local each_device = require("kalua.busted").each_device
local support = require "spec.support"

local INF, NAN, LARGE = 1 / 0, 0 / 0, require("ffi").new("int64_t", 2 ^ 53)

describe("kalua.busted #once", function()
  local function complaint(assertion, ...)
    local passed, problem = pcall(assertion, ...)
    assert.is_false(passed)
    return type(problem) == "table" and problem.message or problem
  end

  it("accepts equal arrays and tables, whatever their types", function()
    assert.array_equal({ { 1, NAN } }, ka.array { { 1, NAN } })
    assert.array_equal(ka.array({ 1, 2 }, "u8"), ka.array({ 1, 2 }, "f32"))
    assert.array_equal({ LARGE + 1 }, ka.array({ LARGE + 1 }, "i64"))
    assert.is_not.array_equal({ LARGE }, ka.array({ LARGE + 1 }, "i64"))
    local greatest = require("ffi").cast("uint64_t", -1)
    assert.is_not.array_equal({ -1 }, ka.array({ greatest }, "u64"))
  end)

  it("names the first element that differs", function()
    local actual = ka.array { { 1, 2 }, { 7, 8 } }
    local message = complaint(assert.array_equal, { { 1, 2 }, { 3, 4 } }, actual, "100% sure")
    assert.matches("100% sure: arrays differ first at [2][1]: expected 3, got 7", message, 1, true)
    local pairs =
      ka.array({ { n = 1, m = 2 } }, ka.struct("busted_pair", { { "n", "i32" }, { "m", "i32" } }))
    assert.matches(
      "[1].m: expected 3, got 2",
      complaint(assert.array_equal, { { n = 1, m = 3 } }, pairs),
      1,
      true
    )
    assert.matches(
      "%.k: expected 3",
      complaint(assert.array_equal, { { n = 1, m = 2, k = 3 } }, pairs)
    )
  end)

  it("refuses other shapes, and what is no array", function()
    assert.matches(
      "shape {0, 2}, got {0}",
      complaint(assert.array_equal, ka.zeros { 0, 2 }, ka.zeros(0))
    )
    assert.matches("expected 1 elements, got 2", complaint(assert.array_equal, { 0 }, ka.zeros(2)))
    assert.matches("expected an array, got nil", complaint(assert.array_equal, { 0 }, nil))
  end)

  it("compares within a tolerance, which infinities and NaN do not stretch", function()
    assert.array_near({ 100, INF, NAN }, ka.array { 100.5, INF, NAN }, { rtol = 0.01 })
    for _, pair in ipairs { { 100, 102 }, { INF, 1 }, { 1, INF }, { 1, NAN }, { NAN, 1 } } do
      assert.is_not.array_near({ pair[1] }, ka.array { pair[2] }, { rtol = 0.01 })
    end
    assert.matches("did you mean 'rtol'", complaint(assert.array_near, {}, {}, { rtoll = 1 }))
  end)

  each_device(function(device)
    it("makes the device current", function()
      assert.equal(device, ka.zeros(1).device)
    end)
  end)
end)

describe("users' specs #once", function()
  local RUNNERS = {
    ["kalua --spec"] = { support.kalua, "--spec" },
    ["stock luajit"] = { "busted", "--lua=luajit" },
  }
  local SPEC = [[
    local ka = require "kalua"
    require "kalua.busted"
    it("reads back", function() assert.array_equal({ 1, %d }, ka.array { 1, 2 }) end)]]

  for name, runner in pairs(RUNNERS) do
    local function run(folder)
      local env = { LUA_CPATH = support.build .. "/?.so;;" }
      return support.shell(runner, { cwd = folder, env = env })
    end

    local function two_files(expected)
      local files = { ["spec/a_spec.lua"] = SPEC:format(2) }
      files["spec/b_spec.lua"] = SPEC:format(expected)
      return support.folder(files)
    end

    it("run through " .. name .. ", two files that each load kalua", function()
      local passing = run(two_files(2))
      assert.matches("2 successes / 0 failures / 0 errors", passing.stdout)
      assert.equal(0, passing.status)
      local failing = run(two_files(3))
      assert.matches("b_spec.lua:3: arrays differ first at [2]", failing.stdout, 1, true)
      assert.equal(1, failing.status)
    end)

    it("run through " .. name .. " when .busted names an interpreter", function()
      local result = run(support.folder {
        [".busted"] = 'return { _all = { lua = "luajit" } }',
        ["spec/one_spec.lua"] = SPEC:format(2),
      })
      assert.matches("1 success / 0 failures", result.stdout, 1, true)
    end)

    it("pass in the example project, through " .. name, function()
      local result = run(support.root .. "/examples/project")
      assert.equal(0, result.status, result.stdout .. result.stderr)
      assert.matches("[1-9]%d* successes", result.stdout)
    end)
  end
end)
