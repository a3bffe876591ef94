-- searchsorted: brings the sorted row and the needles to one type, and launches the search.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local orders = require "kalua.internal.sort.order"
local shapes = require "kalua.internal.sort.shapes"
local tiles = require "kalua.internal.tiles"

local search = {}

local OPERATION = "searchsorted"
local OPTIONS = { "side", "descending", "less", "base", "dtype", "out" }

---The needles as an array. One Lua value takes the sorted array's type if it can, and has no axes.
---@param sorted kalua.Array
---@param needles any
---@return kalua.Array
local function as_array(sorted, needles)
  local dtype, is_array = core.type_of(OPERATION, needles)
  if is_array then return needles end
  local one = core.empty_beside(OPERATION, sorted, {}, dtype or sorted.dtype)
  if pcall(core.fill, one, needles) then return one end
  if type(needles) ~= "number" and type(needles) ~= "cdata" then
    local message = "%s: needles must be an array or one %s value, not %s"
    check.fail(message, OPERATION, dtypes.of(sorted.dtype).name, arguments.describe(needles))
  end
  return core.empty_beside(OPERATION, sorted, {}, "f64"):fill(tonumber(needles))
end

---@param a kalua.TypeInfo
---@param b kalua.TypeInfo
---@return kalua.TypeInfo
local function common_type(a, b)
  if a == b then return a end
  if a.kind == "struct" or b.kind == "struct" then
    check.fail("%s: cannot look for %s among %s", OPERATION, b.name, a.name)
  end
  return dtypes.promote(a, b)
end

---@param a kalua.Array
---@param info kalua.TypeInfo
---@return kalua.Array
local function contiguous_as(a, info)
  return a.dtype == info.dtype and a:contiguous() or a:astype(info.dtype)
end

---@param side any
---@return 0|1
local function is_right(side)
  if side ~= nil and side ~= "left" and side ~= "right" then
    check.fail('%s: side must be "left" or "right", not %s', OPERATION, arguments.describe(side))
  end
  return side == "right" and 1 or 0
end

---@param order kalua.Order
---@param result kalua.Array
---@param sorted kalua.Array
---@param needles kalua.Array
---@param right 0|1
---@param base 0|1
local function launch(order, result, sorted, needles, right, base)
  local machine, count = tiles.machine(sorted), needles.size
  local batch = machine.gpu and 1 or shapes.CPU.search_batch
  local place = sorted.size < 2 ^ 31 - 1 and "int" or "long"
  local key = result.dtype .. place .. right .. batch
  order.kernels[key] = order.kernels[key]
    or orders.kernel(order, "sort/search.cl", machine, {
      defines = {
        INDEX = dtypes.of(result.dtype).c,
        PLACE = place,
        BATCH = batch,
        RIGHT = right,
        DESCENDING = order.descending,
      },
    })
  local shares = math.min(machine.items, math.ceil(count / shapes.CPU.search_needles))
  local range = machine.gpu and count or shares
  order.kernels[key]:over(range, result, sorted, needles, sorted.size, count, base)
end

---@param sorted any
---@param given any
---@param options any
---@return kalua.Array|integer
function search.searchsorted(sorted, given, options)
  local info = arguments.array(OPERATION, sorted, "sorted")
  options = check.options(OPERATION, options, OPTIONS)
  if sorted.ndim ~= 1 then
    local shape = arguments.shape_text(sorted.shape)
    check.fail("%s: sorted must have one axis, not shape %s; slice out a row", OPERATION, shape)
  end
  local needles, out = as_array(sorted, given), options.out
  arguments.same_device(OPERATION, sorted, needles)
  info = common_type(info, dtypes.of(needles.dtype))
  local order, right = orders.of(OPERATION, info, options), is_right(options.side)
  local base = arguments.base(OPERATION, options.base)
  local dtype = options.dtype or out and arguments.array(OPERATION, out, "out").dtype
  local index = arguments.index_type(OPERATION, dtype, sorted.size + base)
  local result = arguments.result(OPERATION, out, needles.shape, index, sorted, needles)
  launch(order, result, contiguous_as(sorted, info), contiguous_as(needles, info), right, base)
  if out == nil and not rawequal(needles, given) then return result:get() end
  return arguments.deliver(result, out)
end

return search
