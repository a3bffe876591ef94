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
---@field key? any where each row holds its cell, if not under the title
---@field right? boolean aligned to the right
---@field optional? boolean left out if all its cells are empty

---@param column kalua.Column
---@param rows table<any, string>[]
---@return string[]? lines title, rule and cells, all of one width
local function render_column(column, rows)
  local lines, used = { column.title, "---" }, not column.optional
  for i, row in ipairs(rows) do
    lines[i + 2] = row[column.key or column.title] or ""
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

---@param columns kalua.Column[]
---@param rows table<any, string>[]
---@return string
function report.table(columns, rows)
  local lines = {}
  for _, column in ipairs(columns) do
    for i, cell in ipairs(render_column(column, rows) or {}) do
      lines[i] = (lines[i] or "|") .. " " .. cell .. " |"
    end
  end
  return table.concat(lines, "\n")
end

return report
