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
local routine = require "kalua.internal.routine"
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

---The steps before and after the host learns how many elements are kept.
---@class kalua.CompactionSteps
---@field count fun(tested: kalua.Array, source: kalua.Array): kalua.Array, kalua.Array?
---@field write fun(count: integer, base: integer, ...: kalua.Array?): kalua.Array

---@type fun(machine: table, operation: string, mode: string, ...: any): kalua.CompactionSteps
local steps_for = memoise(function(machine, operation, mode, info, item)
  local kernel = tiles.kernel("compact.cl", machine, {
    label = operation,
    types = dtypes.structs(item),
    defines = {
      TESTED = info.stored,
      DECODE = info.decode,
      RUNS = mode:find("runs") and 1 or 0,
      MARKS = mode == "marked runs" and 1 or 0,
      ITEM = item.stored,
      POSITIONS = mode == "positions" and 1 or 0,
    },
  })

  local function count(tested, source)
    local size = tested.size
    local parts, run, range = tiles.share(machine, size)
    local ends = core.empty_beside(operation, tested, parts, "i64")
    local marked = mode == "marked runs"
    local marks = marked and core.empty_beside(operation, tested, size, "bool") or ends
    kernel:over(range, ends, ends, marks, COUNT, size, parts, run, tested, source, 0)
    if parts > 1 then
      kernel:over(range / parts, ends, ends, marks, OFFSETS, size, parts, run, tested, source, 0)
    end
    if marked then return ends, marks end
    return ends
  end

  local function write(length, base, tested, source, ends, marks)
    local size, kept = tested.size, core.empty_beside(operation, tested, length, item.dtype)
    local parts, run, range = tiles.share(machine, size)
    if length > 0 then
      kernel:over(range, kept, ends, marks or ends, WRITE, size, parts, run, tested, source, base)
    end
    return kept
  end

  return { count = routine.new(count), write = routine.new(write) }
end)

---@param operation string
---@param mode kalua.Compaction
---@param tested kalua.Array contiguous, as is `source`
---@param item kalua.TypeInfo the result's type
---@param source kalua.Array
---@param base integer?
---@return kalua.Array kept
---@return kalua.Array? marks for "marked runs": whether each element starts one
local function compact(operation, mode, tested, item, source, base)
  local steps = steps_for(tiles.machine(tested), operation, mode, dtypes.of(tested.dtype), item)
  local ends, marks = steps.count(tested, source)
  local kept = steps.write(ends[-1], base or 0, tested, source, ends, marks)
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

---A function that folds the rows of `values` within each run of equal keys, and gives the first key
---and the total of each.
---@type fun(operation: string, op: string, text: string, ...: kalua.TypeInfo): function
local run_folder = memoise(function(operation, op, text, from, to)
  local form = operands.form(operation, text, { operands.ARRAY[from.dtype] }, to)
  local fold = folds.new(form, op, { scans = true, keyed = true, finish = "total.value" })

  local total = routine.new(function(runs, values, marks, neutral)
    local totals = core.empty_beside(operation, values, { runs, unpack(values.shape, 2) }, to.dtype)
    folds.scan_into(fold, totals, { values, marks }, 1, { neutral = neutral })
    return totals
  end)

  return function(keys, values, neutral)
    keys = keys:contiguous()
    local firsts, marks = compact(operation, "marked runs", keys, dtypes.of(keys.dtype), keys)
    ---@cast marks -nil
    local totals = total(firsts.size, values, marks, neutral)
    marks:free()
    return firsts, totals
  end
end)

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
  return run_folder(operation, op, "operand1", info, working)(keys, values, options.neutral)
end

function compaction.unique(a, options)
  local info = arguments.numbers("unique", a)
  options = check.options("unique", options, UNIQUE_OPTIONS)
  local counted = arguments.flag("unique", options, "counts")
  local sorted = ka.sort(a:contiguous():reshape(a.size))
  local values, counts
  if counted then
    values, counts = run_folder("unique", "+", "1", info, dtypes.of("i64"))(sorted, sorted)
  else
    values = compact("unique", "runs", sorted, info, sorted)
  end
  sorted:free()
  if counted then return values, counts end
  return values
end

return compaction
