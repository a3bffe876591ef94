-- Draws ka.progress on a terminal. Loops that end at once show nothing.

local core = require "kalua.core"
local ka = require "kalua.internal.namespace"
local text = require "kalua.internal.text"

local CELLS = 24
local REDRAW_SECONDS = 0.1
local CLOCK_READS = 2000 -- in the whole loop, so that a tight one stays tight
local STDOUT = 1

local ERASE = "\r\27[K"
local WRAP_OFF, WRAP_ON = "\27[?7l", "\27[?7h"

---@param seconds number
---@return string
local function minutes(seconds)
  if seconds < 60 then return ("%.1f s"):format(seconds) end
  local whole = math.floor(seconds)
  return ("%d:%02d:%02d"):format(whole / 3600, whole / 60 % 60, whole % 60)
end

---@param done integer
---@param count integer
---@param seconds number
---@return string
local function bar(done, count, seconds)
  local filled = math.floor(CELLS * done / count)
  return ("%s%s %3d%% %d/%d, %s"):format(
    ("█"):rep(filled),
    ("░"):rep(CELLS - filled),
    100 * done / count,
    done,
    count,
    done == count and minutes(seconds) or minutes(seconds * (count - done) / done) .. " left"
  )
end

---@param line string
---@param last boolean
local function draw(line, last)
  io.stdout:flush()
  io.stderr:write(ERASE .. WRAP_OFF .. line .. WRAP_ON .. (last and "\n" or ""))
  -- This waits in the buffer, and wipes the bar ahead of whatever the script prints next.
  if not last and core.terminal_width(STDOUT) then io.stdout:write(ERASE) end
end

---@param count integer
---@param label? string
---@return fun(count: integer, done: integer): integer? iterator
return function(count, label)
  local prefix = label and text.printable(label) .. " " or ""
  local stride = math.ceil(count / CLOCK_READS)
  local start = ka.clock()
  local next_look, drawn = stride, start

  local function look(done)
    local now = ka.clock()
    next_look = math.min(done + stride, count)
    if now - drawn >= REDRAW_SECONDS or done == count and drawn > start then
      drawn = now
      draw(prefix .. bar(done, count, now - start), done == count)
    end
  end

  return function(_, done)
    if done >= next_look and count > 0 then look(done) end
    if done < count then return done + 1 end
  end
end
