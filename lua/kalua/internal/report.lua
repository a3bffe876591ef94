-- Measurements as text: figures in fitting units, and aligned Markdown tables.

local text = require "kalua.internal.text"

local report = {}

local TIME_UNITS = { { 1, "s" }, { 1e-3, "ms" }, { 1e-6, "µs" }, { 1e-9, "ns" } }

---How many decimals show three significant digits.
---@param value number
---@return integer
local function decimals_for(value)
  if value == 0 then return 0 end
  return math.max(0, 2 - math.floor(math.log10(math.abs(value) / 0.9995)))
end

---Three significant digits, and the spread to the same decimal place.
---@param value number
---@param spread? number
---@return string
function report.figure(value, spread)
  local format = "%." .. decimals_for(value) .. "f"
  return format:format(value) .. (spread and " ± " .. format:format(spread) or "")
end

---@param seconds number
---@param spread? number
---@return string
function report.duration(seconds, spread)
  local scale, name
  for _, unit in ipairs(TIME_UNITS) do
    scale, name = unit[1], unit[2]
    if seconds >= 0.9995 * scale then break end
  end
  return report.figure(seconds / scale, spread and spread / scale) .. " " .. name
end

---@param result kalua.Timing
---@return string
function report.timing(result)
  return report.duration(result.median, result.iqr)
end

---@param amount number
---@param seconds number
---@param unit "B"|"FLOP"
---@return string
function report.rate(amount, seconds, unit)
  if seconds <= 0 then return "" end
  return ("%s G%s/s"):format(report.figure(amount / seconds / 1e9), unit)
end

---@class (private) kalua.Column
---@field title string
---@field right? boolean aligned to the right
---@field optional? boolean left out if all its cells are empty
---@field cell fun(item: any): string?

---@param column kalua.Column
---@param items any[]
---@return string[]? lines title, rule and cells, all of one width
local function render_column(column, items)
  local lines, used = { column.title, "---" }, not column.optional
  for i, item in ipairs(items) do
    lines[i + 2] = column.cell(item) or ""
    used = used or lines[i + 2] ~= ""
  end
  if not used then return nil end
  local width = 0
  for i, line in ipairs(lines) do
    lines[i] = text.printable(line):gsub("|", "\\|")
    width = math.max(width, text.width(lines[i]))
  end
  for i, line in ipairs(lines) do
    local padding = (" "):rep(width - text.width(line))
    lines[i] = column.right and padding .. line or line .. padding
  end
  lines[2] = ("-"):rep(width - 1) .. (column.right and ":" or "-")
  return lines
end

---A row for each item.
---@param columns kalua.Column[]
---@param items any[]
---@return string
function report.table(columns, items)
  local lines = {}
  for _, column in ipairs(columns) do
    for i, cell in ipairs(render_column(column, items) or {}) do
      lines[i] = (lines[i] or "|") .. " " .. cell .. " |"
    end
  end
  return table.concat(lines, "\n")
end

return report
