-- Line charts.

local check = require "kalua.internal.check"
local core = require "kalua.core"
---@class kalua
local ka = require "kalua.internal.namespace"

---One line of a chart. It has a gap at NaN, at an infinity, and where a log axis meets 0 or less.
---@class kalua.Series
---@field y kalua.Array|number[]
---@field x? kalua.Array|number[] Default: 1, 2, 3 and so on.
---@field label? string Its name in the legend.

---@class kalua.PlotOptions
---@field title? string
---@field xlabel? string
---@field ylabel? string
---@field logx? boolean Makes the x axis logarithmic.
---@field logy? boolean Makes the y axis logarithmic.
---@field width? integer In pixels, not counting the legend. Default: 640.
---@field height? integer In pixels. Default: 400.

local PLOT_OPTIONS = { "title", "xlabel", "ylabel", "logx", "logy", "width", "height" }
local SERIES_FIELDS = { "x", "y", "label" }
local LEAST_PIXELS, MOST_PIXELS = 200, 20000

---@param values any
---@param what string
---@return number[]
local function numbers_of(values, what)
  if core.is_array(values) then
    if values.ndim ~= 1 then
      check.fail("plot: %s must have one dimension, not %d", what, values.ndim)
    end
    values = values:table()
  elseif type(values) ~= "table" then
    check.fail("plot: %s must be an array or a list of numbers, not a %s", what, type(values))
  end
  local numbers = {}
  for i = 1, #values do
    numbers[i] = type(values[i]) ~= "string" and tonumber(values[i] or "")
      or check.fail("plot: element %d of %s is a %s, not a number", i, what, type(values[i]))
  end
  return numbers
end

---@param series any
---@param position integer
---@return kalua.Series series with lists for both x and y
local function checked_series(series, position)
  local name = ("series %d"):format(position)
  if type(series) ~= "table" or series.y == nil then
    check.fail("plot: %s must be a table such as {x = xs, y = ys}", name)
  end
  check.options("plot: " .. name, series, SERIES_FIELDS)
  local y, x = numbers_of(series.y, "y in " .. name), {}
  if series.x == nil then
    for i = 1, #y do
      x[i] = i
    end
  else
    x = numbers_of(series.x, "x in " .. name)
  end
  if #x ~= #y then check.fail("plot: %s has %d values of x and %d of y", name, #x, #y) end
  return { x = x, y = y, label = series.label }
end

---@param options table
---@param name string
local function check_pixels(options, name)
  local value = options[name] or LEAST_PIXELS
  if type(value) == "number" and value >= LEAST_PIXELS and value <= MOST_PIXELS then return end
  local format = "plot: %s must be from %d to %d pixels, not %s"
  check.fail(format, name, LEAST_PIXELS, MOST_PIXELS, tostring(value))
end

---Draws a line chart as an SVG file, with axes, ticks and a legend.
---@param path string
---@param series kalua.Series[]|kalua.Series One line, or a list of them.
---@param options? kalua.PlotOptions
function ka.plot(path, series, options)
  options = check.options("plot", options, PLOT_OPTIONS)
  check_pixels(options, "width")
  check_pixels(options, "height")
  if type(series) ~= "table" or #series == 0 and series.y == nil then
    check.fail "plot: after the path comes a list of series, such as {{x = xs, y = ys}}"
  end
  local lines = {}
  for i, one in ipairs(series.y and { series } or series) do
    lines[i] = checked_series(one, i)
  end
  core.write_file(path, require "kalua.internal.chart"(lines, options), "plot")
end
