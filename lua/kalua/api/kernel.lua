-- Kernels: OpenCL C on the prelude.

local core = require "kalua.core"
local kernel = require "kalua.internal.kernel"
local source = require "kalua.internal.source"

---@class kalua
local ka = require "kalua.internal.namespace"

---@class kalua.KernelOptions
---@field file? string The source's path, when the options are the only argument.
---@field range? kalua.Shape The items to run. Default: the first array's shape.
---@field group? integer|string|(integer|string)[] The work-group's shape; a string names a define.
---@field name? string Which kernel, when the source has several.
---@field defines? table<string, any> Macros: whole numbers, typed numbers, booleans or C text.
---@field include? string|string[] Folders for `#include`, after the source's own.
---@field types? kalua.Struct[] Structs to declare, under their names.
---@field index? "i64"|"i32" The width of `ka_int`. Default: "i64".
---@field subgroup? integer The sub-group width, a power of two.
---@field inbounds? boolean Drops the bounds checks.
---@field alias? boolean Allows a written array to overlap another argument.
---@field inline? boolean Whether a launch runs within the call, where the driver allows. Default: when surely brief.
---@field label? string Stands for the kernel in errors and profiles; build errors shrink to one line.

---@class kalua.KernelInfo
---@field name string The kernel's name.
---@field items integer The number of items in the range.
---@field group integer[] The work-group's shape.
---@field layout "swept"|"direct"|"folded" How the range is laid over the device.
---@field max_group_size integer The most items that a group of this kernel may have.
---@field local_memory integer The bytes of local memory that a group takes.
---@field subgroups? "native"|"emulated" The form of its shuffles, if it has any.
---@field subgroup_size? integer Their width.
---@field checks integer The subscripts that are tested on the device.
---@field unchecked string[] The arrays that are also reached in ways that are not checked.
---@field arrays_written integer[] The positions of the arguments that it may write to.
---@field key string A hash of the preprocessed text.

---A kernel. `k(args...)` checks the arguments and launches it, compiling it first if need be.
---@class kalua.Kernel
---@field options kalua.KernelOptions A copy of its options.
---@overload fun(...: any)
local Kernel = {}

---Returns a cheap copy with other options. New `defines` are added to the old ones.
---@type fun(self: kalua.Kernel, options: kalua.KernelOptions): kalua.Kernel
Kernel.with = kernel.with

---Launches over `range`, as `k:with{range = range}(...)` does, but makes no garbage.
---@type fun(self: kalua.Kernel, range: kalua.Shape, ...: any)
Kernel.over = core.kernel_over

---Returns the text that the driver is given for these arguments.
---@type fun(self: kalua.Kernel, ...: any): string
Kernel.source = core.kernel_source

---Compiles the kernel for these arguments, and describes the launch without running it.
---@type fun(self: kalua.Kernel, ...: any): kalua.KernelInfo
Kernel.info = core.kernel_info

core.Kernel = Kernel

core.kernel_metatable.__index = function(k, key)
  return Kernel[key] or key == "options" and kernel.options(k) or nil
end

core.kernel_metatable.__tostring = function(k)
  local state = core.kernel_state(k)
  local name = state.options.name or state.origin.text:match "kernel%s+void%s+([%w_]+)"
  return ("kernel %s(%s:%d)"):format(
    name and name .. " " or "",
    state.origin.file,
    state.origin.line
  )
end

---Makes a kernel from OpenCL C 1.2 with the prelude in scope: `ka.kernel(source, options)`, or
---`ka.kernel{file = path, ...}`. It is read and compiled at its first launch.
---@param text string|kalua.KernelOptions The source, or options that include `file`.
---@param options? kalua.KernelOptions
---@return kalua.Kernel
function ka.kernel(text, options)
  return kernel.new(source.take("ka.kernel", text, options))
end

---Returns the argument for a `local T *` parameter: room for `count` elements in each group.
---@type fun(count: integer): userdata
ka.scratch = core.scratch
