-- A suite's results as Markdown: the device, the table, and notes on what is missing or failed.

local report = require "kalua.internal.report"

---@param result kalua.Result
---@param name string
---@return string?
local function time_cell(result, name)
  if result.problems[name] then return "failed" end
  return result.timings[name] and report.timing(result.timings[name])
end

---@param result kalua.Result
---@param name string
---@return number? times how much faster kalua is
local function speed_up(result, name)
  local ours, theirs = result.timings.kalua, result.timings[name]
  return ours and theirs and theirs.median / ours.median
end

---@param result kalua.Result
---@param name string
---@return string?
local function rival_cell(result, name)
  local times = speed_up(result, name)
  if not times then return time_cell(result, name) end
  return ("%s (%s×)"):format(time_cell(result, name), report.figure(times))
end

---@param result kalua.Result
---@return string?
local function rate_cell(result)
  local row, timing = result.row, result.timings.kalua
  local amount = row.flops or row.bytes
  return timing and amount and report.rate(amount, timing.median, row.flops and "FLOP" or "B")
end

---@param result kalua.Result
---@return string?
local function change_cell(result)
  local change = result.change
  if not change then return nil end
  local mark = change.ratio > 1 and " **faster**" or " **slower**"
  return report.figure(change.ratio, change.error) .. (change.significant and mark or "")
end

---@param result kalua.Result
---@return string
local function targets_cell(result)
  local verdicts = {}
  for name, target in pairs(result.row.targets or {}) do
    local times = speed_up(result, name)
    if times then
      local verdict = times >= target and "met" or "**missed**"
      table.insert(verdicts, ("%s %.3g× %s"):format(name, target, verdict))
    end
  end
  table.sort(verdicts)
  return table.concat(verdicts, ", ")
end

---@param run kalua.SuiteRun
---@return kalua.Column[]
local function columns_of(run)
  local columns = { { title = "benchmark" } }
  if run.baseline then
    columns[2] = { title = run.baseline, key = "baseline", right = true }
    columns[3] = { title = "this tree", key = "kalua", right = true }
    columns[4] = { title = run.baseline .. " / this tree", key = "change" }
  else
    columns[2] = { title = "kalua", right = true }
    columns[3] = { title = "rate", right = true, optional = true }
  end
  for i, name in ipairs(run.rivals) do
    table.insert(columns, { title = name, key = i, right = true, optional = true })
  end
  table.insert(columns, { title = "targets", optional = true })
  return columns
end

---@param run kalua.SuiteRun
---@return string
local function table_of(run)
  local rows = {}
  for i, result in ipairs(run.results) do
    rows[i] = {
      benchmark = result.row.name,
      kalua = time_cell(result, "kalua"),
      baseline = time_cell(result, "baseline"),
      change = change_cell(result),
      rate = rate_cell(result),
      targets = targets_cell(result),
    }
    for j, name in ipairs(run.rivals) do
      rows[i][j] = rival_cell(result, name)
    end
  end
  return report.table(columns_of(run), rows)
end

---@param run kalua.SuiteRun
---@return string[]
local function notes_on(run)
  local notes = {}
  for _, peer in ipairs(run.peers) do
    local format = peer.problem and "- %s is missing: %s" or "- %s: %s"
    table.insert(notes, format:format(peer.name, peer.problem or peer.description))
  end
  for _, result in ipairs(run.results) do
    for name, problem in pairs(result.problems) do
      table.insert(notes, ("- %s failed on %s: %s"):format(name, result.row.name, problem))
    end
  end
  return notes
end

---@param run kalua.SuiteRun
---@return string
return function(run)
  local device = run.device
  local heading = ("**%s**, %d compute units; %s, driver %s."):format(
    device.name,
    device.compute_units,
    device.platform,
    device.driver
  )
  local legend = "Median ± interquartile range; (N×) is how many times faster kalua is."
  if run.baseline then legend = "Median ± interquartile range; above 1, this tree is faster." end
  local parts = { heading .. "\n" .. legend, table_of(run) }
  local notes = notes_on(run)
  if #notes > 0 then table.insert(parts, table.concat(notes, "\n")) end
  return table.concat(parts, "\n\n")
end
