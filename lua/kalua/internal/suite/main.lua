-- Running a suite from its command line: starts the workers, has the rows timed, and reports.

local Worker = require "kalua.internal.suite.worker"
local export = require "kalua.internal.suite.export"
local ka = require "kalua"
local markdown = require "kalua.internal.suite.markdown"
local options = require "kalua.internal.suite.options"
local schedule = require "kalua.internal.suite.schedule"

---@class (private) kalua.SuiteRun
---@field device {name: string, type: string, platform: string, driver: string, compute_units: integer}
---@field baseline? string what the other revision is called
---@field rivals string[] the contenders besides kalua and the baseline
---@field peers {name: string, description: string?, problem: string?}[]
---@field results kalua.Result[]

---@return table
local function describe_device()
  local description = {}
  for _, field in ipairs { "name", "type", "platform", "driver", "compute_units" } do
    description[field] = ka.device()[field]
  end
  return description
end

---Starts a worker with this process's interpreter options, such as --device.
---@param arguments table the script's `arg`
---@param script string
---@param executable? string
---@return kalua.Worker
local function serving(arguments, script, executable)
  local command, i = { script, "--serve" }, -1
  while arguments[i] do
    table.insert(command, 1, arguments[i])
    i = i - 1
  end
  command[1] = executable or command[1]
  local worker = Worker.new(command)
  if not worker:start() then error(("cannot run %s: %s"):format(script, worker.problem), 0) end
  return worker
end

---Starts the peers, telling them the device. Those that come up join the contenders.
---@param run kalua.SuiteRun
---@param peers kalua.Peer[]
---@param contenders kalua.Contender[]
local function start_peers(run, peers, contenders)
  local command = { "env" }
  for _, field in ipairs { "name", "type", "platform" } do
    table.insert(command, ("KALUA_BENCH_%s=%s"):format(field:upper(), run.device[field]))
  end
  for i, peer in ipairs(peers) do
    local words = table.move(peer.command, 1, #peer.command, #command + 1, { unpack(command) })
    local worker = Worker.new(words)
    if worker:start() then
      table.insert(contenders, { name = peer.name, worker = worker })
      table.insert(run.rivals, peer.name)
    end
    run.peers[i] = { name = peer.name, description = worker.description, problem = worker.problem }
  end
end

---@param rows kalua.Row[]
---@param peers kalua.Peer[]
---@param asked kalua.SuiteOptions
---@param arguments table
---@return kalua.SuiteRun
local function measure(rows, peers, asked, arguments)
  local run = { device = describe_device(), rivals = {}, peers = {}, results = {} }
  local own = serving(arguments, arguments[0])
  local contenders = { { name = "kalua", worker = own, repeated = true } }
  if asked.peers then start_peers(run, peers, contenders) end
  if asked.compare then
    local other = serving(arguments, asked.compare, asked.with)
    table.insert(contenders, 2, { name = "baseline", worker = other, repeated = true })
    run.baseline = asked.label or "baseline"
  else
    table.insert(contenders, { name = "reference", worker = own, part = "reference" })
    table.insert(run.rivals, "reference")
  end
  run.results = schedule(rows, contenders, asked.seconds, asked.compare ~= nil)
  return run
end

---@param all_rows kalua.Row[]
---@param peers kalua.Peer[]
---@param arguments table
---@return boolean passed
local function main(all_rows, peers, arguments)
  local asked = options.parse(arguments)
  if asked.help then return io.write(options.USAGE) ~= nil end
  local rows = options.choose(all_rows, asked.filters)
  if asked.list then
    for _, row in ipairs(rows) do
      print(row.name)
    end
    return true
  end

  local run = measure(rows, peers, asked, arguments)
  print(markdown(run))
  if asked.json then export.json(run, asked.json) end
  if asked.plot then export.plots(run, asked.plot) end
  for _, result in ipairs(run.results) do
    if not result.timings.kalua or result.problems.reference then return false end
  end
  return true
end

---@param rows kalua.Row[]
---@param peers kalua.Peer[]
---@param arguments table the script's `arg`
---@return integer status
return function(rows, peers, arguments)
  local finished, outcome = pcall(main, rows, peers, arguments)
  if finished then return outcome and 0 or 1 end
  io.stderr:write(("%s: %s\n"):format(arguments[0], outcome))
  return 2
end
