-- A suite's command line, and the rows that its filters choose.

local options = {}

options.USAGE = [[
usage: SUITE [FILTER...] [OPTION...]

A filter is one or more whole parts of a row's name, such as `saxpy` or `f32/1024`; `*` stands for
any text. Rows that match any filter are run.

  --peers            time the suite's peers beside each row
  --compare OTHER    run beside another copy of the suite's script, and mark what changed;
                     for ./dev bench, OTHER is a git revision
  --with KALUA       the executable that runs that copy
  --label NAME       what to call it in the table
  --json FILE        write the results, with every sample
  --plot FOLDER      draw time against size, as SVG files
  --seconds S        time spent on each figure (default 0.08)
  --list             name the rows, and run nothing
]]

local SWITCHES = { peers = true, list = true, help = true }
local SETTINGS =
  { compare = true, with = true, label = true, json = true, plot = true, seconds = true }

---@class (private) kalua.SuiteOptions
---@field filters string[]
---@field seconds number
---@field peers? boolean
---@field list? boolean
---@field help? boolean
---@field compare? string
---@field with? string
---@field label? string
---@field json? string
---@field plot? string

---@param words string[]
---@return kalua.SuiteOptions
function options.parse(words)
  local parsed = { filters = {}, seconds = 0.08 } ---@type table<string, any>
  local i = 1
  while words[i] do
    local name, attached = (words[i] == "-h" and "--help" or words[i]):match "^%-%-?([^=]*)(.*)"
    if not name then
      table.insert(parsed.filters, words[i])
    elseif SWITCHES[name] and attached == "" then
      parsed[name] = true
    elseif SETTINGS[name] and attached ~= "" then
      parsed[name] = attached:sub(2)
    elseif SETTINGS[name] then
      i = i + 1
      parsed[name] = words[i] or error(("--%s needs a value"):format(name), 0)
    else
      error(("unknown option '%s'; --help lists the options"):format(words[i]), 0)
    end
    i = i + 1
  end
  parsed.seconds = tonumber(parsed.seconds) or -1
  if parsed.seconds > 0 and parsed.seconds < math.huge then return parsed end
  error("--seconds needs a positive number", 0)
end

---@param rows kalua.Row[]
---@param filters string[]
---@return kalua.Row[]
function options.choose(rows, filters)
  local matched, chosen = {}, {}
  for _, filter in ipairs(filters) do
    local pattern = "/" .. filter:gsub("/$", ""):gsub("[^%w*]", "%%%0"):gsub("%*+", ".*") .. "/"
    local found = false
    for _, row in ipairs(rows) do
      if ("/" .. row.name .. "/"):find(pattern) then
        matched[row], found = true, true
      end
    end
    if not found then error(("no row matches '%s'; --list names the rows"):format(filter), 0) end
  end
  for _, row in ipairs(rows) do
    if matched[row] or #filters == 0 then chosen[#chosen + 1] = row end
  end
  return chosen
end

return options
