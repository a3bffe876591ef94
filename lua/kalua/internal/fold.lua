-- Reductions and scans of an expression over operands, with their options: what the public
-- functions share. A fold is all that a kernel's text depends on; make each once, and keep it.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local expression = require "kalua.internal.expression"
local launch = require "kalua.internal.fold.launch"
local layout = require "kalua.internal.fold.layout"
local operands = require "kalua.internal.operands"
local operator = require "kalua.internal.fold.operator"
local tiles = require "kalua.internal.tiles"

local folds = {}

---@class (private) kalua.FoldTraits
---@field scans boolean?
---@field finish string? C for the result, over `total` and the scalar operands
---@field result kalua.TypeInfo? where that has another type than the expression
---@field extreme "<"|">"? makes `total` the first extreme's value and position
---@field keyed boolean? makes a scan start afresh at each run of keys, and keep only its end
---@field source string? the user's text of the expression, if it is theirs

---@class (private) kalua.Fold
---@field operation string
---@field label string
---@field form kalua.Form
---@field operator kalua.Operator
---@field result kalua.TypeInfo
---@field stored kalua.TypeInfo what the kernel writes: f32 for a reduction to f16
---@field scans boolean?
---@field order "fixed"|"along"|"free" as layout.strided takes it
---@field alone number the most elements of flat operands that a CPU keeps to one core
---@field may_trap boolean whether it may divide an integer by zero
---@field accumulator_size integer
---@field defines table<string, any>
---@field kernels table by machine and layout

---@param traits kalua.FoldTraits
---@param info kalua.TypeInfo
---@return integer
local function accumulator_size(traits, info)
  local size = info.dtype == "f16" and 4 or info.size
  return (traits.extreme or traits.keyed) and 8 * math.ceil(size / 8) + 8 or size
end

---@param form kalua.Form
---@param built_in boolean
---@param traits kalua.FoldTraits
---@return number
local function most_alone(form, built_in, traits)
  if not built_in or traits.source then return tiles.CPU.alone_scalars end
  local bytes = traits.scans and form.result.size or 0
  for _, kind in ipairs(form.kinds) do
    bytes = bytes + (kind.array and kind.info.size or 0)
  end
  return tiles.CPU.alone_bytes / math.max(bytes, form.result.size / 2)
end

---@param form kalua.Form
---@param op string one that has passed operator.check
---@param traits kalua.FoldTraits
---@return kalua.Fold
function folds.new(form, op, traits)
  local combine = operator.new(form.operation, op, form.result)
  local result = traits.result or form.result
  local stored = result.dtype == "f16" and not traits.scans and dtypes.of("f32") or result
  local built_in = combine.built_in and not traits.keyed
  local theirs = { traits.source and expression.quote(traits.source) }
  theirs[#theirs + 1] = not combine.built_in and expression.quote(op) or nil
  local label = form.operation .. (#theirs > 0 and " " .. table.concat(theirs, " with ") or "")
  return {
    operation = form.operation,
    label = label,
    form = form,
    operator = combine,
    result = result,
    stored = stored,
    scans = traits.scans,
    order = traits.scans and "fixed" or built_in and not traits.extreme and "free" or "along",
    alone = most_alone(form, built_in, traits),
    may_trap = (combine.text .. (traits.source or "")):find("[/%%]") ~= nil,
    accumulator_size = accumulator_size(traits, form.result),
    kernels = {},
    defines = {
      ["COMBINE(left, right)"] = combine.text,
      BUILT_IN = built_in and 1 or 0,
      EXACT = combine.exact and 1 or 0,
      DECISIVE = built_in and form.result.kind == "bool" and 1 or 0,
      EXTREME = traits.extreme,
      KEYED = traits.keyed and 1 or nil,
      FINISH = traits.finish or "total",
      RESULT = stored.stored,
      ENCODE = stored.encode,
    },
  }
end

---The option `init` or `neutral`, as the kernel takes it: a boolean is a number there.
---@param fold kalua.Fold
---@param options table
---@param name string
---@return any
local function value_option(fold, options, name)
  local value, info = options[name], fold.form.result
  if value == nil or info.kind == "struct" and type(value) == "table" then return value end
  if info.kind == "bool" then
    if value == 0 or value == 1 then return value end
    return arguments.flag(fold.operation, options, name) and 1 or 0
  end
  local number = type(value) ~= "boolean" and info.kind ~= "struct" and operands.plain(value)
  if type(number) ~= "number" and not dtypes.of_long(number) then
    local shown = arguments.describe(value)
    check.fail("%s: %s must be of type %s, not %s", fold.operation, name, info.name, shown)
  end
  if info.kind ~= "float" then arguments.whole(fold.operation, number, name, info) end
  return number
end

---@param shape integer[]
---@return integer
local function size_of(shape)
  return select(2, layout.reduced_shape(shape))
end

---@param fold kalua.Fold
---@param values any[]
---@return kalua.Array ...
local function arrays_among(fold, values)
  local arrays = {}
  for k, kind in ipairs(fold.form.kinds) do
    arrays[#arrays + 1] = kind.array and values[k] or nil
  end
  return unpack(arrays)
end

---The array for the kernel to write: `out` itself where that will do.
---@param fold kalua.Fold
---@param values any[]
---@param first kalua.Array
---@param shape integer[]
---@param out any
---@return kalua.Array
local function result_for(fold, values, first, shape, out)
  if out == nil then return core.empty_beside(fold.operation, first, shape, fold.stored.dtype) end
  if #shape == 0 then
    arguments.array(fold.operation, out, "out")
    shape = out.size == 1 and out.shape or shape
  end
  return arguments.result(fold.operation, out, shape, fold.stored, arrays_among(fold, values))
end

---What a reduction returns: `out`, a Lua value if no axis is left, or else an array.
---@param fold kalua.Fold
---@param result kalua.Array
---@param shape integer[]
---@param out kalua.Array?
---@return any
local function conclude(fold, result, shape, out)
  if out ~= nil then return arguments.deliver(result, out) end
  if #shape > 0 and fold.stored == fold.result then return result end
  local value
  if #shape > 0 then
    value = result:astype(fold.result.dtype)
  else
    value = result:get()
  end
  result:free()
  return value
end

---@param fold kalua.Fold
---@param values any[] the operands; the list is used up
---@param options table axis, keepdims, out, init and neutral are read
---@return any
function folds.reduce(fold, values, options)
  local operation = fold.operation
  local shape, flat, first = core.broadcast_shape(operation, unpack(values))

  local folded = layout.folded_axes(operation, options.axis, #shape)
  local reduced, length =
    layout.reduced_shape(shape, folded, arguments.flag(operation, options, "keepdims"))
  local init, neutral = value_option(fold, options, "init"), value_option(fold, options, "neutral")
  if length == 0 and fold.operator.needs_elements and not (init or neutral) then
    local advice = fold.defines.EXTREME and "check the size first" or "give init for that case"
    local message = "%s: there are no elements to choose from in shape %s; %s"
    check.fail(message, operation, arguments.shape_text(shape), advice)
  end

  local result = result_for(fold, values, first, reduced, options.out)
  local outputs = #reduced == 0 and 1 or result.size
  if outputs > 0 then
    local view = (length == 0 or flat and not folded) and layout.flat(outputs, length, 1)
      or layout.strided(shape, folded, fold.form, values, fold.order)
    neutral = neutral or fold.operator.neutral
    launch.reduce {
      fold = fold,
      view = view,
      result = result,
      values = values,
      init = init or neutral,
      neutral = neutral,
    }
  end
  return conclude(fold, result, reduced, options.out)
end

---Scans into `result`, along one axis or else through all elements.
---@param fold kalua.Fold
---@param result kalua.Array
---@param values any[] the array, and the runs' starts for a fold by key
---@param axis integer?
---@param options table exclusive, init and neutral are read
function folds.scan_into(fold, result, values, axis, options)
  local exclusive = arguments.flag(fold.operation, options, "exclusive")
  local shape, flat = core.broadcast_shape(fold.operation, values[1])
  local size = size_of(shape)
  if size == 0 then return end
  local view = flat and not axis and layout.flat(1, size, 1)
    or layout.strided(shape, axis and { [axis] = true }, fold.form, values, fold.order)
  local given = value_option(fold, options, "neutral")
  local neutral = given or fold.operator.neutral
  local seamless = given or fold.operator.seamless or neutral
  local init = value_option(fold, options, "init") or exclusive and neutral or seamless
  launch.scan({
    fold = fold,
    view = view,
    result = result,
    values = values,
    init = init,
    neutral = seamless,
  }, exclusive)
end

---@param fold kalua.Fold
---@param a kalua.Array
---@param options table axis, out and those of scan_into are read
---@return kalua.Array
function folds.scan(fold, a, options)
  local out, values = options.out, { a }
  local axis = options.axis ~= nil and arguments.axis(fold.operation, options.axis, a.ndim) or nil
  local in_place = rawequal(out, a)
    and a.dtype == fold.stored.dtype
    and (axis or a.ndim == 1)
    and select(2, core.broadcast_shape(fold.operation, a))
  local result = in_place and a or result_for(fold, values, a, axis and a.shape or { a.size }, out)
  folds.scan_into(fold, result, values, axis, options)
  return arguments.deliver(result, out)
end

return folds
