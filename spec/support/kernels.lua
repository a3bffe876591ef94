-- What the specs of kernels share.

local assert = require "luassert"
local support = require "spec.support"

local kernels = {}

kernels.SAXPY = [=[
kernel void saxpy(global T *z, T a, global const T *x, global const T *y) {
  const ka_int i = ka_index();
  z[i] = a * x[i] + y[i];
}]=]

-- The list f(1), ..., f(count); by default 1, ..., count.
function kernels.list(count, f)
  local list = {}
  for i = 1, count do
    list[i] = f and f(i) or i
  end
  return list
end

---How many conditions the running kernel tests for its group's agreement.
---@param k kalua.Kernel
---@param ... any its arguments
---@return integer
function kernels.tested_conditions(k, ...)
  return select(2, k:source(...):gsub("KA_AGREED_%u+%(%d", ""))
end

---@param source string OpenCL C
---@return string path of a SPIR-V module
function kernels.spirv(source)
  local folder = support.folder { ["k.cl"] = source }
  local made = support.shell(
    "clang-15 -c -cl-std=CL1.2 -target spir64 -O0 -emit-llvm k.cl -o k.bc && llvm-spirv-15 --spirv-max-version=1.1 k.bc -o k.spv",
    { cwd = folder }
  )
  assert(made.status == 0, made.stderr)
  return folder .. "/k.spv"
end

-- Asserts that `action` raises an error that holds each of the plain strings, and returns it.
function kernels.refuses(action, ...)
  local ok, message = pcall(action)
  assert(not ok, "expected an error")
  for _, part in ipairs { ... } do
    assert(message:find(part, 1, true), ("%q is missing from: %s"):format(part, message))
  end
  return message
end

return kernels
