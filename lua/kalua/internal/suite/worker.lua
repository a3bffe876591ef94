-- A process that times rows on request: kalua itself, another revision, or a peer.
--
-- It reads requests on standard input and answers each with a line on descriptor 3, so that what
-- it prints does no harm. Fields are parted by tabs, and any answer may be `failed MESSAGE`.
--
--   (on starting)    ready DESCRIPTION
--   prepare NAME     ready, or none if it has no such row
--   time SECONDS     samples S1 S2 ...
--   release          ready
--
-- A last field `reference` asks kalua's own worker for the row's reference.

local text = require "kalua.internal.text"

---@class (private) kalua.Worker
---@field command string[]
---@field description? string set once it has started
---@field problem? string why it could not start
---@field requests? file*
---@field replies? file*
local Worker = {}
Worker.__index = Worker

---@param command string[]
---@return kalua.Worker
function Worker.new(command)
  return setmetatable({ command = command }, Worker)
end

---@return string word
---@return string detail
function Worker:receive()
  local line = self.replies:read "*l"
  if line then return line:match "^([^\t]*)\t?(.*)$" end
  self:stop()
  return "failed", "its process ended"
end

---Starts the process, unless it is running or has failed to start before.
---@return boolean running
function Worker:start()
  if self.replies or self.problem then return not self.problem end
  local pipe = os.tmpname()
  os.remove(pipe)
  assert(os.execute(text.command { "mkfifo", "-m", "600", pipe }) == 0, "cannot make a pipe")
  -- Open for reading too, so that writing to a dead worker raises no signal; closed on exec.
  ---@diagnostic disable-next-line: param-type-mismatch
  self.requests = assert(io.open(pipe, "r+e"))
  local line = ("exec %s 3>&1 1>&2 <%s"):format(text.command(self.command), text.command { pipe })
  self.replies = assert(io.popen(line))
  local word, detail = self:receive()
  os.remove(pipe)
  if word == "ready" then
    self.description = detail
  else
    self.problem = detail
    self:stop()
  end
  return not self.problem
end

---The next request starts a fresh process.
function Worker:stop()
  if not self.replies then return end
  self.requests:close()
  self.replies:close()
  self.requests, self.replies = nil, nil
end

---@param ... string|number
---@return string word
---@return string detail
function Worker:ask(...)
  if not self:start() then return "failed", self.problem end
  self.requests:write(table.concat({ ... }, "\t"), "\n")
  self.requests:flush()
  return self:receive()
end

return Worker
