-- sort, argsort and sort_by_key: their arguments, and the turning of any axis into rows.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local jobs = require "kalua.internal.sort.job"
local merge = require "kalua.internal.sort.merge"
local movement = require "kalua.internal.movement"
local orders = require "kalua.internal.sort.order"
local radix = require "kalua.internal.sort.radix"
local short_rows = require "kalua.internal.sort.short_rows"

local sorting = {}

local SORT_OPTIONS = { "axis", "descending", "less", "out" }
local ARGSORT_OPTIONS = { "axis", "descending", "less", "out", "base", "dtype" }
local BY_KEY_OPTIONS = { "descending", "less" }

---@param job kalua.SortJob
---@param in_place boolean
local function run(job, in_place)
  job.in_place = in_place
  local driver = short_rows.suits(job) and short_rows
    or radix.suits(job) and not merge.fits_a_group(job) and radix
    or merge
  driver.sort(job)
  jobs.release(job)
end

---A view with `axis` and the last axis swapped.
---@param a kalua.Array
---@param axis integer
---@return kalua.Array
local function as_rows(a, axis)
  local axes = {}
  for d = 1, a.ndim do
    axes[d] = d
  end
  axes[axis], axes[a.ndim] = a.ndim, axis
  return a:transpose(axes)
end

---Sorts `a` along an axis into `result`: its keys, or with `base` their indices.
---@param order kalua.Order
---@param a kalua.Array
---@param axis integer
---@param result kalua.Array contiguous, and either apart from `a` or `a` itself
---@param base 0|1?
local function sort_into(order, a, axis, result, base)
  if a.size == 0 then return end
  local dtype, in_place = base and "i64" or a.dtype, rawequal(a, result)
  if axis == a.ndim and result.dtype == dtype then
    return run(jobs.new(order, a, result, nil, base), in_place)
  end
  local view = as_rows(a, axis)
  local rows = core.empty_beside(order.operation, a, view.shape, dtype)
  run(jobs.new(order, view, rows, result.dtype == dtype and result or nil, base), in_place)
  as_rows(result, axis):assign(rows):free()
  view:free()
  rows:free()
end

---@param operation string
---@param a kalua.Array
---@param options table
---@return integer
local function axis_of(operation, a, options)
  return arguments.axis(operation, options.axis == nil and -1 or options.axis, a.ndim)
end

---@param a any
---@param options any
---@return kalua.Array
function sorting.sort(a, options)
  local info = arguments.array("sort", a)
  options = check.options("sort", options, SORT_OPTIONS)
  local order, axis = orders.of("sort", info, options), axis_of("sort", a, options)
  -- A `less` that proves not to be an order must leave the array as it was.
  local in_place = rawequal(options.out, a) and a.is_contiguous and not order.less
  local result = in_place and a or arguments.result("sort", options.out, a.shape, info, a)
  sort_into(order, a, axis, result)
  return arguments.deliver(result, options.out)
end

---@param a any
---@param options any
---@return kalua.Array
function sorting.argsort(a, options)
  local info = arguments.array("argsort", a)
  options = check.options("argsort", options, ARGSORT_OPTIONS)
  local order, axis = orders.of("argsort", info, options), axis_of("argsort", a, options)
  local base = arguments.base("argsort", options.base)
  local dtype = options.dtype
    or options.out and arguments.array("argsort", options.out, "out").dtype
  local index = arguments.index_type("argsort", dtype, a.shape[axis] - 1 + base)
  local result = arguments.result("argsort", options.out, a.shape, index, a)
  sort_into(order, a, axis, result, base)
  return arguments.deliver(result, options.out)
end

---@param keys any
---@param values any
---@param options any
---@return kalua.Array keys
---@return kalua.Array values
function sorting.sort_by_key(keys, values, options)
  local operation = "sort_by_key"
  local info = arguments.array(operation, keys, "keys")
  arguments.array(operation, values, "values")
  arguments.same_device(operation, keys, values)
  local order = orders.of(operation, info, check.options(operation, options, BY_KEY_OPTIONS))
  if keys.ndim ~= 1 or values.shape[1] ~= keys.size then
    local message = "%s: needs 1-D keys and a row of values for each, not shapes %s and %s"
    local shapes = { arguments.shape_text(keys.shape), arguments.shape_text(values.shape) }
    check.fail(message, operation, unpack(shapes))
  end
  local places = arguments.result(operation, nil, keys.shape, dtypes.of("i64"), keys)
  sort_into(order, keys, 1, places, 0)
  local sorted_keys = movement.gather(operation, keys, places, 1, 0)
  local sorted_values = movement.gather(operation, values, places, 1, 0)
  places:free()
  return sorted_keys, sorted_values
end

return sorting
