-- A progress bar for loops.

local check = require "kalua.internal.check"
local core = require "kalua.core"
---@class kalua
local ka = require "kalua.internal.namespace"

local STDERR = 2

---@param count integer
---@param done integer
---@return integer?
local function count_up(count, done)
  if done < count then return done + 1 end
end

---Counts from 1 to `count`, as in `for i in ka.progress(n, "steps") do`. Standard error shows a bar
---with the time left if it is a terminal, and nothing otherwise.
---@param count integer
---@param label? string
---@return fun(count: integer, done: integer): integer? iterator
---@return integer count
---@return integer start
function ka.progress(count, label)
  if type(count) ~= "number" or count < 0 or count % 1 ~= 0 then
    check.fail("progress: the count must be a whole number, 0 or more, not %s", tostring(count))
  end
  if label ~= nil and type(label) ~= "string" then
    check.fail("progress: the label must be a string, not a %s", type(label))
  end
  if not core.terminal_width(STDERR) or os.getenv "TERM" == "dumb" then
    return count_up, count, 0
  end
  return require "kalua.internal.bar"(count, label), count, 0
end
