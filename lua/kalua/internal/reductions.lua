-- The reductions and scans of api/reduce.lua, each as a fold with NumPy's choice of types.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local folds = require "kalua.internal.fold"
local ka = require "kalua.internal.namespace"
local layout = require "kalua.internal.fold.layout"
local memoise = require "kalua.internal.memoise"
local operands = require "kalua.internal.operands"
local operator = require "kalua.internal.fold.operator"

local reductions = {}

local ARRAY, SCALAR = operands.ARRAY, operands.SCALAR

local TRUTH_OPTIONS = { "axis", "keepdims", "out" }
local TYPED_OPTIONS = { "axis", "keepdims", "out", "dtype" }
local POSITION_OPTIONS = { "axis", "keepdims", "out", "dtype", "base" }
local SPREAD_OPTIONS = { "axis", "keepdims", "out", "dtype", "ddof" }
local NAMED_OPTIONS = { "axis", "keepdims", "out", "dtype", "init" }
local GENERAL_OPTIONS = { "axis", "keepdims", "out", "dtype", "init", "neutral" }
local CUMULATIVE_OPTIONS = { "axis", "exclusive", "out", "dtype", "init" }
local SCAN_OPTIONS = { "axis", "exclusive", "out", "dtype", "init", "neutral" }

---The number of elements that go into each result.
---@param operation string
---@param a kalua.Array
---@param axis any
---@return integer
local function length_of(operation, a, axis)
  return (select(2, layout.reduced_shape(a.shape, layout.folded_axes(operation, axis, a.ndim))))
end

-- By an operator -----------------------------------------------------------------------------------

local element_fold = memoise(function(operation, op, from, to, scans)
  return folds.new(operands.elements(operation, from, to), op, { scans = scans })
end)

---@param operation string
---@param op string
---@param a kalua.Array
---@param info kalua.TypeInfo
---@param options table
---@return any
local function reduce(operation, op, a, info, options)
  local working = operator.working_type(operation, options, operator.total_type(op, info))
  return folds.reduce(element_fold(operation, op, info, working), { a }, options)
end

function reductions.reduce(op, a, options)
  options = check.options("reduce", options, GENERAL_OPTIONS)
  operator.check("reduce", op, options.neutral)
  return reduce("reduce", op, a, arguments.array("reduce", a), options)
end

function reductions.named(operation, op, a, options)
  local info = arguments.numbers(operation, a)
  return reduce(operation, op, a, info, check.options(operation, options, NAMED_OPTIONS))
end

local expression_fold = memoise(function(form, op, text)
  return folds.new(form, op, { source = text })
end)

function reductions.mapreduce(text, op, given, options)
  options = check.options("mapreduce", options, GENERAL_OPTIONS)
  operator.check("mapreduce", op, options.neutral)
  local dtype = options.dtype
  if dtype == nil and options.out ~= nil then
    dtype = arguments.array("mapreduce", options.out, "out").dtype
  end
  local form, values = operands.bind("mapreduce", text, given, dtype, options.dtype == nil)
  return folds.reduce(expression_fold(form, op, text), values, options)
end

function reductions.scan(op, a, options)
  options = check.options("scan", options, SCAN_OPTIONS)
  operator.check("scan", op, options.neutral)
  local info = arguments.array("scan", a)
  local usual = info.kind == "bool" and operator.total_type(op, info) or info
  local working = operator.working_type("scan", options, usual)
  return folds.scan(element_fold("scan", op, info, working, true), a, options)
end

function reductions.cumulative(operation, op, a, options)
  local info = arguments.numbers(operation, a)
  options = check.options(operation, options, CUMULATIVE_OPTIONS)
  local working = operator.working_type(operation, options, operator.total_type(op, info))
  return folds.scan(element_fold(operation, op, info, working, true), a, options)
end

-- Truth and positions ------------------------------------------------------------------------------

local nonzero_fold = memoise(function(operation, op, from, to)
  return folds.new(operands.form(operation, "(operand1 != 0)", { ARRAY[from.dtype] }, to), op, {})
end)

function reductions.truth(operation, op, a, options)
  local fold = nonzero_fold(operation, op, arguments.numbers(operation, a), dtypes.of("bool"))
  return folds.reduce(fold, { a }, check.options(operation, options, TRUTH_OPTIONS))
end

---The integer type of a result that may be as large as `length_of(...) + shift`.
---@param operation string
---@param a kalua.Array
---@param options table
---@param shift integer
---@return kalua.TypeInfo
local function index_type(operation, a, options, shift)
  local dtype = options.dtype
  if dtype == nil and options.out ~= nil then
    local out = arguments.array(operation, options.out, "out")
    dtype = dtypes.is_integer(out) and out.dtype or nil
  end
  if dtype == nil then return dtypes.of("i64") end
  return arguments.index_type(operation, dtype, length_of(operation, a, options.axis) + shift)
end

function reductions.count(a, options)
  local info = arguments.numbers("count", a)
  options = check.options("count", options, TYPED_OPTIONS)
  local fold = nonzero_fold("count", "+", info, index_type("count", a, options, 0))
  return folds.reduce(fold, { a }, options)
end

local position_fold = memoise(function(operation, op, info, index)
  local kinds = { ARRAY[info.dtype], SCALAR.i64 }
  return folds.new(operands.form(operation, "operand1", kinds, info), op, {
    extreme = op == "min" and "<" or ">",
    finish = "total.position + operand2",
    result = index,
  })
end)

function reductions.position(operation, op, a, options)
  local info = arguments.numbers(operation, a)
  options = check.options(operation, options, POSITION_OPTIONS)
  local base = arguments.base(operation, options.base)
  local fold = position_fold(operation, op, info, index_type(operation, a, options, base - 1))
  return folds.reduce(fold, { a, base }, options)
end

-- Moments and products -----------------------------------------------------------------------------

---The float type that a call works in: for integers, the device's widest.
---@param operation string
---@param a kalua.Array
---@param info kalua.TypeInfo
---@param options table
---@return kalua.TypeInfo
local function float_type(operation, a, info, options)
  local usual = info.kind == "float" and info or dtypes.of(a.device.fp64 and "f64" or "f32")
  local working = operator.working_type(operation, options, usual)
  if working.kind ~= "float" then
    check.fail("%s: dtype must be a float type, not %s", operation, working.name)
  end
  return working
end

---@param info kalua.TypeInfo
---@return kalua.Dtype
local function computed_as(info)
  return info.dtype == "f16" and "f32" or info.dtype
end

local mean_fold = memoise(function(from, to)
  local kinds = { ARRAY[from.dtype], SCALAR[computed_as(to)] }
  local form = operands.form("mean", operands.toward(1, from, to), kinds, to)
  return folds.new(form, "+", { finish = "total / operand2" })
end)

function reductions.mean(a, options)
  local info = arguments.numbers("mean", a)
  options = check.options("mean", options, TYPED_OPTIONS)
  local fold = mean_fold(info, float_type("mean", a, info, options))
  return folds.reduce(fold, { a, length_of("mean", a, options.axis) }, options)
end

-- The first or second moment about operand2, over the divisor operand3; operand4 says which. So
-- one kernel makes both passes.
local moment_fold = memoise(function(operation, from, to)
  local kinds = { ARRAY[from.dtype], ARRAY[computed_as(to)], SCALAR[computed_as(to)], SCALAR.i32 }
  local deviation = ("((VALUE)%s - operand2)"):format(operands.toward(1, from, to))
  local text = ("((operand4 == 2 ? %s : 1) * %s)"):format(deviation, deviation)
  local root = "(operand4 == 2 ? sqrt(total / operand3) : total / operand3)"
  local finish = operation == "std" and root or "total / operand3"
  return folds.new(operands.form(operation, text, kinds, to), "+", { finish = finish })
end)

function reductions.spread(operation, a, options)
  local info = arguments.numbers(operation, a)
  options = check.options(operation, options, SPREAD_OPTIONS)
  local ddof = options.ddof == nil and 0 or options.ddof
  if type(ddof) ~= "number" or ddof ~= ddof then
    check.fail("%s: ddof must be a number, not %s", operation, arguments.describe(ddof))
  end
  local fold = moment_fold(operation, info, float_type(operation, a, info, options))
  local folded = layout.folded_axes(operation, options.axis, a.ndim)
  local shape, length = layout.reduced_shape(a.shape, folded, true)
  local zero = core.empty_beside(operation, a, shape, fold.stored.dtype)
  local mean = core.empty_beside(operation, a, shape, fold.stored.dtype)
  zero:fill(0)
  folds.reduce(fold, { a, zero, length, 1 }, { axis = options.axis, keepdims = true, out = mean })
  zero:free()
  local result = folds.reduce(fold, { a, mean, math.max(length - ddof, 0), 2 }, options)
  mean:free()
  return result
end

local PRODUCT = "((VALUE)%s * (VALUE)%s)"

local norm_fold = memoise(function(from, to)
  local element = operands.toward(1, from, to)
  local form = operands.form("norm", PRODUCT:format(element, element), { ARRAY[from.dtype] }, to)
  return folds.new(form, "+", { finish = "sqrt(total)" })
end)

function reductions.norm(a, options)
  local info = arguments.numbers("norm", a)
  options = check.options("norm", options, TYPED_OPTIONS)
  return folds.reduce(norm_fold(info, float_type("norm", a, info, options)), { a }, options)
end

local dot_fold = memoise(function(left, right, to)
  local kinds = { ARRAY[left.dtype], ARRAY[right.dtype] }
  local text = PRODUCT:format(operands.toward(1, left, to), operands.toward(2, right, to))
  return folds.new(operands.form("dot", text, kinds, to), "+", {})
end)

function reductions.dot(a, b, options)
  local left, right = arguments.numbers("dot", a), arguments.numbers("dot", b)
  options = check.options("dot", options, TYPED_OPTIONS)
  local usual = operator.total_type("+", dtypes.promote(left, right))
  local working = operator.working_type("dot", options, usual)
  if options.axis == nil and (a.ndim > 1 or b.ndim > 1) then
    if options.keepdims then check.fail("dot: keepdims needs an axis, or two vectors") end
    return ka.matmul(a, b, { dtype = working.dtype, out = options.out })
  elseif options.axis == nil and a.size ~= b.size then
    check.fail("dot: the arrays must have one length, not %d and %d", a.size, b.size)
  end
  return folds.reduce(dot_fold(left, right, working), { a, b }, options)
end

return reductions
