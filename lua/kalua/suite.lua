-- Benchmark suites: checked rows, timed beside peers or another revision, and printed as Markdown.

local check = require "kalua.internal.check"
local compare = require "kalua.internal.compare"
require "kalua"

---A benchmark suite. Add rows with `suite.add`, then hand over with `suite.main(arg)`.
---@class kalua.suite
local suite = {}

---Sets a row up. It returns the function to time, and one that checks what that returned, by
---raising an error or returning false.
---@alias kalua.Prepare fun(): function, (fun(result: any): boolean?)

---@class kalua.Row
---@field name string Parts joined by `/`. Rows that differ only in a final number share a plot.
---@field prepare kalua.Prepare Called only if the row is run.
---@field bytes? number What one call reads and writes, for GB/s.
---@field flops? number The operations in one call, for GFLOP/s.
---@field reference? kalua.Prepare Another way to do the work, always timed beside the row.
---@field targets? table<string, number> The speed-up to reach over each peer, or `reference`.
---@field self_timed? boolean The timed functions return their own seconds.

local ROW_FIELDS = { "name", "prepare", "bytes", "flops", "reference", "targets", "self_timed" }
local FIELD_TYPES = {
  prepare = "function",
  bytes = "number",
  flops = "number",
  reference = "function",
  targets = "table",
  self_timed = "boolean",
}

---@class (private) kalua.Peer
---@field name string
---@field command string[]

local rows = {} ---@type kalua.Row[]|table<string, kalua.Row>
local peers = {} ---@type kalua.Peer[]

---Adds a row.
---@param row kalua.Row
function suite.add(row)
  row = check.options("suite.add", row, ROW_FIELDS)
  if type(row.name) ~= "string" or not row.name:find "^%C+$" or not row.prepare then
    check.fail "suite.add: a row needs a name on one line, and a function `prepare`"
  end
  if rows[row.name] then check.fail("suite.add: there is a row '%s' already", row.name) end
  for field, kind in pairs(FIELD_TYPES) do
    if row[field] ~= nil and type(row[field]) ~= kind then
      check.fail("suite.add: %s of '%s' must be a %s", field, row.name, kind)
    end
  end
  rows[#rows + 1], rows[row.name] = row, row
end

---Names a program that `--peers` times on the same rows. The manual's page on measuring gives the
---few lines that it must answer.
---@param name string
---@param command string[] The program and its arguments.
function suite.peer(name, command)
  if type(name) ~= "string" or type(command) ~= "table" or #command == 0 then
    check.fail "suite.peer: give a name, and a list of the program and its arguments"
  end
  peers[#peers + 1] = { name = name, command = command }
end

---For a row's check: raises an error unless two numbers, arrays or nested tables agree.
---@param expected any
---@param actual any
---@param tolerance? number Relative, and absolute for values below 1. Default: none.
function suite.expect(expected, actual, tolerance)
  local difference = compare(expected, actual, tolerance and { rtol = tolerance, atol = tolerance })
  if difference then check.fail("%s", difference) end
end

---Does what the command line asks, and exits: with status 1 if a row failed. `--help` lists the
---options.
---@param arguments table The script's `arg`.
function suite.main(arguments)
  if type(arguments) ~= "table" or not arguments[0] then
    check.fail "suite.main: pass the script's own `arg`"
  end
  if arguments[1] == "--serve" then
    require "kalua.internal.suite.serve"(rows)
    os.exit(0)
  end
  os.exit(require "kalua.internal.suite.main"(rows, peers, arguments))
end

return suite
