-- Arrays as text, aligned. The middle of a long axis is left out, and is never fetched.

local core = require "kalua.core"

local printing = {}

local SHOWN_WHOLE = 200 -- elements; a larger array shows only the ends of its axes
local MOST_SHOWN = 500
local EDGE = 3
local LINE_WIDTH = 80
local DIGITS = { f16 = 4, f32 = 7, f64 = 14 }
local GAP = "..."

---@alias kalua.internal.Ends {head: integer, tail: integer} how many items show at each end

---@param ends kalua.internal.Ends[]
---@return number
local function count_shown(ends)
  local count = 1
  for _, axis in ipairs(ends) do
    count = count * (axis.head + axis.tail)
  end
  return count
end

---@param a kalua.Array
---@return kalua.internal.Ends[]
local function choose_ends(a)
  local ends = {}
  for d, length in ipairs(a.shape) do
    local whole = a.size <= SHOWN_WHOLE or length <= 2 * EDGE
    ends[d] = whole and { head = length, tail = 0 } or { head = EDGE, tail = EDGE }
  end
  -- Many short axes can still make too much, so the outer ones give way.
  for tail = 1, 0, -1 do
    for d, axis in ipairs(ends) do
      if count_shown(ends) > MOST_SHOWN and axis.head + axis.tail > 1 then
        ends[d] = { head = 1, tail = tail }
      end
    end
  end
  return ends
end

---@param value any
---@param dtype kalua.Dtype
---@return string
local function format_element(value, dtype)
  if type(dtype) == "table" then
    local fields = {}
    for i, field in ipairs(dtype.fields) do
      fields[i] = field.name .. " = " .. format_element(value[field.name], field.dtype)
    end
    return "{" .. table.concat(fields, ", ") .. "}"
  end
  if type(value) ~= "number" then return (tostring(value):gsub("U?LL$", "")) end
  if not DIGITS[dtype] or (value % 1 == 0 and math.abs(value) < 1e9) then
    return ("%.0f"):format(value)
  end
  return ("%." .. DIGITS[dtype] .. "g"):format(value)
end

---Appends the elements from `first` to `last` of a 1-D array, in one transfer.
---@param items table
---@param a kalua.Array
---@param first integer
---@param last integer
local function fetch_elements(items, a, first, last)
  local run = a:slice({ first, last })
  for _, value in ipairs(run:table()) do
    items[#items + 1] = format_element(value, a.dtype)
  end
  run:free()
end

---What shows of the array, as nested lists of text. Its views are freed at once, so that printing
---does not keep the memory alive.
---@param a kalua.Array
---@param ends kalua.internal.Ends[]
---@param depth integer
---@return table
local function fetch(a, ends, depth)
  local items = {}
  local function add(first, last)
    if a.ndim == 1 then return fetch_elements(items, a, first, last) end
    for i = first, last do
      local row = a[i]
      items[#items + 1] = fetch(row, ends, depth + 1)
      row:free()
    end
  end
  local head, tail = ends[depth].head, ends[depth].tail
  add(1, head)
  if head + tail < #a then items[#items + 1] = GAP end
  add(#a - tail + 1, #a)
  return items
end

---@param item table|string
---@return integer
local function widest(item)
  if type(item) == "string" then return item == GAP and 0 or #item end
  local width = 0
  for _, inner in ipairs(item) do
    width = math.max(width, widest(inner))
  end
  return width
end

---@param texts string[]
---@param width integer
---@param indent integer
---@return string
local function lay_out_row(texts, width, indent)
  local parts, column = {}, indent
  for i, text in ipairs(texts) do
    local cell = text == GAP and GAP or (" "):rep(width - #text) .. text
    if i > 1 and column + #cell + 1 > LINE_WIDTH then
      parts[#parts], column = ",\n" .. (" "):rep(indent), indent
    end
    parts[#parts + 1] = cell
    parts[#parts + 1] = i < #texts and ", " or ""
    column = column + #cell + 2
  end
  return "{" .. table.concat(parts) .. "}"
end

---@param items table
---@param width integer
---@param depth integer
---@param ndim integer
---@return string
local function lay_out(items, width, depth, ndim)
  if depth == ndim then return lay_out_row(items, width, depth) end
  local rows = {}
  for i, item in ipairs(items) do
    rows[i] = item == GAP and GAP or lay_out(item, width, depth + 1, ndim)
  end
  local separator = (depth < ndim - 1 and ",\n\n" or ",\n") .. (" "):rep(depth)
  return "{" .. table.concat(rows, separator) .. "}"
end

---@param a kalua.Array
---@return string
local function format_elements(a)
  if a.size == 0 then return "{}" end
  if a.ndim == 0 then return format_element(a:get(), a.dtype) end
  local items = fetch(a, choose_ends(a), 1)
  return lay_out(items, widest(items), 1, a.ndim)
end

---@param a kalua.Array
---@return string
function printing.format(a)
  if core.is_freed(a) then return "freed array" end
  local shape = table.concat(a.shape, ", ")
  return ("%s\n%s {%s}"):format(format_elements(a), tostring(a.dtype), shape)
end

return printing
