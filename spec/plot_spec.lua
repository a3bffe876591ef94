local axis = require "kalua.internal.axis"
local ka = require "kalua"
local support = require "spec.support"

local function plotted(series, options)
  local path = support.folder() .. "/plot.svg"
  ka.plot(path, series, options)
  return support.read(path), path
end

local function outlines(svg)
  local found = {}
  for outline in svg:gmatch '<path d="([^"]*)" fill="none" stroke="#%x%x%x%x%x%x"' do
    table.insert(found, outline)
  end
  return found
end

local function points(outline)
  local xs, ys = {}, {}
  for x, y in outline:gmatch "[ML]([%d.]+) ([%d.]+)" do
    xs[#xs + 1], ys[#ys + 1] = tonumber(x), tonumber(y)
  end
  return xs, ys
end

local function labels(scale)
  local found = {}
  for i, tick in ipairs(scale.ticks) do
    found[i] = tick.label
  end
  return table.concat(found, " ")
end

describe("ka.plot #once", function()
  it("puts each point level with the ticks of its values", function()
    local svg = plotted { { x = { 0, 4, 10 }, y = ka.array { 100, 300, 200 } } }
    local xs, ys = points(outlines(svg)[1])
    for i, x in ipairs { 0, 4, 10 } do
      assert.equal(xs[i], tonumber(svg:match('x="([%d.]+)"[^>]*"middle">' .. x .. "<")))
    end
    for i, y in ipairs { 100, 300, 200 } do
      assert.near(ys[i] + 4, tonumber(svg:match('y="([%d.]+)"[^>]*"end">' .. y .. "<")), 0.11)
    end
  end)

  it("spaces powers evenly on log axes", function()
    local powers = { 1, 100, 10000 }
    local xs, ys =
      points(outlines(plotted({ x = powers, y = powers }, { logx = true, logy = true }))[1])
    assert.near(xs[2], (xs[1] + xs[3]) / 2, 0.11)
    assert.near(ys[2], (ys[1] + ys[3]) / 2, 0.11)
  end)

  it("takes views and 64-bit integers, and numbers the points where x is left out", function()
    local column = ka.array({ { 1, 5 }, { 2, 7 }, { 3, 6 } }, "i64"):slice({}, 2)
    assert.equal(plotted { x = { 1, 2, 3 }, y = { 5, 7LL, 6 } }, (plotted { { y = column } }))
  end)

  it("leaves gaps at values that it cannot place", function()
    local y = { 1, 2, 0 / 0, 3, math.huge, 4, 5, -1, 6 }
    assert.equal("MLMhMLLL", (outlines(plotted { y = y })[1]:gsub("%A", "")))
    assert.equal("MLMhMLMh", (outlines(plotted({ y = y }, { logy = true }))[1]:gsub("%A", "")))
  end)

  it("keeps a long series small, and its one spike", function()
    local y = support.random(1).floats(200000, 0, 1)
    y[123456] = 10
    local svg = plotted { y = y }
    assert.is_true(#svg < 100000)
    local top = tonumber(svg:match 'y="([%d.]+)"[^>]*"end">10<') - 4
    assert.matches(("V%.1f"):format(top), outlines(svg)[1], 1, true)
  end)

  it("keeps titles and labels as text that an XML parser gives back", function()
    local label = '</text><b a="1">&amp; 100%s é'
    local options = { title = label, xlabel = "a\1\nb", ylabel = "\255\237\160\128" }
    local _, path = plotted({ { y = { 1, 2 }, label = label .. "!" } }, options)
    local reader = [[
import sys, xml.etree.ElementTree as tree
for text in tree.parse(sys.argv[1]).iterfind("{*}text"): print(text.text)]]
    local environment = { PYTHONIOENCODING = "utf-8" }
    local texts =
      support.shell({ support.python, "-c", reader, path }, { env = environment }).stdout
    local expected = ("\n%s\na  b\n\u{FFFD}\u{FFFD}\n%s!\n"):format(label, label)
    assert.equal(expected, texts:sub(-#expected))
  end)

  it("refuses what it cannot draw, and leaves the old file", function()
    local path = support.folder { ["old.svg"] = "old" } .. "/old.svg"
    local function refused(pattern, series, options)
      local _, problem = pcall(ka.plot, path, series, options)
      assert.matches("plot_spec.lua:%d+: plot: " .. pattern, problem)
      assert.equal("old", support.read(path))
    end
    refused("after the path comes a list of series", {})
    refused("series 1 must be a table", { 1, 2 })
    refused("series 2 has 1 values of x and 2 of y", { { y = { 1 } }, { x = { 1 }, y = { 1, 2 } } })
    refused("series 1: unknown option 'lable'; did you mean 'label'", { y = { 1 }, lable = "a" })
    refused("element 2 of y in series 1 is a string", { y = { 1, "2" } })
    refused("y in series 1 must have one dimension, not 2", { y = ka.zeros { 2, 2 } })
    refused("x in series 1 must be an array or a list", { x = 1, y = { 1 } })
    refused("there is no point to draw", { y = { 0, -1 } }, { logy = true })
    refused("width must be from 200 to 20000 pixels, not 5", { y = { 1 } }, { width = 5 })
    assert.error_matches(function()
      ka.plot(path .. "/within.svg", { y = { 1 } })
    end, "plot: .*within.svg")
  end)
end)

describe("an axis #once", function()
  it("has round ticks, with the digits that tell them apart", function()
    assert.equal("0 0.2 0.4 0.6 0.8 1.0", labels(axis.linear(0.03, 0.97, 5)))
    assert.equal("-50 0 50 100", labels(axis.linear(-12, 100, 4)))
    assert.equal("1.000e9 1.001e9 1.002e9", labels(axis.linear(1e9, 1.002e9, 2)))
    assert.equal("0.01 0.1 1 10 100", labels(axis.logarithmic(0.01, 100, 5)))
    assert.equal("1 2 5 10 20", labels(axis.logarithmic(1, 30, 7)))
    assert.equal("1e-20 1e-10 1e0 1e10", labels(axis.logarithmic(1e-20, 1e15, 3)))
  end)

  it("holds any finite range, with distinct labels", function()
    local random = support.random(2)
    for _ = 1, 3000 do
      local low = random.choice { 0, 1, -1, 1.7, -1.7 } * 10 ^ random.integer(-323, 308)
      local width = random.choice { 0, 10 ^ random.integer(-323, 308), math.abs(low) * 1e-12 }
      local high = math.min(low + width, 1.79e308)
      local make = low > 0 and random.choice { axis.linear, axis.logarithmic } or axis.linear
      local scale, case = make(low, high, random.float(1, 12)), ("%.17g %.17g"):format(low, high)
      assert.is_true(scale.fraction(low) >= -1e-2 and scale.fraction(high) <= 1 + 1e-2, case)
      assert.is_true(#scale.ticks <= 30, case)
      for i = 2, #scale.ticks do
        assert.not_equal(scale.ticks[i - 1].label, scale.ticks[i].label, case)
      end
    end
  end)
end)
