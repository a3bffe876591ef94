-- A chart's axes: a range that holds the data, round ticks on it, and their labels.

local axis = {}

---@class (private) kalua.Axis
---@field fraction fun(value: number): number from 0 at the axis's start to 1 at its end
---@field ticks {value: number, label: string}[]

local LARGEST = 1.7976931348623157e308
-- Ranges narrower than this, absolutely or beside their values, are drawn as constant.
local LEAST_RANGE, LEAST_RELATIVE_RANGE = 1e-300, 1e-13

---1, 2 or 5 times a power of ten.
---@param least number
---@return number
local function round_step(least)
  local power = 10 ^ math.floor(math.log10(least))
  for _, multiple in ipairs { 1, 2, 5 } do
    if multiple * power >= least then return multiple * power end
  end
  return 10 * power
end

---With just the digits that tell ticks `step` apart.
---@param value number
---@param step number
---@param largest number the greatest magnitude on the axis, which decides the notation
---@return string
local function label(value, step, largest)
  if value == 0 then return "0" end
  local place = math.floor(math.log10(step) + 1e-9)
  if largest >= 1e-4 and largest < 1e7 then
    return ("%%.%df"):format(math.max(0, -place)):format(value)
  end
  local digits = math.max(0, math.floor(math.log10(math.abs(value)) + 1e-9) - place)
  return (("%%.%de"):format(digits):format(value):gsub("e%+?(%-?)0*(%d)", "e%1%2"))
end

---@param low number
---@param high number
---@param count number about how many ticks there is room for
---@return table[] ticks from `low` or below to `high` or above
local function even_ticks(low, high, count)
  local largest = math.max(math.abs(low), math.abs(high))
  local step, ticks = round_step(high / count - low / count), {}
  for i = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) do
    local value = math.max(-LARGEST, math.min(i * step, LARGEST))
    ticks[#ticks + 1] = { value = value, label = label(value, step, largest) }
  end
  return ticks
end

---@param low number
---@param high number
---@return boolean
local function constant(low, high)
  return high - low <= math.max(LEAST_RANGE, LEAST_RELATIVE_RANGE * math.abs(high))
end

---@param low number
---@param high number
---@param count number
---@return kalua.Axis
function axis.linear(low, high, count)
  if constant(low, high) then
    local margin = math.abs(high) > LEAST_RANGE and math.abs(high) / 10 or 1
    low, high = math.max(low - margin, -LARGEST), math.min(high + margin, LARGEST)
  end
  local ticks = even_ticks(low, high, count)
  -- Halved, so that no difference overflows.
  local first, last = ticks[1].value / 2, ticks[#ticks].value / 2
  local function fraction(value)
    return (value / 2 - first) / (last - first)
  end
  return { fraction = fraction, ticks = ticks }
end

---@param first number the axis's start, as a power of ten
---@param last number
---@param count number
---@return table[] ticks
local function decade_ticks(first, last, count)
  local multiples = 3 * (last - first) <= count + 2 and { 1, 2, 5 } or { 1 }
  local stride, ticks = math.max(1, round_step((last - first) / (count + 2))), {}
  for exponent = math.floor(first / stride) * stride, last, stride do
    for _, multiple in ipairs(multiples) do
      local power = 10 ^ exponent
      local value = multiple * power
      local shown = label(value, power, first >= -4 and last <= 6 and 1 or math.huge)
      ticks[#ticks + 1] = value > 0 and { value = value, label = shown } or nil
    end
  end
  return ticks
end

---@param low number above 0
---@param high number
---@param count number
---@return kalua.Axis
function axis.logarithmic(low, high, count)
  local first, last = math.log10(low), math.log10(high)
  local margin = constant(first, last) and 0.5 or (last - first) * 0.04
  first, last = first - margin, math.min(last + margin, math.log10(LARGEST))
  local function fraction(value)
    return (math.log10(value) - first) / (last - first)
  end
  local narrow = last - first < 0.9 and first > math.log10(LEAST_RANGE)
  local candidates = narrow and even_ticks(10 ^ first, math.min(10 ^ last, LARGEST), count)
  local ticks = {}
  for _, tick in ipairs(candidates or decade_ticks(first, last, count)) do
    local at = fraction(tick.value)
    ticks[#ticks + 1] = at >= 0 and at <= 1 and tick or nil
  end
  return { fraction = fraction, ticks = ticks }
end

return axis
