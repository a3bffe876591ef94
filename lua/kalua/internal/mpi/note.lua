-- What a rank tells others before any elements move: the call that it is in, and its array's type
-- and shape. A value that is no array travels whole in the note.

local arguments = require "kalua.internal.arguments"
local buffer = require "string.buffer"
local check = require "kalua.internal.check"
local core = require "kalua.core"

local note = {}

---@class (private) kalua.Note
---@field call string the operation, with the options that all ranks must share
---@field dtype? kalua.Dtype of an array
---@field shape? integer[] of an array
---@field value? any if it is no array
---@field counts? integer[] the rows for each rank

---A struct as the arguments of `ka.struct`, which gives the same object for them on every call.
---@param dtype kalua.Dtype
---@return string|table
local function spell(dtype)
  if type(dtype) == "string" then return dtype end
  local fields = {}
  for i, field in ipairs(dtype.fields) do
    fields[i] = { field.name, spell(field.dtype) }
  end
  return { dtype.name, fields }
end

---@param spelled string|table
---@return kalua.Dtype
local function rebuild(spelled)
  if type(spelled) == "string" then return spelled end
  for _, field in ipairs(spelled[2]) do
    field[2] = rebuild(field[2])
  end
  return core.struct(spelled[1], spelled[2])
end

---@param call string
---@param value any
---@param counts? integer[]
---@return string text never empty
function note.write(call, value, counts)
  local operation = call:match "^%S*"
  if core.is_array(value) then
    local dtype = arguments.array(operation, value).dtype
    return buffer.encode { call, spell(dtype), value.shape, counts }
  end
  local encoded, text = pcall(buffer.encode, { call, false, value })
  if not encoded then
    local message = "%s: cannot send %s (%s); send an array, or numbers, strings and tables of them"
    check.fail(message, operation, arguments.describe(value), (text:gsub("^.-:%d+: ", "")))
  end
  return text
end

---@param text string
---@return kalua.Note
function note.read(text)
  local parts = buffer.decode(text) --[[@as table]]
  if not parts[2] then return { call = parts[1], value = parts[3] } end
  return { call = parts[1], dtype = rebuild(parts[2]), shape = parts[3], counts = parts[4] }
end

---What a note stands for, in a few words.
---@param given {dtype: kalua.Dtype?, shape: integer[]?, value: any}|kalua.Array
---@return string
function note.describe(given)
  if not given.dtype then return arguments.describe(given.value) end
  local name = tostring(given.dtype)
  if type(given.dtype) ~= "string" then
    local fields = {}
    for i, field in ipairs(given.dtype.fields) do
      fields[i] = field.name .. " " .. tostring(field.dtype)
    end
    name = ("%s (%s)"):format(name, table.concat(fields, ", "))
  end
  return ("%s of shape %s"):format(name, arguments.shape_text(given.shape))
end

return note
