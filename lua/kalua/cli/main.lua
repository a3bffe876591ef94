-- What the command does with its line. This runs as a coroutine under host/cli/main.c.

local chunk = require "kalua.cli.chunk"
local core = require "kalua.core"
local host = require "kalua.cli.host"
local options = require "kalua.cli.options"
local terminal = require "kalua.cli.terminal"

local call, report = host.call, host.report

---@param loaded? function
---@param problem? string why nothing was loaded
---@param arguments? string[]
---@return boolean succeeded
local function run(loaded, problem, arguments)
  if not loaded then return report(false, problem) end
  return report(call(loaded, unpack(arguments or {})))
end

---@param text string
---@return string ...
local function comma_separated(text)
  local words = {}
  for word in text:gmatch("[^,]+") do
    words[#words + 1] = word
  end
  return unpack(words)
end

---@type table<string, fun(value: string): boolean>
local ACTIONS = {
  ["-e"] = function(code)
    return run(chunk.from_string(code, "=(command line)"))
  end,
  ["-l"] = function(name)
    return report(call(require, name))
  end,
  ["-j"] = function(setting)
    local name, arguments = setting:match("^([^=]*)=?(.*)$")
    local found, module = pcall(require, "jit." .. name)
    local start = jit[name] or found and module.start
    if type(start) ~= "function" then return report(false, "unknown JIT command " .. name) end
    return report(call(start, comma_separated(arguments)))
  end,
  ["-O"] = function(settings)
    return report(call(require("jit.opt").start, comma_separated(settings)))
  end,
}

---@return boolean succeeded
local function run_lua_init()
  local init = os.getenv("LUA_INIT")
  if not init then return true end
  if init:sub(1, 1) == "@" then return run(chunk.from_file(init:sub(2))) end
  return run(chunk.from_string(init, "=LUA_INIT"))
end

---@param path string
---@param arguments string[]
---@return boolean succeeded
local function run_script(path, arguments)
  local folder = path ~= "-" and (terminal.real_path(path) or ""):match("^(.*)/")
  if folder then
    package.path = ("%s/?.lua;%s/?/init.lua;%s"):format(folder, folder, package.path)
    package.cpath = ("%s/?.so;%s"):format(folder, package.cpath)
  end
  local loaded, problem = chunk.from_file(path)
  return run(loaded, problem, arguments)
end

---@return boolean succeeded
local function run_specs()
  local found, runner = pcall(require, "busted.runner")
  if not found then
    local advice = "--spec needs busted: install lua-busted, or run `luarocks install busted`\n"
    return report(false, advice .. runner:match("[^\n]*"))
  end
  -- Loaded before busted, kalua and its compiled kernels last from one spec file to the next.
  require "kalua"
  -- Or a `lua = "luajit"` in the project's .busted would start that program in kalua's place.
  table.insert(arg, 1, "--ignore-lua")
  return run(function()
    runner({ standalone = false })
  end)
end

---Whether the line gives nothing to do, so that standard input is the program.
---@param command kalua.Command
---@return boolean
local function reads_input(command)
  for _, action in ipairs(command.actions) do
    if action.option == "-e" then return false end
  end
  return not (command.script or command.spec or command.version or command.devices)
end

---@param command kalua.Command
---@return boolean succeeded
local function run_program(command)
  if not run_lua_init() then return false end
  for _, action in ipairs(command.actions) do
    if not ACTIONS[action.option](action.value) then return false end
  end
  if command.spec and not run_specs() then return false end
  if command.script and not run_script(command.script, command.arg) then return false end
  if not report(terminal.finish_work()) then return false end
  if not (command.interactive or reads_input(command)) then return true end
  return require("kalua.cli.repl").run() or command.interactive == true
end

---Calls a function of the library, whose failure needs no traceback.
---@param fn function
---@param ... any
---@return boolean succeeded
local function attempt(fn, ...)
  return report(pcall(fn, ...))
end

---Where there are several ranks, each names its own report and trace.
---@param command kalua.Command
---@param profile kalua.Profile
local function publish(command, profile)
  local mpi, heading, path = package.loaded["kalua.mpi"], "", command.trace
  if type(mpi) == "table" and mpi.size > 1 then
    heading = ("Rank %d. "):format(mpi.rank)
    path = path and path:gsub("%.json$", "") .. (".%d.json"):format(mpi.rank)
  end
  io.stdout:flush()
  if command.profile then io.stderr:write(heading .. tostring(profile) .. "\n") end
  if path then profile:trace(path) end
end

---Starts the profiler.
---@param command kalua.Command
---@return fun(): boolean finish reports, and says whether it could; `os.exit` calls it too
local function start_profile(command)
  local profiler, exit = require "kalua.internal.profiler", os.exit
  local function finish()
    rawset(os, "exit", exit)
    return attempt(function()
      publish(command, profiler.stop())
    end)
  end
  rawset(os, "exit", function(status, ...)
    exit(finish() and (status or status == nil), ...)
  end)
  profiler.start()
  return finish
end

---@param command kalua.Command
---@return boolean succeeded
local function obey(command)
  if command.version then print(("kalua %s (%s)"):format(core.version, jit.version)) end
  if command.device and not attempt(require("kalua").use, command.device) then return false end
  if command.devices and not attempt(require "kalua.cli.devices") then return false end
  local finish_profile = (command.profile or command.trace) and start_profile(command)
  local succeeded = run_program(command)
  return (not finish_profile or finish_profile()) and succeeded
end

---@param words string[] the command's own name is at 0
---@return integer status
local function plan(words)
  local command, problem = options.parse(words)
  if not command then
    io.stderr:write("kalua: ", problem, "\n\n", options.USAGE)
    return 1
  end
  if command.help then
    io.stdout:write(options.USAGE)
    return 0
  end
  rawset(_G, "arg", command.arg)
  return obey(command) and 0 or 1
end

return { plan = coroutine.wrap(plan), describe_error = chunk.describe_error }
