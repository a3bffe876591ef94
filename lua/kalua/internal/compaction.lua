-- Keeping some of an array's elements, by a mask or one for each run: drives kernels/compact.cl.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local folds = require "kalua.internal.fold"
local ka = require "kalua.internal.namespace"
local memoise = require "kalua.internal.memoise"
local operands = require "kalua.internal.operands"
local operator = require "kalua.internal.fold.operator"
local tiles = require "kalua.internal.tiles"

local compaction = {}

-- compact.cl's steps.
local COUNT, OFFSETS, WRITE = 0, 1, 2

local SELECT_OPTIONS = { "axis" }
local NONZERO_OPTIONS = { "base", "dtype" }
local UNIQUE_OPTIONS = { "counts" }
local KEYED_OPTIONS = { "neutral", "dtype" }

---What is kept: "elements" or "positions" by a mask, or the first of "runs" or "marked runs".
---@alias kalua.Compaction "elements"|"positions"|"runs"|"marked runs"

local kernel_for = memoise(function(machine, operation, mode, tested, item)
  return tiles.kernel("compact.cl", machine, {
    label = operation,
    types = dtypes.structs(item),
    defines = {
      TESTED = tested.stored,
      DECODE = tested.decode,
      RUNS = mode:find("runs") and 1 or 0,
      MARKS = mode == "marked runs" and 1 or 0,
      ITEM = item.stored,
      POSITIONS = mode == "positions" and 1 or 0,
    },
  })
end)

---@param operation string
---@param mode kalua.Compaction
---@param tested kalua.Array contiguous, as is `source`
---@param item kalua.TypeInfo the result's type
---@param source kalua.Array
---@param base integer?
---@return kalua.Array kept
---@return kalua.Array marks for "marked runs": whether each element starts one
local function compact(operation, mode, tested, item, source, base)
  local machine, size = tiles.machine(tested), tested.size
  local kernel = kernel_for(machine, operation, mode, dtypes.of(tested.dtype), item)
  local parts, run, range = tiles.share(machine, size)
  local ends = core.empty_beside(operation, tested, parts, "i64")
  local marks = mode == "marked runs" and core.empty_beside(operation, tested, size, "bool") or ends

  kernel:over(range, ends, ends, marks, COUNT, size, parts, run, tested, source, 0)
  if parts > 1 then
    kernel:over(range / parts, ends, ends, marks, OFFSETS, size, parts, run, tested, source, 0)
  end
  local count = ends[parts]
  local kept = core.empty_beside(operation, tested, count, item.dtype)
  if count > 0 then
    kernel:over(range, kept, ends, marks, WRITE, size, parts, run, tested, source, base or 0)
  end
  ends:free()
  return kept, marks
end

function compaction.nonzero(a, options)
  arguments.numbers("nonzero", a)
  options = check.options("nonzero", options, NONZERO_OPTIONS)
  local base = arguments.base("nonzero", options.base)
  local index = arguments.index_type("nonzero", options.dtype, a.size - 1 + base)
  a = a:contiguous()
  return (compact("nonzero", "positions", a, index, a, base))
end

---The slices along an axis for which a 1-D mask holds.
---@param a kalua.Array
---@param mask kalua.Array
---@param given any the axis option
---@return kalua.Array
local function select_slices(a, mask, given)
  local axis = a.ndim > 0 and arguments.axis("select", given == nil and 1 or given, a.ndim)
  if not axis or mask.ndim ~= 1 or mask.size ~= a.shape[axis] then
    local message = "select: the mask has shape %s; it needs the array's shape, %s, or one element "
      .. "for each position along the axis"
    check.fail(message, arguments.shape_text(mask.shape), arguments.shape_text(a.shape))
  end
  local positions = compact("select", "positions", mask, dtypes.of("i64"), mask, 1)
  local slices = ka.take(a, positions, { axis = given })
  positions:free()
  return slices
end

function compaction.select(a, mask, options)
  local info = arguments.array("select", a)
  arguments.numbers("select", mask, "the mask")
  arguments.same_device("select", a, mask)
  options = check.options("select", options, SELECT_OPTIONS)
  if options.axis ~= nil or not arguments.same_shape(a.shape, mask.shape) then
    return select_slices(a, mask:contiguous(), options.axis)
  end
  return (compact("select", "elements", mask:contiguous(), info, a:contiguous()))
end

local keyed_fold = memoise(function(operation, op, text, from, to)
  local form = operands.form(operation, text, { operands.ARRAY[from.dtype] }, to)
  return folds.new(form, op, { scans = true, keyed = true, finish = "total.value" })
end)

---Folds the rows of `values` within each run of equal keys.
---@param fold kalua.Fold
---@param keys kalua.Array
---@param values kalua.Array
---@param neutral any
---@return kalua.Array keys
---@return kalua.Array totals
local function fold_runs(fold, keys, values, neutral)
  keys = keys:contiguous()
  local firsts, marks = compact(fold.operation, "marked runs", keys, dtypes.of(keys.dtype), keys)
  local shape = values.shape
  local rows = { firsts.size, unpack(shape, 2) }
  local totals = core.empty_beside(fold.operation, values, rows, fold.result.dtype)
  folds.scan_into(fold, totals, { values, marks }, 1, { neutral = neutral })
  marks:free()
  return firsts, totals
end

function compaction.reduce_by_key(op, keys, values, options)
  local operation = "reduce_by_key"
  options = check.options(operation, options, KEYED_OPTIONS)
  operator.check(operation, op, options.neutral)
  arguments.numbers(operation, keys, "the keys")
  local info = arguments.array(operation, values, "the values")
  arguments.same_device(operation, keys, values)
  if keys.ndim ~= 1 or values.ndim == 0 or #values ~= #keys then
    local message = "%s: needs 1-D keys with a value or a row for each, not shapes %s and %s"
    local keys_shape = arguments.shape_text(keys.shape)
    check.fail(message, operation, keys_shape, arguments.shape_text(values.shape))
  end
  local working = operator.working_type(operation, options, operator.total_type(op, info))
  local fold = keyed_fold(operation, op, "operand1", info, working)
  return fold_runs(fold, keys, values, options.neutral)
end

function compaction.unique(a, options)
  local info = arguments.numbers("unique", a)
  options = check.options("unique", options, UNIQUE_OPTIONS)
  local counted = arguments.flag("unique", options, "counts")
  local sorted = ka.sort(a:contiguous():reshape(a.size))
  local values, counts
  if counted then
    values, counts =
      fold_runs(keyed_fold("unique", "+", "1", info, dtypes.of("i64")), sorted, sorted)
  else
    values = compact("unique", "runs", sorted, info, sorted)
  end
  sorted:free()
  if counted then return values, counts end
  return values
end

return compaction
