-- Draws ka.plot's line chart as SVG.

local axis = require "kalua.internal.axis"
local check = require "kalua.internal.check"
local text = require "kalua.internal.text"

-- Okabe and Ito's colours, which stay apart for colour-blind readers; then again, dashed.
local COLOURS = { "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000" }
local DASHES = { "none", "6 3", "2 3" }

local LETTER_WIDTH, LINE_HEIGHT, PADDING = 7.6, 20, 14
local X_TICK_SPACING, Y_TICK_SPACING = 80, 45
local MOST_MARKERS = 40

---@param value number
---@param logarithmic boolean?
---@return boolean
local function drawable(value, logarithmic)
  return value < math.huge and value > (logarithmic and 0 or -math.huge)
end

---@param lines kalua.Series[]
---@param options kalua.PlotOptions
---@return number left, number right, number bottom, number top of the points that can be drawn
local function bounds_of(lines, options)
  local left, right, bottom, top = math.huge, -math.huge, math.huge, -math.huge
  for _, line in ipairs(lines) do
    for i = 1, #line.y do
      local x, y = line.x[i], line.y[i]
      if drawable(x, options.logx) and drawable(y, options.logy) then
        left, right = math.min(left, x), math.max(right, x)
        bottom, top = math.min(bottom, y), math.max(top, y)
      end
    end
  end
  if left > right then
    check.fail "plot: there is no point to draw: values must be finite, and above 0 on a log axis"
  end
  return left, right, bottom, top
end

---@param items table[] each may have a label
---@return number pixels
local function widest_label(items)
  local widest = 0
  for _, item in ipairs(items) do
    widest = math.max(widest, text.width(text.printable(item.label or "")))
  end
  return widest * LETTER_WIDTH
end

---@class (private) kalua.Frame the rectangle within the axes, in pixels
---@field left number
---@field right number
---@field top number
---@field bottom number
---@field x kalua.Axis
---@field y kalua.Axis

---@param lines kalua.Series[]
---@param options kalua.PlotOptions
---@param width number
---@param height number
---@return kalua.Frame
local function frame_of(lines, options, width, height)
  local least_x, most_x, least_y, most_y = bounds_of(lines, options)
  local top = PADDING + (options.title and LINE_HEIGHT + 6 or 0)
  local bottom = height - PADDING - LINE_HEIGHT * (options.xlabel and 2 or 1)
  local y_axis = options.logy and axis.logarithmic or axis.linear
  local y = y_axis(least_y, most_y, (bottom - top) / Y_TICK_SPACING)
  local left = PADDING + (options.ylabel and LINE_HEIGHT or 0) + widest_label(y.ticks) + 8

  local x_axis = options.logx and axis.logarithmic or axis.linear
  local room = math.max(width - left, X_TICK_SPACING)
  local label_width = widest_label(x_axis(least_x, most_x, room / X_TICK_SPACING).ticks)
  local x = x_axis(least_x, most_x, math.max(1, room / math.max(X_TICK_SPACING, 1.5 * label_width)))
  local right = left + room - math.max(PADDING, label_width / 2 + 4)
  return { left = left, right = right, top = top, bottom = bottom, x = x, y = y }
end

---@param frame kalua.Frame
---@param x number
---@return number
local function pixel_x(frame, x)
  return frame.left + frame.x.fraction(x) * (frame.right - frame.left)
end

---@param frame kalua.Frame
---@param y number
---@return number
local function pixel_y(frame, y)
  return frame.bottom - frame.y.fraction(y) * (frame.bottom - frame.top)
end

---@param x number
---@param y number
---@param content any
---@param attributes? string
---@return string
local function caption(x, y, content, attributes)
  local format = '<text x="%.1f" y="%.1f" %s>%s</text>'
  return format:format(x, y, attributes or 'text-anchor="middle"', text.xml(content))
end

---@param svg string[]
---@param frame kalua.Frame
local function draw_axes(svg, frame)
  local grid = {}
  for _, tick in ipairs(frame.x.ticks) do
    local x = pixel_x(frame, tick.value)
    table.insert(grid, ("M%.1f %.1fV%.1f"):format(x, frame.top, frame.bottom + 4))
    table.insert(svg, caption(x, frame.bottom + LINE_HEIGHT, tick.label))
  end
  for _, tick in ipairs(frame.y.ticks) do
    local y = pixel_y(frame, tick.value)
    table.insert(grid, ("M%.1f %.1fH%.1f"):format(frame.left - 4, y, frame.right))
    table.insert(svg, caption(frame.left - 8, y + 4, tick.label, 'text-anchor="end"'))
  end
  table.insert(svg, ('<path d="%s" stroke="#e2e2e2"/>'):format(table.concat(grid)))
  local corner = '<path d="M%.1f %.1fV%.1fH%.1f" fill="none" stroke="#555"/>'
  table.insert(svg, corner:format(frame.left, frame.top, frame.bottom, frame.right))
end

---@param svg string[]
---@param frame kalua.Frame
---@param options kalua.PlotOptions
local function draw_titles(svg, frame, options)
  local centre, middle = (frame.left + frame.right) / 2, (frame.top + frame.bottom) / 2
  if options.title then
    local heading = 'text-anchor="middle" font-size="15" font-weight="bold"'
    table.insert(svg, caption(centre, PADDING + 12, options.title, heading))
  end
  if options.xlabel then
    table.insert(svg, caption(centre, frame.bottom + 2 * LINE_HEIGHT, options.xlabel))
  end
  if options.ylabel then
    local upright = 'text-anchor="middle" transform="rotate(-90)"'
    table.insert(svg, caption(-middle, PADDING + 8, options.ylabel, upright))
  end
end

---Adds the points from `first` on, up to the next gap. Those that share a column of pixels are
---drawn as their first, extremes and last, which looks the same and bounds the file's size.
---@return integer after the position of the gap
local function trace_run(path, frame, line, first, options)
  local function drawn(i)
    return line.y[i] and drawable(line.x[i], options.logx) and drawable(line.y[i], options.logy)
  end
  local i, pen = first, "M"
  while drawn(i) do
    local x, y = pixel_x(frame, line.x[i]), pixel_y(frame, line.y[i])
    local column, low, high, start = math.floor(2 * x), y, y, i
    table.insert(path, ("%s%.1f %.1f"):format(pen, x, y))
    i, pen = i + 1, "L"
    while drawn(i) and math.floor(2 * pixel_x(frame, line.x[i])) == column do
      y = pixel_y(frame, line.y[i])
      low, high, i = math.min(low, y), math.max(high, y), i + 1
    end
    if i > start + 1 then table.insert(path, ("V%.1fV%.1fV%.1f"):format(low, high, y)) end
  end
  if i == first + 1 then table.insert(path, "h0") end -- a lone point is a dot
  return i
end

---@param position integer
---@return string attributes
local function stroke_of(position)
  return ('fill="none" stroke="%s" stroke-width="2" stroke-dasharray="%s"'):format(
    COLOURS[(position - 1) % #COLOURS + 1],
    DASHES[math.floor((position - 1) / #COLOURS) % #DASHES + 1]
  )
end

---@param svg string[]
---@param frame kalua.Frame
---@param line kalua.Series
---@param position integer
---@param options kalua.PlotOptions
local function draw_line(svg, frame, line, position, options)
  local path, i = {}, 1
  while i <= #line.y do
    i = trace_run(path, frame, line, i, options) + 1
  end
  local outline = table.concat(path)
  table.insert(svg, ('<path d="%s" %s/>'):format(outline, stroke_of(position)))
  if #line.y > MOST_MARKERS then return end
  for x, y in outline:gmatch "[ML](%S+) ([%d.]+)" do
    local colour = COLOURS[(position - 1) % #COLOURS + 1]
    table.insert(svg, ('<circle cx="%s" cy="%s" r="3" fill="%s"/>'):format(x, y, colour))
  end
end

---@param svg string[]
---@param lines kalua.Series[]
---@param left number
---@param top number
---@return number right, number bottom
local function draw_legend(svg, lines, left, top)
  local y = top
  for position, line in ipairs(lines) do
    if line.label then
      table.insert(svg, ('<path d="M%.1f %.1fh22" %s/>'):format(left, y + 8, stroke_of(position)))
      table.insert(svg, caption(left + 30, y + 12, line.label, 'text-anchor="start"'))
      y = y + LINE_HEIGHT
    end
  end
  return y > top and left + 30 + widest_label(lines) + PADDING or left, y
end

local DOCUMENT = [[
<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d"
 font-family="sans-serif" font-size="12" fill="#222" stroke-linejoin="round" stroke-linecap="round">
<rect width="100%%" height="100%%" fill="#fff"/>
%s
</svg>
]]

---@param lines kalua.Series[] with lists of numbers for x and y
---@param options kalua.PlotOptions
---@return string
return function(lines, options)
  local width, height = options.width or 640, options.height or 400
  local frame, svg = frame_of(lines, options, width, height), {}
  draw_axes(svg, frame)
  draw_titles(svg, frame, options)
  for position, line in ipairs(lines) do
    draw_line(svg, frame, line, position, options)
  end
  local right, bottom = draw_legend(svg, lines, math.max(width, frame.right + PADDING), frame.top)
  height = math.max(height, bottom)
  return DOCUMENT:format(right, height, right, height, table.concat(svg, "\n"))
end
