-- matmul: NumPy's rules for shapes and types, and the choice between a reduction for products with
-- a vector, a kernel for small matrices, and the tiled one.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local dtypes = require "kalua.internal.dtypes"
local factors = require "kalua.internal.matmul.factors"
local folds = require "kalua.internal.fold"
local memoise = require "kalua.internal.memoise"
local operands = require "kalua.internal.operands"
local tiled = require "kalua.internal.matmul.tiled"

local matmul = {}

local OPTIONS = { "dtype", "out" }
-- Matrices on the right with at most this many rows and columns get a kernel made for their size,
-- if there are enough rows on the left to be worth it.
local SMALL_EDGE, MANY_ROWS = 8, 1024

---@class (private) kalua.Product
---@field a kalua.Array a view with two axes or more, to be freed
---@field b kalua.Array likewise
---@field info kalua.TypeInfo of the result
---@field batch integer[] the shape of the stack of products
---@field m integer
---@field n integer
---@field k integer

---@param a kalua.Array
---@param b kalua.Array
---@param fault string
local function refuse(a, b, fault)
  local left, right = arguments.shape_text(a.shape), arguments.shape_text(b.shape)
  check.fail("matmul: cannot multiply shapes %s and %s: %s", left, right, fault)
end

---@param a kalua.Array
---@param b kalua.Array
---@return integer[]
local function batch_shape(a, b)
  local left, right, batch = a.shape, b.shape, {}
  local ndim = math.max(#left, #right)
  for d = 1, ndim - 2 do
    local x, y = left[d + #left - ndim] or 1, right[d + #right - ndim] or 1
    if x ~= y and x ~= 1 and y ~= 1 then
      refuse(a, b, "the axes before the last two must be equal, or 1")
    end
    batch[d] = x == 1 and y or x
  end
  return batch
end

---@param a kalua.Array
---@param b kalua.Array
---@param info kalua.TypeInfo
---@return kalua.Product
---@return integer[] shape of the result, which has no axis for a 1-D operand
local function describe(a, b, info)
  if a.ndim == 0 or b.ndim == 0 then refuse(a, b, "use * to multiply by a number") end
  local left, right = a.shape, b.shape
  local k, right_k = left[#left], right[math.max(1, #right - 1)]
  if k ~= right_k then
    refuse(a, b, ("the first has %d columns, but the second has %d rows"):format(k, right_k))
  end
  local batch, m, n = batch_shape(a, b), left[#left - 1], #right > 1 and right[#right] or nil
  local shape = { unpack(batch) }
  shape[#shape + 1] = m
  shape[#shape + 1] = n
  return {
    a = a:reshape(m and left or { 1, k }),
    b = b:reshape(n and right or { k, 1 }),
    info = info,
    batch = batch,
    m = m or 1,
    n = n or 1,
    k = k,
  },
    shape
end

local sum_of_products = memoise(function(left, right, result)
  local text = result.kind == "bool" and "(operand1 && operand2)"
    or ("((%s)operand1 * (%s)operand2)"):format(factors.sum_type(result), factors.sum_type(result))
  local kinds = { operands.ARRAY[left], operands.ARRAY[right] }
  local form = operands.form("matmul", text, kinds, result)
  return folds.new(form, result.kind == "bool" and "max" or "+", {})
end)

---A view of an operand as a stack of `x` by `y` by `z` arrays.
---@param a kalua.Array
---@param ... integer x, y and z
---@return kalua.Array
local function spread(a, ...)
  local shape = table.move(a.shape, 1, a.ndim - 2, 1, {})
  return a:reshape(table.move({ ... }, 1, 3, #shape + 1, shape))
end

---@param product kalua.Product
---@param result kalua.Array
local function reduce_into(product, result)
  local a, b, m, n, k = product.a, product.b, product.m, product.n, product.k
  local shape = table.move({ m, n }, 1, 2, #product.batch + 1, { unpack(product.batch) })
  local fold = sum_of_products(a.dtype, b.dtype, product.info)
  local rows, columns = spread(a, m, k, 1), spread(b, 1, k, n)
  folds.reduce(fold, { rows, columns }, { axis = -2, out = result:reshape(shape) }):free()
  rows:free()
  columns:free()
end

---@param product kalua.Product
---@param result kalua.Array
local function multiply_rows(product, result)
  local sizes = ("K=%d N=%d"):format(product.k, product.n)
  local kernel = factors.kernel("matmul/small.cl", product, result.dtype, sizes)
  local a, a_batch, a_row, a_column = factors.stacked(product.a, product.batch)
  local range = { result.size / product.m / product.n, product.m }
  kernel:over(range, result, a, a_batch, a_row, a_column, factors.stacked(product.b, product.batch))
end

---@param a any
---@param b any
---@param options any
---@return any
function matmul.matmul(a, b, options)
  local left = arguments.numbers("matmul", a, "a")
  local right = arguments.numbers("matmul", b, "b")
  arguments.same_device("matmul", a, b)
  options = check.options("matmul", options, OPTIONS)
  local info, out = dtypes.promote(left, right), options.out
  if options.dtype ~= nil then
    dtypes.check_store("matmul", info, dtypes.of(options.dtype, "matmul"))
    info = dtypes.of(options.dtype)
  end
  local product, shape = describe(a, b, info)
  local result = arguments.result("matmul", out, shape, info, a, b)
  if result.size == 0 or product.k == 0 then
    result:fill(info.kind ~= "bool" and 0)
  elseif math.max(product.k, product.n) <= SMALL_EDGE and result.size >= MANY_ROWS * product.n then
    multiply_rows(product, result)
  elseif product.m == 1 or product.n == 1 then
    reduce_into(product, result)
  else
    tiled.multiply(product, result)
  end
  product.a:free()
  product.b:free()
  if out == nil and #shape == 0 then return result:get() end
  return arguments.deliver(result, out)
end

return matmul
