local ka = require "kalua"
local report = require "kalua.internal.report"
local statistics = require "kalua.internal.statistics"
local support = require "spec.support"

local function spin(seconds)
  local deadline = ka.clock() + seconds
  repeat
  until ka.clock() >= deadline
end

describe("ka.bench #once", function()
  it("returns the median, spread and minimum of its samples, in seconds", function()
    local result = ka.bench(function()
      spin(1e-3)
    end, { seconds = 0.02 })
    local sorted = { unpack(result.samples) }
    table.sort(sorted)
    assert.is_true(#sorted >= 5)
    assert.equal(sorted[1], result.min)
    assert.is_true(result.min >= 1e-3)
    assert.is_true(result.median >= sorted[math.floor(#sorted / 2)])
    assert.is_true(result.median <= sorted[math.ceil(#sorted / 2) + 1])
    assert.is_true(result.iqr >= 0 and result.iqr <= sorted[#sorted] - sorted[1])
    assert.matches("^[%d.]+ ± [%d.]+ m?s %(min .*, %d+ samples%)$", tostring(result))
  end)

  it("leaves out the first call, and the set-up of each", function()
    local log = {}
    local result = ka.bench(function()
      table.insert(log, "run")
      if #log == 2 then spin(0.3) end
    end, {
      seconds = 0,
      samples = 1,
      setup = function()
        table.insert(log, "setup")
        if #log == 5 then spin(0.3) end
      end,
    })
    assert.is_true(result.median < 0.3)
    for i, entry in ipairs(log) do
      assert.equal(i % 2 == 1 and "setup" or "run", entry)
    end
  end)

  it("takes the samples asked for, however little time it has", function()
    assert.equal(12, #ka.bench(function() end, { seconds = 0, samples = 12 }).samples)
  end)

  it("waits for the device after each call", function()
    local faulty = ka.kernel("kernel void f(global int *x) { x[x[0]] = 1; }", { inline = false })
    local x = ka.full(1, 7, "i32")
    assert.error_matches(function()
      ka.bench(function()
        faulty(x)
      end, { seconds = 0, samples = 1 })
    end, "index 7")
  end)

  it("refuses what it cannot time, at the caller's line", function()
    local function refused(pattern, ...)
      local _, problem = pcall(ka.bench, ...)
      assert.matches("measure_spec.lua:%d+: bench: " .. pattern, problem)
    end
    refused("what is timed must be a function, not a number", 5)
    refused("unknown option 'second'; did you mean 'seconds'", print, { second = 1 })
    refused("seconds must be a finite number, 0 or more, not nan", print, { seconds = 0 / 0 })
    refused("samples must be a finite number", print, { samples = -1 })
    refused("setup must be a function", print, { setup = true })
  end)
end)

describe("the statistics of timings #once", function()
  it("interpolates quartiles, and keeps the samples' order", function()
    local samples = { 8, 1, 100, 2 }
    assert.same(
      { median = 5, iqr = 29.25, min = 1, samples = { 8, 1, 100, 2 } },
      statistics.summarise(samples)
    )
    assert.same({ median = 3, iqr = 0, min = 3, samples = { 3 } }, statistics.summarise { 3 })
  end)

  local function share_marked(factor)
    local random, marked = support.random(5), 0
    for _ = 1, 1000 do
      local ratios = random.floats(7, 0.92 * factor, 1.08 * factor)
      ratios[random.integer(1, 7)] = random.float(0.5, 2)
      if statistics.combine_ratios(ratios).significant then marked = marked + 1 end
    end
    return marked / 1000
  end

  it("marks a change of 20% among noise and an outlier, and hardly ever the noise alone", function()
    assert.is_true(share_marked(1) < 0.01)
    assert.is_true(share_marked(1.2) > 0.97)
    assert.is_true(share_marked(1 / 1.2) > 0.97)
  end)
end)

describe("figures #once", function()
  it("have three digits and a fitting unit", function()
    assert.equal("1.23 ± 0.05 µs", report.duration(1.234e-6, 5e-8))
    assert.equal("1.00 ms", report.duration(999.9e-6))
    assert.equal("999 µs", report.duration(999.4e-6))
    assert.equal("10.0 s", report.duration(9.999))
    assert.equal("1234 s", report.duration(1234))
    assert.equal("0 ns", report.duration(0))
    assert.equal("12.0 GB/s", report.rate(12e6, 1e-3, "B"))
  end)

  it("line up in tables, where a bar or a new line stays text", function()
    local columns =
      { { title = "a" }, { title = "b", right = true }, { title = "c", optional = true } }
    assert.equal(
      "| a      |    b |\n| ------ | ---: |\n| x\\|y z | 1 µs |",
      report.table(columns, { { a = "x|y\nz", b = "1 µs" } })
    )
  end)
end)
