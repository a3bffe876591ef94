-- kalua's own kernels, from the files of kernels/ that are built into the binary.

local core = require "kalua.core"
local kernel = require "kalua.internal.kernel"

local library = {}

---They run without bounds checks, unless KALUA_CHECK_LIBRARY is set.
---@param file string a name within kernels/
---@param options? kalua.KernelOptions
---@return kalua.Kernel
function library.kernel(file, options)
  local path = "kernels/" .. file
  local origin =
    { text = assert(core.embedded_text(path), path), file = path, line = 1, embedded = true }
  return kernel.with(
    kernel.new(origin, options),
    { inbounds = not os.getenv "KALUA_CHECK_LIBRARY" }
  )
end

return library
