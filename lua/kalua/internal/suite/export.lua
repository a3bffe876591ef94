-- A suite's results as files: JSON, and plots of time against size.

local core = require "kalua.core"
local ka = require "kalua"
local text = require "kalua.internal.text"

local export = {}

---@param run kalua.SuiteRun
---@param path string
function export.json(run, path)
  local rows = {}
  for i, result in ipairs(run.results) do
    rows[i] = {
      name = result.row.name,
      bytes = result.row.bytes,
      flops = result.row.flops,
      targets = next(result.row.targets or {}) and result.row.targets,
      timings = next(result.timings) and result.timings,
      problems = next(result.problems) and result.problems,
      change = result.change,
    }
  end
  local document = { device = run.device, baseline = run.baseline, peers = run.peers, rows = rows }
  core.write_file(path, text.json(document) .. "\n", "--json")
end

---@param results kalua.Result[]
---@return table<string, {size: number, timings: table}[]> families by name without the size
local function families_of(results)
  local families = {}
  for _, result in ipairs(results) do
    local family, size = result.row.name:match "^(.+)/([1-9]%d*)$"
    if family and result.timings.kalua then
      families[family] = families[family] or {}
      table.insert(families[family], { size = tonumber(size), timings = result.timings })
    end
  end
  return families
end

---@param run kalua.SuiteRun
---@param points {size: number, timings: table}[]
---@return kalua.Series[]
local function series_of(run, points)
  table.sort(points, function(a, b)
    return a.size < b.size
  end)
  local list = {}
  for _, name in ipairs { "kalua", "baseline", unpack(run.rivals) } do
    local series = { x = {}, y = {}, label = name == "baseline" and run.baseline or name }
    for _, point in ipairs(points) do
      if point.timings[name] then
        table.insert(series.x, point.size)
        table.insert(series.y, point.timings[name].median * 1e6)
      end
    end
    if #series.x > 0 then table.insert(list, series) end
  end
  return list
end

---One file for each set of rows that differ only in a final size.
---@param run kalua.SuiteRun
---@param folder string
function export.plots(run, folder)
  core.make_folders(folder)
  for family, points in pairs(families_of(run.results)) do
    ka.plot(("%s/%s.svg"):format(folder, family:gsub("[^%w_]+", "-")), series_of(run, points), {
      title = family,
      xlabel = "size",
      ylabel = "time (µs)",
      logx = true,
      logy = true,
    })
  end
end

return export
