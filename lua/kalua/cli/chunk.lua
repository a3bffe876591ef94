-- Loading users' Lua, and putting its errors into words.

local chunk = {}

local LONG_STRING = "%[%[(.-)%]%]"
local CLOSED_EARLY = [=[

note: the ]] on line %d, as in x[y[i]], ends the string that [[ began on line %d;
      write that string as %s]=]

---@param source string
---@param position integer
---@return integer
local function line_at(source, position)
  return select(2, source:sub(1, position):gsub("\n", "")) + 1
end

---Adds a note to a syntax error if a long string before it ends inside a subscript.
---@param message string
---@param source string
---@return string
local function explain(message, source)
  local failed_line = tonumber(message:match(":(%d+): ")) or math.huge
  local first, last, text = source:find(LONG_STRING)
  while first and last do
    local unclosed = text:gsub("%b[]", ""):find("[", 1, true)
    if unclosed and line_at(source, last) <= failed_line then
      local closed, opened = line_at(source, last), line_at(source, first)
      return message .. CLOSED_EARLY:format(closed, opened, "[=[ ... ]=]")
    end
    first, last, text = source:find(LONG_STRING, last + 1)
  end
  return message
end

---@param message string
---@param path string
---@return string
local function explain_file(message, path)
  local file = io.open(path, "rb")
  if not file then return message end
  local source = file:read("*a")
  file:close()
  return explain(message, source or "")
end

---@param source string
---@param name string
---@return function? loaded
---@return string? problem
function chunk.from_string(source, name)
  local loaded, message = loadstring(source, name)
  return loaded, message and explain(message, source)
end

---@param path string `-` is standard input
---@return function? loaded
---@return string? problem
function chunk.from_file(path)
  if path == "-" then return chunk.from_string(io.read("*a") or "", "=stdin") end
  local loaded, message = loadfile(path)
  return loaded, message and explain_file(message, path)
end

---The message handler for users' code: the error and its traceback, without kalua's own frames.
---@param problem any
---@return string? message nil for `error()`, which ends a script silently
function chunk.describe_error(problem)
  if problem == nil then return nil end
  local metatable = debug.getmetatable(problem)
  if type(problem) ~= "string" and type(problem) ~= "number" then
    local printable = metatable and metatable.__tostring
    problem = printable and problem or ("(error object is a %s value)"):format(type(problem))
  end
  local message = tostring(select(2, pcall(tostring, problem)))
  local module_path = message:match("^error loading module '.-' from file '(.-)':\n")
  if module_path then message = explain_file(message, module_path) end
  local frames = debug.traceback("", 2):gsub("\n\tkalua/[^\n]*", ""):gsub("\n\t%[C%]: at 0x%x+", "")
  return message .. frames
end

return chunk
