-- The lines typed at the prompt, kept from run to run. Each is appended as it is typed, so that
-- prompts open at the same time lose none. Without a writable home they last for the run.

local core = require "kalua.core"
local terminal = require "kalua.cli.terminal"

local history = {}

local KEPT = 2000

---@return string? path
local function find_file()
  local state, home = os.getenv("XDG_STATE_HOME"), os.getenv("HOME")
  if not (state and state:match("^/")) then state = home and home .. "/.local/state" end
  return state and pcall(core.make_folders, state .. "/kalua") and state .. "/kalua/history" or nil
end

local path, latest = find_file(), nil

---Gives the editor the lines of earlier runs.
function history.load()
  local file = path and io.open(path)
  if not file then return end
  local lines = {}
  for line in (file:read("*a") or ""):gmatch("[^\n]+") do
    lines[#lines + 1] = line
  end
  file:close()
  local first = math.max(1, #lines - KEPT + 1)
  for i = first, #lines do
    terminal.remember(lines[i])
  end
  latest = lines[#lines]
  if first > KEPT then pcall(core.write_file, path, table.concat(lines, "\n", first) .. "\n") end
end

---@param line string without its newline
function history.add(line)
  if line == latest or not line:match("%S") then return end
  latest = line
  terminal.remember(line)
  local file = path and io.open(path, "a")
  if not file then return end
  file:write(line, "\n")
  file:close()
end

return history
