-- The command line: luajit's options and kalua's own.

local options = {}

options.USAGE = [=[
usage: kalua [options] [script [args]]
       kalua [options] --spec [busted's arguments]

With no script, kalua is a prompt with `ka` loaded.

  -e CODE         run CODE
  -l NAME         require the module NAME
  -i              open the prompt after the script
  -j COMMAND      control the JIT compiler, as luajit does
  -O[SETTINGS]    set its optimisations, as luajit does
  -v, --version   show the version
  -h, --help      show this text
  --devices       list the OpenCL devices
  --device WHICH  use this device: its position, its type or part of its name
  --profile       show the time spent in each kernel, copy and compile
  --trace FILE    write a trace that Perfetto opens
  --spec          run specs with busted, which gets the rest of the line
  --              stop reading options
  -               run standard input as the script
]=]

---@class (private) kalua.Command
---@field actions {option: string, value: string}[] -e, -l, -j and -O, in order
---@field script? string its path, or `-`
---@field arg string[] the whole line, numbered so that the script or `--spec` is at 0
---@field spec? boolean
---@field interactive? boolean
---@field version? boolean
---@field help? boolean
---@field devices? boolean
---@field profile? boolean
---@field device? string
---@field trace? string

local SWITCHES = {
  ["-i"] = "interactive",
  ["-v"] = "version",
  ["--version"] = "version",
  ["-h"] = "help",
  ["--help"] = "help",
  ["--devices"] = "devices",
  ["--profile"] = "profile",
}
local SETTINGS = { ["--device"] = "device", ["--trace"] = "trace" }
local ACTIONS = { ["-e"] = true, ["-l"] = true, ["-j"] = true, ["-O"] = true }

---Parts `--name=value` and `-xvalue`.
---@param word string
---@return string option
---@return string? value
local function split(word)
  local option, value = word:match("^(%-%-[^=]+)=(.*)$")
  if option then return option, value end
  option, value = word:match("^(%-%a)(.+)$")
  return option or word, value or (word == "-O" and "" or nil)
end

---@param words string[]
---@return kalua.Command? command
---@return string? problem
function options.parse(words)
  ---@type table<string, any>, integer
  local command, i = { actions = {} }, 1
  while words[i] and words[i]:match("^%-.") and words[i] ~= "--" and words[i] ~= "--spec" do
    local option, value = split(words[i])
    if SWITCHES[words[i]] then
      command[SWITCHES[option]] = true
    elseif SETTINGS[option] or ACTIONS[option] then
      if not value then
        i = i + 1
        value = words[i]
      end
      if not value then return nil, ("%s needs a value"):format(option) end
      if SETTINGS[option] then
        command[SETTINGS[option]] = value
      else
        table.insert(command.actions, { option = option, value = value })
      end
    else
      return nil, ("unknown option '%s'"):format(words[i])
    end
    i = i + 1
  end
  command.spec = words[i] == "--spec"
  if words[i] == "--" then i = i + 1 end
  command.script = not command.spec and words[i] or nil
  command.arg = table.move(words, 0, #words, -i, {})
  return command
end

return options
