-- Presents operands of any shape and strides, without a copy, as the array of shape
-- {slabs, length, columns} that kernels/fold/cursor.h folds along its middle axis.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local tiles = require "kalua.internal.tiles"

local layout = {}

local CPU = tiles.CPU

---@class (private) kalua.Layout
---@field slabs integer
---@field length integer
---@field columns integer
---@field line integer how many adjacent columns lie evenly spaced in memory
---@field steps string? a letter an operand, for its stride along a line: 0, 1, r(eversed), s(trided) or -
---@field extents integer[][]? the shape in memory and each array's strides; nil if none is needed
---@field axes integer? how many entries of those count
---@field short integer? the length, if many flat folds are short enough for a kernel of their own

---@class (private) kalua.WalkedAxis
---@field number integer
---@field extent integer
---@field strides integer[] by the operand's position
---@field reach integer how far apart its elements are, over all operands

---The set of axes that an `axis` option names, which is one or a list. Nil stands for all.
---@param operation string
---@param axis any
---@param ndim integer
---@return table<integer, true>?
function layout.folded_axes(operation, axis, ndim)
  if axis == nil then return nil end
  local folded, list = {}, type(axis) == "table" and axis or { axis }
  for key, entry in pairs(list) do
    local number = arguments.axis(operation, type(key) == "number" and entry or axis, ndim)
    if folded[number] then check.fail("%s: axis %d is named twice", operation, number) end
    folded[number] = true
  end
  return folded
end

---The shape of a reduction's result, and how many elements go into each of its own.
---@param shape integer[]
---@param folded table<integer, true>?
---@param keepdims boolean?
---@return integer[] shape
---@return integer length
function layout.reduced_shape(shape, folded, keepdims)
  local reduced, length = {}, 1
  for number, extent in ipairs(shape) do
    if folded and not folded[number] then
      reduced[#reduced + 1] = extent
    else
      length = length * extent
      reduced[#reduced + 1] = keepdims and 1 or nil
    end
  end
  return reduced, length
end

---The axes that are longer than 1: those that remain and those that are folded.
---@param shape integer[]
---@param folded table<integer, true>?
---@param strides table<integer, integer[]> by the operand's position
---@return kalua.WalkedAxis[] kept
---@return kalua.WalkedAxis[] along
local function part_axes(shape, folded, strides)
  local kept, along = {}, {}
  for number, extent in ipairs(shape) do
    if extent ~= 1 then
      local axis = { number = number, extent = extent, strides = {}, reach = 0 }
      for k, list in pairs(strides) do
        axis.strides[k], axis.reach = list[number], axis.reach + math.abs(list[number])
      end
      table.insert(folded and not folded[number] and kept or along, axis)
    end
  end
  return kept, along
end

---@param a kalua.WalkedAxis
---@param b kalua.WalkedAxis
---@return boolean
local function reaches_further(a, b)
  if a.reach ~= b.reach then return a.reach > b.reach end
  return a.number < b.number
end

---Moves the last of the kept axes to a list of their own, for as long as they pass `test`.
---@param kept kalua.WalkedAxis[]
---@param test fun(axis: kalua.WalkedAxis): boolean
---@return kalua.WalkedAxis[]
local function take_columns(kept, test)
  local columns = {}
  while #kept > 0 and test(kept[#kept]) do
    table.insert(columns, 1, table.remove(kept))
  end
  return columns
end

---@param outer kalua.WalkedAxis
---@param inner kalua.WalkedAxis
---@return boolean
local function continues(outer, inner)
  for k, stride in pairs(inner.strides) do
    if outer.strides[k] ~= stride * inner.extent then return false end
  end
  return true
end

---Appends axes to a walk, joining those that every operand steps through evenly.
---@param walk kalua.WalkedAxis[]
---@param axes kalua.WalkedAxis[]
---@return integer elements that the axes span
local function extend(walk, axes)
  local elements = 1
  for _, axis in ipairs(axes) do
    elements = elements * axis.extent
    if #walk > 0 and continues(walk[#walk], axis) then
      axis.extent = axis.extent * table.remove(walk).extent
    end
    walk[#walk + 1] = axis
  end
  return elements
end

---The lists that the kernel takes as long4 or long16: the shape, then each array's strides.
---@param walk kalua.WalkedAxis[]
---@param count integer of operands
---@return integer[][]
local function extent_lists(walk, count)
  local lists = {}
  for k = 0, count do
    if k == 0 or walk[1].strides[k] then
      local list = {}
      for number = 1, #walk > 4 and 16 or 4 do
        local axis = walk[number]
        list[number] = axis and (k == 0 and axis.extent or axis.strides[k]) or 0
      end
      lists[#lists + 1] = list
    end
  end
  return lists
end

local STEP_LETTERS = { [0] = "0", [1] = "1", [-1] = "r" }

---@param view kalua.Layout
---@param walk kalua.WalkedAxis[]
---@param count integer of operands
local function describe_walk(view, walk, count)
  local last, letters = walk[#walk], {}
  for k = 1, count do
    letters[k] = last.strides[k] and (STEP_LETTERS[last.strides[k]] or "s") or "-"
  end
  view.line = math.min(view.columns, last.extent)
  local steps = table.concat(letters)
  if #walk > 1 or steps:find("[rs]") then
    view.extents, view.axes = extent_lists(walk, count), #walk
  end
  if view.extents or steps:find("0") then view.steps = steps end
end

---@param shape integer[] that the operands broadcast to
---@param folded table<integer, true>?
---@param form kalua.Form
---@param values any[] the operands
---@param order "fixed"|"along"|"free" what must stay in row-major order: everything, as for a
---scan; the elements of each fold; or only the results
---@return kalua.Layout
function layout.strided(shape, folded, form, values, order)
  local strides = {}
  for k, kind in ipairs(form.kinds) do
    strides[k] = kind.array and core.broadcast_strides(values[k], #shape) or nil
  end
  local kept, along = part_axes(shape, folded, strides)
  if order == "free" then table.sort(along, reaches_further) end
  local last = along[#along]
  local columns = take_columns(kept, function(axis)
    if not last then return true end
    if order == "fixed" then return axis.number > last.number end
    return axis.reach < last.reach
  end)

  local walk = {}
  local view = { slabs = extend(walk, kept), length = extend(walk, along), line = 1 }
  view.columns = extend(walk, columns)
  if #walk > 0 then describe_walk(view, walk, #form.kinds) end
  local side_by_side = view.columns > 1 and view.columns or view.slabs
  local is_short = not view.extents and view.length > 1 and view.length <= CPU.short_axis
  view.short = is_short and side_by_side >= CPU.many_folds and view.length or nil
  return view
end

---The layout of operands that are contiguous and have one shape.
---@param slabs integer
---@param length integer
---@param columns integer
---@return kalua.Layout
function layout.flat(slabs, length, columns)
  return { slabs = slabs, length = length, columns = columns, line = columns }
end

return layout
