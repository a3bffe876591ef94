-- How the kernels of kernels/matmul/ are told of their operands: the types, and the strides.

local arguments = require "kalua.internal.arguments"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local library = require "kalua.internal.library"
local memoise = require "kalua.internal.memoise"

local factors = {}

---The C type that products are summed in. Unsigned sums wrap as every integer type's should.
---@param result kalua.TypeInfo
---@return string
function factors.sum_type(result)
  if result.kind == "float" then return result.value end
  return result.size == 8 and "ulong" or "uint"
end

---@param info kalua.TypeInfo
---@return string
local function reader(info)
  return info.dtype == "f16" and "(Sum)from_half(x)" or "(Sum)(x)"
end

local WRITERS = { f16 = "to_half(x)", bool = "((x) != 0)" }

local compiled = memoise(function(file, left, right, result, sizes, group)
  left, right, result = dtypes.of(left), dtypes.of(right), dtypes.of(result)
  local defines = {
    SUM = factors.sum_type(result),
    LEFT = left.stored,
    RIGHT = right.stored,
    RESULT = result.stored,
    ["READ_LEFT(x)"] = reader(left),
    ["READ_RIGHT(x)"] = reader(right),
    ["WRITE(x)"] = WRITERS[result.dtype] or "(x)",
  }
  for name, size in sizes:gmatch "([%u_]+)=(%d+)" do
    defines[name] = size
  end
  return library.kernel(file, { defines = defines, label = "matmul", group = group })
end)

---The kernel in a file, for a product's types.
---@param file string
---@param product kalua.Product
---@param dtype kalua.Dtype what the kernel writes
---@param sizes string further defines, such as "K=3 N=4"
---@param group integer?
---@return kalua.Kernel
function factors.kernel(file, product, dtype, sizes, group)
  return compiled(file, product.a.dtype, product.b.dtype, dtype, sizes, group)
end

---An operand whose matrices lie evenly spaced, which takes a copy if they do not.
---@param a kalua.Array
---@param batch integer[] the shape of the stack
---@return kalua.Array
---@return integer matrix_stride
---@return integer row_stride
---@return integer column_stride
function factors.stacked(a, batch)
  local shape = table.move(a.shape, a.ndim - 1, a.ndim, #batch + 1, { unpack(batch) })
  local rows, columns = shape[#shape - 1], shape[#shape]
  if #batch == 1 or a.size == rows * columns then
    local ndim = math.max(3, a.ndim)
    local strides = core.broadcast_strides(a, ndim)
    return a, strides[ndim - 2], strides[ndim - 1], strides[ndim]
  end
  local whole = arguments.same_shape(a.shape, shape) and a:contiguous()
    or core.empty_beside("matmul", a, shape, a.dtype):assign(a)
  return whole, rows * columns, columns, 1
end

return factors
