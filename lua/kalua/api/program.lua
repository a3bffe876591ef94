-- Plain OpenCL: existing sources, SPIR-V modules and other libraries.

local check = require "kalua.internal.check"
local core = require "kalua.core"
local source = require "kalua.internal.source"

---@class kalua
local ka = require "kalua.internal.namespace"

local OPTIONS = { "defines", "include", "types", "flags" }
local SPIRV_OPTIONS = { "spirv", "types", "flags" }
local LAUNCH_OPTIONS = { "global", "group" }

---@class kalua.ProgramOptions
---@field file? string The source's path, when the options are the only argument.
---@field spirv? string The path of a SPIR-V module, in place of a source.
---@field defines? table<string, any> Macros, as for `ka.kernel`.
---@field include? string|string[] Folders for `#include`, after the source's own.
---@field types? kalua.Struct[] Structs that the source declares under the same names.
---@field flags? string Options for the driver's compiler.

---A kernel of a plain program. `k:with{global = ...}(args...)` launches it.
---@class kalua.PlainKernel
---@field name string The kernel's name.
---@field package program userdata
---@field package global? kalua.Shape
---@field package group? kalua.Shape
---@overload fun(...: any)
local PlainKernel = {}

local KERNEL = { __index = PlainKernel }

KERNEL.__call = function(k, ...)
  core.program_launch(k.program, k.name, k.global, k.group, ...)
end

KERNEL.__tostring = function(k)
  return "plain kernel " .. k.name
end

---@param sizes any
---@return any
local function snapshot(sizes)
  return type(sizes) == "table" and { unpack(sizes, 1, math.min(#sizes, 4)) } or sizes
end

---Returns a copy with these sizes, which are in OpenCL's own order: x, y, z.
---@param options {global?: kalua.Shape, group?: kalua.Shape}
---@return kalua.PlainKernel
function PlainKernel:with(options)
  if getmetatable(self) ~= KERNEL then
    check.fail "expected a kernel; write k:with{...}, with a colon"
  end
  options = check.options("with", options, LAUNCH_OPTIONS)
  local global, group =
    snapshot(options.global) or self.global, snapshot(options.group) or self.group
  return setmetatable(
    { program = self.program, name = self.name, global = global, group = group },
    KERNEL
  )
end

---@param names string[]
---@return table
local function program_metatable(names)
  local listed = #names > 0 and table.concat(names, ", ") or "none"
  return {
    __index = function(_, name)
      check.fail("the program has no kernel '%s'; it has %s", tostring(name), listed)
    end,
    __tostring = function()
      return "program with kernels: " .. listed
    end,
  }
end

---Builds existing OpenCL C or SPIR-V as it is, with no prelude and no bounds checks, and returns its
---kernels by name: `ka.program(source, options)`, `ka.program{file = path}`, `ka.program{spirv = path}`.
---@param text string|kalua.ProgramOptions The source, or options that include `file` or `spirv`.
---@param options? kalua.ProgramOptions
---@return table<string, kalua.PlainKernel>
function ka.program(text, options)
  local is_spirv = type(text) == "table" and text.spirv ~= nil and options == nil
  local origin
  if is_spirv then
    options = check.options("ka.program", text, SPIRV_OPTIONS)
    origin = source.read("ka.program", options.spirv)
  else
    origin, options = source.take("ka.program", text, options)
    options = check.options("ka.program", options, OPTIONS)
  end
  local flags = options.flags or ""
  if type(flags) ~= "string" then
    check.fail("ka.program: `flags` must be a string, not %s", check.describe(flags))
  end
  local program, names =
    core.program(source.describe("ka.program", origin, options), is_spirv, flags)
  local kernels = {}
  for _, name in ipairs(names) do
    kernels[name] = setmetatable({ program = program, name = name }, KERNEL)
  end
  return setmetatable(kernels, program_metatable(names))
end

---@class kalua.Handles
---@field context lightuserdata The `cl_context`.
---@field device lightuserdata The `cl_device_id`.
---@field queue lightuserdata The `cl_command_queue`; work put on it is in order with kalua's.
---@field buffer lightuserdata The `cl_mem`, valid while the array lives.
---@field offset integer Where the array starts in the buffer, in elements.

---Returns OpenCL's own objects behind a contiguous array, for libraries such as CLBlast.
---@type fun(a: kalua.Array): kalua.Handles
ka.handles = core.handles
