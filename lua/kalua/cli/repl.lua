-- The prompt. On a terminal it edits lines and survives Ctrl-C; in a pipe it prints only results.

local core = require "kalua.core"
local entry = require "kalua.cli.entry"
local host = require "kalua.cli.host"
local ka = require "kalua"
local show = require "kalua.cli.show"
local terminal = require "kalua.cli.terminal"

local repl = {}

local STDIN, STDOUT = 0, 1
local BANNER = "kalua %s on %s. The library is `ka`; help() lists it. Ctrl-D leaves.\n"

---Gives a line, false if the entry was called off, or nil at the end of the input.
---@alias (private) kalua.LineReader fun(continued: boolean): string|false|nil

---@return integer
local function width()
  return core.terminal_width(STDOUT) or 80
end

---@type kalua.LineReader
local function read_plain()
  return io.stdin:read("*l")
end

---@param line string
---@return string insertion
---@return string? listing
local function complete(line)
  return require("kalua.cli.complete")(line, entry.scope(), width())
end

---@type kalua.LineReader
local function read_edited(continued)
  local line = terminal.read_line(continued and ">> " or "> ", complete)
  if not line then
    io.stdout:write("\n")
    return line
  end
  line = line:gsub("\n$", "")
  require("kalua.cli.history").add(line)
  return line
end

---@param read kalua.LineReader
---@return function|false|nil run false for a syntax error, nil at the end of the input
---@return string? problem
local function read_entry(read)
  ---@type string, function?, string?, boolean?
  local text, run, problem, unfinished = "", nil, nil, true
  while unfinished do
    local line = read(text ~= "")
    if line == nil and problem then return false, problem end
    if line == nil then return nil end
    if line then
      text = text .. line:gsub("^\xEF\xBB\xBF", ""):gsub("^#!.*", ""):gsub("\r$", "") .. "\n"
      run, problem, unfinished = entry.compile(text)
    else
      text, problem = "", nil
    end
  end
  return run or false, problem
end

---@param ... any
local function print_values(...)
  if select("#", ...) == 0 then return end
  if rawequal(..., ka.help) then return ka.help() end
  rawset(_G, "_", (...))
  local texts = { ... }
  for i = 1, select("#", ...) do
    texts[i] = show(texts[i], width())
  end
  local tall = table.concat(texts):find("\n")
  io.stdout:write(table.concat(texts, tall and "\n" or "\t"), "\n")
end

---@param succeeded boolean
---@param ... any the values, or the problem
---@return boolean succeeded
---@return string? problem
local function print_outcome(succeeded, ...)
  if not succeeded then return false, (...) end
  return host.call(print_values, ...)
end

---@param run function
---@return boolean succeeded
---@return string? problem without a traceback that only shows the entry itself
local function evaluate(run)
  local succeeded, problem = print_outcome(host.call(run))
  if succeeded or not problem then return succeeded end
  local message, frames = problem:match("^(.*)\nstack traceback:(.*)$")
  if not message then return false, problem end
  local deep = frames:gsub("\n\t%[%a[^\n]*", ""):find("\n.*\n")
  return false, deep and not message:match("interrupted$") and problem or message
end

---@param run function
---@return boolean succeeded
---@return string? problem
local function evaluate_interruptibly(run)
  terminal.allow_interrupts(true)
  local succeeded, problem = evaluate(run)
  terminal.allow_interrupts(false)
  return succeeded, problem
end

---@param read kalua.LineReader
---@param perform fun(run: function): boolean, string?
---@return boolean succeeded whether every entry did
local function loop(read, perform)
  local all_succeeded = true
  while true do
    local run, problem = read_entry(read)
    if run == nil then return all_succeeded end
    if run then
      run, problem = perform(run)
    end
    all_succeeded = host.report(run, problem) and all_succeeded
    io.stdout:flush()
  end
end

---@return boolean succeeded false if an entry from a pipe failed
function repl.run()
  rawset(_G, "ka", rawget(_G, "ka") or ka)
  rawset(_G, "help", rawget(_G, "help") or ka.help)
  if not core.terminal_width(STDIN) then
    return loop(read_plain, evaluate) and host.report(terminal.finish_work())
  end
  if not host.report(terminal.open_editor()) then return false end
  require("kalua.cli.history").load()
  terminal.catch_interrupts(true)
  io.stdout:write(BANNER:format(core.version, jit.version))
  loop(read_edited, evaluate_interruptibly)
  terminal.catch_interrupts(false)
  return true
end

return repl
