-- The element-by-element functions: which type each computes in, by NumPy 2's rules, and its C.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local elementwise = require "kalua.internal.elementwise"
local operands = require "kalua.internal.operands"
local routine = require "kalua.internal.routine"

local operators = {}

---In the C texts, X, Y, Z and W are the operands, converted to the type of the computation.
---@class (private) kalua.ElementFunction
---@field name string in messages
---@field any string? C for every kind of type that has none below
---@field float string?
---@field integer string? for bool as well, if that has none
---@field bool string|false? false refuses bool
---@field wraps boolean? integers are computed unsigned, which C lets overflow
---@field lift (fun(info: kalua.TypeInfo): kalua.TypeInfo)? applied to each operand's type
---@field widen (fun(info: kalua.TypeInfo): kalua.TypeInfo)? applied to their common type
---@field predicate boolean? the result is bool
---@field compares string? the C operator, which is exact for integers of any two types
---@field truths integer? this many operands come first that are only tested against zero
---@field guard (fun(common: kalua.TypeInfo, ...: any))? refuses values that have no result
---@field forms table?

---@class (private) kalua.FunctionForm: kalua.Form
---@field common kalua.TypeInfo the type of the computation
---@field scalars integer[] their positions among the operands

-- Lua's numbers are weak: they take their type from the arrays that they meet.
local WHOLE, FRACTION = {}, {}
local DEFAULT = {}
local OPTIONS = { "out", "dtype" }
local PLACEHOLDERS = { X = 1, Y = 2, Z = 3, W = 4 }
local branch = operands.branch

---@param operation string
---@param value any
---@return kalua.OperandKind
local function kind_of(operation, value)
  if type(value) == "number" then
    return value % 1 == 0 and value >= -2 ^ 63 and value < 2 ^ 64 and WHOLE or FRACTION
  end
  return dtypes.of_long(value) and WHOLE or operands.kind(operation, value)
end

---The types that decide the type of the computation: weak scalars count only where they are of a
---higher kind than every other operand.
---@param op kalua.ElementFunction
---@param kinds kalua.OperandKind[]
---@return kalua.TypeInfo[]
local function deciding_types(op, kinds)
  local infos, seen = {}, {}
  for k = (op.truths or 0) + 1, #kinds do
    local info = kinds[k].info
    infos[#infos + 1] = info
    seen[info and info.kind or kinds[k]] = true
  end
  if seen[FRACTION] and not seen.float then
    infos[#infos + 1] = dtypes.of("f64")
  elseif seen[WHOLE] and not (seen.float or seen.signed or seen.unsigned) then
    infos[#infos + 1] = dtypes.of("i64")
  end
  return infos
end

---@param op kalua.ElementFunction
---@param kinds kalua.OperandKind[]
---@param dtype any the user's choice, or nil
---@return kalua.TypeInfo
local function common_type(op, kinds, dtype)
  local common = dtypes.of("bool")
  for _, info in ipairs(deciding_types(op, kinds)) do
    if dtype then dtypes.check_store(op.name, info, dtypes.number(dtype, op.name)) end
    common = dtypes.promote(common, op.lift and op.lift(info) or info)
  end
  common = dtype and dtypes.of(dtype) or common
  local widen = op.widen or op.lift
  if widen and dtype and widen(common) ~= common then
    check.fail("%s: cannot be computed in %s; use %s", op.name, common.name, widen(common).name)
  end
  return widen and widen(common) or common
end

---@param op kalua.ElementFunction
---@param common kalua.TypeInfo
---@return string
local function template_for(op, common)
  if common.kind == "bool" and op.bool == false then
    check.fail('%s: is not defined for bool; use the logical functions, or :astype("i8")', op.name)
  end
  local own = common.kind == "float" and op.float
    or common.kind == "bool" and op.bool
    or common.kind ~= "float" and op.integer
  return own or op.any or "X " .. op.compares .. " Y"
end

---Whether a signed type meets u64, so that only a float could stand for both.
---@param kinds kalua.OperandKind[]
---@param common kalua.TypeInfo
---@return boolean
local function mixes_signs(kinds, common)
  local a, b = kinds[1].info, kinds[2].info
  if common.kind ~= "float" or not (a and b) then return false end
  return dtypes.is_integer(a) and dtypes.is_integer(b)
end

---@param op kalua.ElementFunction
---@param kinds kalua.OperandKind[]
---@param common kalua.TypeInfo
---@return string
local function c_text(op, kinds, common)
  if op.compares and mixes_signs(kinds, common) then
    local casts = kinds[1].info.kind == "signed" and { "long", "ulong" } or { "ulong", "long" }
    return ("(compare_mixed((%s)operand1, (%s)operand2) %s 0)"):format(
      casts[1],
      casts[2],
      op.compares
    )
  end
  local cast = common.kind == "bool" and "(bool)" or "(" .. common.value .. ")"
  if op.wraps and dtypes.is_integer(common) then
    cast = common.size == 8 and "(ulong)" or "(uint)"
  end
  local text = template_for(op, common):gsub("%f[%w_][XYZW]%f[^%w_]", function(placeholder)
    local k = PLACEHOLDERS[placeholder]
    return k <= (op.truths or 0) and ("(operand%d != 0)"):format(k)
      or ("(%s%s)"):format(cast, operands.toward(k, kinds[k].info or common, common))
  end)
  return op.predicate and "(" .. text .. ")" or ("((%s)(%s))"):format(common.value, text)
end

---@param op kalua.ElementFunction
---@param dtype any
---@param stored kalua.TypeInfo? the type of `out`
---@param ... any the operands
---@return kalua.FunctionForm
local function make_form(op, dtype, stored, ...)
  local kinds, scalars = {}, {}
  for k = 1, select("#", ...) do
    kinds[k] = kind_of(op.name, (select(k, ...)))
    if kinds[k].info then dtypes.number(kinds[k].info.dtype, op.name) end
  end
  local common = common_type(op, kinds, dtype)
  for k, kind in ipairs(kinds) do
    kinds[k] = kind.info and kind or operands.SCALAR[common.dtype]
    scalars[#scalars + 1] = not kind.array and k or nil
  end
  local result = op.predicate and dtypes.of("bool") or common
  dtypes.check_store(op.name, result, stored or result)
  local form = operands.form(op.name, c_text(op, kinds, common), kinds, stored or result)
  ---@cast form kalua.FunctionForm
  form.common, form.scalars = common, scalars
  return form
end

---@param op kalua.ElementFunction
---@param options table? `out` and `dtype`
---@param ... any
---@return kalua.FunctionForm
local function form_for(op, options, ...)
  local node = branch(op, "forms")
  for k = 1, select("#", ...) do
    node = branch(node, kind_of(op.name, (select(k, ...))))
  end
  options = check.options(op.name, options, OPTIONS)
  local stored = options.out ~= nil and arguments.array(op.name, options.out, "out") or nil
  local dtype = options.dtype
  if dtype ~= nil then node = branch(branch(node, OPTIONS), dtypes.of(dtype, op.name)) end
  node[stored or DEFAULT] = node[stored or DEFAULT] or make_form(op, dtype, stored, ...)
  return node[stored or DEFAULT]
end

---Scalars may be typed, or have to be rounded to f16 or to fit an integer.
---@param op kalua.ElementFunction
---@param options table?
---@param ... any
---@return kalua.Array
local function run(op, options, ...)
  local form, values = form_for(op, options, ...), { ... }
  local common = form.common
  if op.guard then op.guard(common, ...) end
  for _, k in ipairs(form.scalars) do
    local value = values[k]
    if kind_of(op.name, value).info then
      values[k] = operands.plain(value)
    elseif common.dtype == "f16" then
      values[k] = core.round_to_half(tonumber(value))
    elseif common.kind == "float" or dtypes.holds(common, value) then
      values[k] = op.guard and value or routine.varying(value)
    elseif op.compares then
      local ka = require "kalua.internal.namespace"
      values = { ... }
      values[k] = value < 0 and ka.i64(value) or ka.u64(value)
      return run(op, options, unpack(values))
    else
      local message =
        "%s: %s does not fit %s; convert the array with :astype, or the number with ka.f64"
      check.fail(message, op.name, check.describe(value), common.name)
    end
  end
  return elementwise.run(form, options and options.out, unpack(values))
end

---For a public function that chooses the operator, or prepares its operands.
---@param op kalua.ElementFunction
---@return fun(options: table?, ...: any): kalua.Array
function operators.new(op)
  return routine.new(function(options, ...)
    return run(op, options, ...)
  end)
end

---A value that is only tested against zero. A Lua number is tested here, needing no type.
---@param value any
---@return any
function operators.truth(value)
  if type(value) == "number" or dtypes.of_long(value) then return value ~= 0 end
  return value
end

---@param op kalua.ElementFunction
---@return fun(x: any, options: table?): kalua.Array
function operators.unary(op)
  return routine.new(function(x, options)
    return run(op, options, x)
  end)
end

---@param op kalua.ElementFunction
---@return fun(x: any, y: any, options: table?): kalua.Array
function operators.binary(op)
  return routine.new(function(x, y, options)
    return run(op, options, x, y)
  end)
end

return operators
