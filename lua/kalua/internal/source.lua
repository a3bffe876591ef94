-- A kernel's text, where it stands, and the options that bear on compiling it, as the host wants them.

local check = require "kalua.internal.check"
local core = require "kalua.core"

local source = {}

---@class kalua.Origin
---@field text string
---@field file string what messages call it
---@field line integer of its first line, in that file
---@field folder? string where its includes are looked for first
---@field embedded? boolean

local DEEPEST_CALLER = 12

---@param path string
---@return string
local function folder_of(path)
  return path:match "^(.*/)" or "."
end

---The user's functions on the stack, innermost first.
---@return debuginfo[]
local function callers()
  local found = {}
  for level = 2, DEEPEST_CALLER do
    local frame = debug.getinfo(level, "Sl")
    if not frame then break end
    if frame.currentline > 0 and not frame.source:find "^@kalua/" then found[#found + 1] = frame end
  end
  return found
end

---@param frame? debuginfo
---@return string? path of the script that it is in
local function script_of(frame)
  local path = frame and frame.source:match "^@(.*)"
  return path and core.is_file(path) and path or nil
end

---The line at which `text` starts in a script: its last showing that is not after `near`.
---@param script string
---@param text string
---@param near integer
---@return integer?
local function find_line(script, text, near)
  script = script:gsub("\r\n?", "\n")
  local best, line, counted = nil, 1, 1
  local start = script:find(text, 1, true)
  while start and not (best and line > near) do
    line = line + select(2, script:sub(counted, start - 1):gsub("\n", ""))
    if not best or line <= near then best = line end
    counted, start = start, script:find(text, start + #text, true)
  end
  return best
end

---A string's origin is its place in the calling script, if it stands there as it is.
---@param text string
---@return kalua.Origin
local function locate(text)
  local frames, searched = callers(), {}
  for _, frame in ipairs(frames) do
    local path = text ~= "" and script_of(frame)
    if path and not searched[path] then
      searched[path] = true
      local line = find_line(core.read_source(path) or "", text, frame.currentline)
      if line then return { text = text, file = path, line = line, folder = folder_of(path) } end
    end
  end
  local caller = frames[1]
  local file = caller and ("[kernel string at %s:%d]"):format(caller.short_src, caller.currentline)
  return {
    text = text,
    file = file or "[kernel string]",
    line = 1,
    folder = folder_of(script_of(caller) or ""),
  }
end

---A relative path that the working folder lacks is tried beside the calling script.
---@param operation string
---@param path any
---@return kalua.Origin
function source.read(operation, path)
  if type(path) ~= "string" or path:find "%z" then
    check.fail("%s: the path must be a string, not %s", operation, check.describe(path))
  end
  local script = not core.is_file(path) and script_of(callers()[1])
  local beside = script and folder_of(script):gsub("/?$", "/", 1) .. path
  if beside and not path:find "^/" and core.is_file(beside) then path = beside end
  local text, problem = core.read_source(path)
  if not text then check.fail("%s: %s", operation, problem) end
  return { text = text, file = path, line = 1, folder = folder_of(path) }
end

---Takes `(text, options)` or `({file = path, ...})`, and returns the origin and the other options.
---@param operation string
---@param first any
---@param options any
---@return kalua.Origin
---@return any options
function source.take(operation, first, options)
  if type(first) == "string" then
    if first:find "^[^\n{]+%.cl$" then
      check.fail(
        '%s: "%s" looks like a path; write %s{file = "%s"}',
        operation,
        first,
        operation,
        first
      )
    end
    return locate(first), options
  end
  if type(first) ~= "table" or first.file == nil or options ~= nil then
    check.fail(
      "%s: takes a source and options, or one table with `file` and the options",
      operation
    )
  end
  options = {}
  for key, value in pairs(first) do
    if key ~= "file" then options[key] = value end
  end
  return source.read(operation, first.file), options
end

local FLOAT_FORMS = { f16 = "((ka_half)%sf)", f32 = "(%sf)", f64 = "(%s)" }

---@param value number|ffi.cdata*
---@return string? nil unless it is a whole number
local function integer_text(value)
  if type(value) == "number" and (value % 1 ~= 0 or math.abs(value) > 2 ^ 53) then return nil end
  local text = type(value) == "number" and ("%d"):format(value)
    or tostring(value):match "^(-?%d+U?L)L$"
  if text == "-9223372036854775808L" then return "(-9223372036854775807L - 1)" end
  return text and text:find "^-" and "(" .. text .. ")" or text
end

---@param dtype string
---@param value any
---@return string
local function typed_text(dtype, value)
  if type(value) == "boolean" then return value and "1" or "0" end
  if not FLOAT_FORMS[dtype] then
    return ("((%s)%s)"):format(core.dtype_c_name(dtype), integer_text(value))
  end
  if value - value == 0 then return FLOAT_FORMS[dtype]:format(("%a"):format(value)) end
  local special = value ~= value and "NAN" or value < 0 and "-INFINITY" or "INFINITY"
  return ("((%s)%s)"):format(dtype == "f64" and "double" or "float", special)
end

---@param operation string
---@param name any
---@param value any
---@return string what follows `#define`
local function definition(operation, name, value)
  if
    type(name) ~= "string"
    or not (name:find "^[%a_][%w_]*$" or name:find "^[%a_][%w_]*%([%w_, .]*%)$")
  then
    check.fail(
      "%s: `defines` maps C names to values, and %s is no such name",
      operation,
      check.describe(name)
    )
  end
  local kind, dtype, number = type(value), core.typed_parts(value)
  local text = dtype and typed_text(dtype, number)
    or kind == "boolean" and typed_text("bool", value)
    or kind == "string" and not value:find "%z" and value
    or (kind == "number" or kind == "cdata") and integer_text(value)
  if text then return name .. " " .. text end
  local advice = kind == "number"
      and "a plain number must be whole, so write ka.f32(%s) or ka.f64(%s)"
    or "give a whole number, a typed number or C text"
  check.fail(
    "%s: the define %s is %s; " .. advice,
    operation,
    name,
    check.describe(value),
    value,
    value
  )
  return ""
end

---@param operation string
---@param option string
---@param value any a list, one item, or nil
---@param kind? string what type each item must have
---@return any[]
local function list_of(operation, option, value, kind)
  local list = type(value) == "table" and value or { value }
  for key, item in pairs(list) do
    if type(key) ~= "number" or kind and type(item) ~= kind then
      check.fail(
        "%s: `%s` must be a list%s",
        operation,
        option,
        kind and " of " .. kind .. "s" or ""
      )
    end
  end
  return list
end

---@param operation string
---@param origin kalua.Origin
---@param options table
---@return table source for core.kernel or core.program
function source.describe(operation, origin, options)
  local defines = {}
  if options.defines ~= nil and type(options.defines) ~= "table" then
    check.fail("%s: `defines` must be a table, like {TILE = 16}", operation)
  end
  for name, value in pairs(options.defines or defines) do
    defines[#defines + 1] = definition(operation, name, value)
  end
  table.sort(defines)
  return {
    text = origin.text,
    file = origin.file,
    line = origin.line,
    folder = origin.folder,
    embedded = origin.embedded,
    name = options.name,
    defines = defines,
    include = list_of(operation, "include", options.include, "string"),
    types = list_of(operation, "types", options.types),
  }
end

return source
