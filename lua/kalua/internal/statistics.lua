-- Order statistics of timings, which outliers move far less than they move a mean.

local statistics = {}

---@param sorted number[]
---@param fraction number
---@return number
local function quantile(sorted, fraction)
  local position = 1 + fraction * (#sorted - 1)
  local below, above = sorted[math.floor(position)], sorted[math.ceil(position)]
  return below + (above - below) * (position % 1)
end

---@param samples number[] at least one
---@return kalua.Timing
function statistics.summarise(samples)
  local sorted = table.move(samples, 1, #samples, 1, {})
  table.sort(sorted)
  return {
    median = quantile(sorted, 0.5),
    iqr = quantile(sorted, 0.75) - quantile(sorted, 0.25),
    min = sorted[1],
    samples = samples,
  }
end

---@class (private) kalua.Ratio
---@field ratio number
---@field error number about two standard errors
---@field significant boolean

local LEAST_CHANGE = math.log(1.07)
local LEAST_AGREEMENT = 0.85
-- The standard error of the median of n normal samples is this, times their IQR, over sqrt(n).
local MEDIAN_ERROR = 1.253 / 1.349

---Combines independent measurements of one ratio. It is significant if it is further from 1 than
---its error and than any two processes tend to differ, and nearly all of them lean the same way.
---@param ratios number[]
---@return kalua.Ratio
function statistics.combine_ratios(ratios)
  local logs = {}
  for i, ratio in ipairs(ratios) do
    logs[i] = math.log(ratio)
  end
  local summary = statistics.summarise(logs)
  local change, error = summary.median, 2 * MEDIAN_ERROR * summary.iqr / math.sqrt(#logs)
  local agreeing = 0
  for _, log in ipairs(logs) do
    if log * change > 0 then agreeing = agreeing + 1 end
  end
  return {
    ratio = math.exp(change),
    error = math.exp(change) * error,
    significant = math.abs(change) > math.max(error, LEAST_CHANGE)
      and agreeing >= LEAST_AGREEMENT * #logs,
  }
end

return statistics
