-- kalua on a real pseudo-terminal, inside a tmux server of its own.

local support = require "spec.support"

local Terminal = {}
Terminal.__index = Terminal

local PATIENCE = 60 -- seconds

function Terminal:tmux(...)
  local result =
    support.shell({ "tmux", "-u", "-f", "/dev/null", "-S", self.socket, ... }, self.options)
  assert(result.status == 0, result.stderr)
  return result.stdout
end

-- What is on the screen, without blank space at the ends.
function Terminal:screen()
  return (self:tmux("capture-pane", "-p", "-S", "-"):gsub(" +\n", "\n"):gsub("%s+$", ""))
end

-- Waits until the screen matches the pattern, and returns the match.
function Terminal:expect(pattern)
  local deadline = os.time() + PATIENCE
  repeat
    local match = self:screen():match(pattern)
    if match then return match end
  until os.time() > deadline
  error(("the screen never matched %q:\n%s"):format(pattern, self:screen()), 2)
end

-- Keys by tmux's names: "Enter", "Tab", "Up", "C-c".
function Terminal:press(...)
  self:tmux("send-keys", ...)
end

function Terminal:type(text)
  self:tmux("send-keys", "-l", "--", text)
end

function Terminal:enter(line)
  self:type(line .. "\r")
end

-- Everything written to the terminal from now on, also what is erased again.
function Terminal:record()
  local path = support.folder { record = "" } .. "/record"
  local quoted = support.quote(path)
  self:tmux("pipe-pane", ("cat >%s; : >%s.done"):format(quoted, quoted))
  return function()
    pcall(self.tmux, self, "pipe-pane") -- ends the recording, unless closing the terminal has
    local wait = ("until [ -e %s.done ]; do sleep 0.01; done"):format(quoted)
    support.shell(wait, { timeout = PATIENCE })
    return support.read(path)
  end
end

function Terminal:close()
  self:tmux("kill-server")
end

-- Starts kalua with the arguments. When it ends, the screen shows "exit status N".
return function(arguments, env)
  local terminal = { socket = support.folder() .. "/tmux", options = { env = env } }
  setmetatable(terminal, Terminal)
  local wrapper = 'trap : INT; "$@"; echo "exit status $?"; read -r _'
  terminal:tmux(
    "new-session",
    "-d",
    "-x",
    "100",
    "-y",
    "50",
    "sh",
    "-c",
    wrapper,
    "sh",
    support.kalua,
    unpack(arguments)
  )
  return terminal
end
