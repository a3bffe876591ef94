-- For `luarocks make` in a checkout. The README lists the system libraries that the build needs.
rockspec_format = "3.0"
package = "kalua"
version = "scm-1"
source = { url = "git+file://." }
description = {
  summary = "Lua-scriptable host for OpenCL kernels and device arrays",
  detailed = "The `kalua` command, and the `kalua` module for LuaJIT.",
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua == 5.1" }
build = {
  type = "cmake",
  variables = {
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
    KALUA_MODULE_DIR = "lib",
  },
  copy_directories = {},
}
