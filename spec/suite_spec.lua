local json = require "dkjson"
local support = require "spec.support"

-- The rows give their own seconds, so that every figure is known.
local PRELUDE = [[
local suite = require "kalua.suite"
local function takes(seconds)
  return function()
    return function() return seconds end, function(result) suite.expect(seconds, result) end
  end
end
local function add(name, seconds, row)
  row = row or {}
  row.name, row.prepare, row.self_timed = name, row.prepare or takes(seconds), true
  suite.add(row)
end
]]

local ROWS = [[
add("copy/f32/10", 2e-3, { bytes = 8e6, reference = takes(3e-3), targets = { reference = 2 } })
add("copy/f32/100", 0.5, { flops = 1e9, targets = { shell = 2 } })
add("recopy/f32/10", 1e-3)
]]

local PEER = [[
printf 'ready\tversion 1\n' >&3
while read -r request value; do
  case "$request $value" in
    "prepare copy/f32/100" | release*) echo ready ;;
    "prepare recopy/f32/10") printf 'failed\tout of luck\n' ;;
    prepare*) echo none ;;
    time*) printf 'samples\t2 2\n' ;;
  esac >&3
done
]]

local function script(body)
  return support.folder { ["it's.lua"] = PRELUDE .. body .. "\nsuite.main(arg)" } .. "/it's.lua"
end

local function run(body, ...)
  return support.run { script(body), "--seconds", "0.003", ... }
end

-- The table's cells by the first of each row.
local function cells(output)
  local rows = {}
  for line in output:gmatch "\n| ([^\n]*)" do
    local row = {}
    for cell in line:gmatch " *(.-) *|" do
      table.insert(row, cell)
    end
    rows[table.remove(row, 1)] = row
  end
  return rows
end

describe("a benchmark suite #once", function()
  it("prints the device, and each row's time, rate, reference and targets", function()
    local result = run(ROWS)
    assert.equal(0, result.status, result.stderr)
    assert.matches("**" .. require("kalua").device().name .. "**", result.stdout, 1, true)
    local rows = cells(result.stdout)
    assert.same({ "kalua", "rate", "reference", "targets" }, rows.benchmark)
    assert.same(
      { "2.00 ± 0.00 ms", "4.00 GB/s", "3.00 ± 0.00 ms (1.50×)", "reference 2× **missed**" },
      rows["copy/f32/10"]
    )
    assert.same({ "500 ± 0 ms", "2.00 GFLOP/s", "", "" }, rows["copy/f32/100"])
  end)

  it("chooses rows by whole parts of their names", function()
    assert.equal("copy/f32/10\ncopy/f32/100\n", run(ROWS, "--list", "copy").stdout)
    assert.equal("copy/f32/10\nrecopy/f32/10\n", run(ROWS, "--list", "f32/10").stdout)
    assert.equal("copy/f32/100\nrecopy/f32/10\n", run(ROWS, "--list", "re*", "100").stdout)
  end)

  it("refuses a filter that matches nothing, and options that it does not know", function()
    for pattern, words in pairs {
      ["no row matches 'cop'"] = { "cop" },
      ["unknown option '%-%-peer'"] = { "--peer" },
      ["%-%-json needs a value"] = { "--json" },
      ["%-%-seconds needs a positive number"] = { "--seconds", "soon" },
      ["cannot run missing.lua"] = { "--compare=missing.lua" },
    } do
      local result = run(ROWS, unpack(words))
      assert.equal(2, result.status)
      assert.matches(pattern, result.stderr)
    end
  end)

  it("refuses a row that is ill-formed or there twice", function()
    assert.matches("there is a row 'a' already", run('add("a", 1) add("a", 1)').stderr)
    assert.matches("a row needs a name", run('suite.add { name = "a" }').stderr)
    assert.matches("bytes of 'a' must be a number", run('add("a", 1, { bytes = "9" })').stderr)
  end)

  it("does not time a row that is wrong, unchecked or fatal, and goes on to the next", function()
    local result = run [[
      local function prepared(...)
        local functions = { ... }
        return { prepare = function() return unpack(functions) end }
      end
      add("false", 0, prepared(os.clock, function() return false end))
      add("differs", 0, prepared(os.clock, function() suite.expect({ 1, 2 }, { 1, 2.1 }, 0.01) end))
      add("unchecked", 0, prepared(os.clock))
      add("nothing", 0, prepared(os.clock, function() suite.expect(true, nil) end))
      add("untimed", 0, prepared(os.date, function() end))
      add("fatal", 0, prepared(os.exit, print))
      add("talks", 0, prepared(function() return 1 end, print))
    ]]
    assert.equal(1, result.status)
    local rows = cells(result.stdout)
    for name, reason in pairs {
      ["false"] = "the result is wrong",
      differs = "%[2%]: expected 2, got 2.1",
      unchecked = "one that checks its result",
      nothing = "values differ: expected true, got nil",
      untimed = "must return its seconds",
      fatal = "its process ended",
    } do
      assert.same({ "failed" }, rows[name])
      assert.matches("kalua failed on " .. name .. ": [^\n]*" .. reason, result.stdout)
    end
    assert.same({ "1.00 ± 0.00 s" }, rows.talks)
  end)

  it("times peers beside the rows that they have, and reports those missing or failing", function()
    local peers = 'suite.peer("shell", { "sh", "-c", %q }) suite.peer("absent", { "no-such-peer" })'
    local result = run(ROWS .. peers:format(PEER), "--peers")
    assert.equal(0, result.status)
    local rows = cells(result.stdout)
    assert.same(
      { "500 ± 0 ms", "2.00 GFLOP/s", "2.00 ± 0.00 s (4.00×)", "", "shell 2× met" },
      rows["copy/f32/100"]
    )
    assert.same({ "", "failed" }, { rows["copy/f32/10"][3], rows["recopy/f32/10"][3] })
    assert.matches("- shell: version 1\n- absent is missing: ", result.stdout, 1, true)
    assert.matches("- shell failed on recopy/f32/10: out of luck", result.stdout, 1, true)
  end)

  it("marks the rows that changed against another copy of the suite", function()
    local old = script 'add("same", 1e-3) add("worse", 1e-3) add("better", 2e-3)'
    local new = 'add("same", 1.02e-3) add("worse", 1.2e-3) add("better", 1e-3) add("new", 1)'
    local rows = cells(run(new, "--compare", old, "--label", "v1").stdout)
    assert.same({ "v1", "this tree", "v1 / this tree" }, rows.benchmark)
    assert.same({ "1.00 ± 0.00 ms", "1.02 ± 0.00 ms", "0.980 ± 0.000" }, rows.same)
    assert.equal("0.833 ± 0.000 **slower**", rows.worse[3])
    assert.equal("2.00 ± 0.00 **faster**", rows.better[3])
    assert.same({ "", "1.00 ± 0.00 s", "" }, rows.new)
  end)

  it("writes JSON, and a plot for each set of sizes", function()
    local folder = support.folder()
    run(ROWS, "copy", "--json", folder .. "/out.json", "--plot", folder .. "/new/plots")
    local document = assert(json.decode(support.read(folder .. "/out.json")))
    assert.equal(require("kalua").device().driver, document.device.driver)
    local row = document.rows[1]
    assert.same({ "copy/f32/10", 8e6 }, { row.name, row.bytes })
    assert.same({ 2e-3, 3e-3 }, { row.timings.kalua.samples[1], row.timings.reference.median })
    assert.matches(">reference<", support.read(folder .. "/new/plots/copy-f32.svg"))
  end)
end)

describe("kalua's own benchmarks #once", function()
  local main = support.root .. "/bench/main.lua"

  it("run from any folder, with their peers in NumPy and C", function()
    local words = { main, "saxpy/default/f32/1009", "--peers", "--seconds", "0.003" }
    local result = support.run(words, { cwd = "/", env = { KALUA_PYTHON = support.python } })
    assert.equal(0, result.status, result.stdout .. result.stderr)
    assert.not_matches("failed", result.stdout)
    assert.matches("| +NumPy |.* OpenMP |", result.stdout)
  end)
end)
