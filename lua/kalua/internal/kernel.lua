-- Making a kernel from an origin and options, or from another kernel and changes to its options.

local check = require "kalua.internal.check"
local core = require "kalua.core"
local source = require "kalua.internal.source"

local kernel = {}

---@class kalua.KernelState
---@field origin kalua.Origin
---@field options table
---@field siblings table<string, kalua.Kernel> kernels of this origin, by their defines and name

local OPTIONS = {
  "range",
  "group",
  "name",
  "defines",
  "include",
  "types",
  "index",
  "subgroup",
  "inbounds",
  "alias",
  "inline",
  "label",
}
local TYPES =
  { name = "string", label = "string", inbounds = "boolean", alias = "boolean", inline = "boolean" }
local WIDEST_SUBGROUP = 2 ^ 16
local WEAK = { __mode = "v" }

---@param operation string
---@param changes table
local function check_values(operation, changes)
  for name, value in pairs(changes) do
    if TYPES[name] and type(value) ~= TYPES[name] then
      check.fail(
        "%s: `%s` must be a %s, not %s",
        operation,
        name,
        TYPES[name],
        check.describe(value)
      )
    end
  end
  local index, width = changes.index, changes.subgroup
  if index ~= nil and index ~= "i32" and index ~= "i64" then
    check.fail('%s: `index` must be "i32" or "i64", not %s', operation, check.describe(index))
  end
  if
    width ~= nil
    and (
      type(width) ~= "number"
      or width < 1
      or width > WIDEST_SUBGROUP
      or math.frexp(width) ~= 0.5
    )
  then
    check.fail("%s: `subgroup` must be a power of two, not %s", operation, check.describe(width))
  end
end

---@param base table
---@param changes? table
---@return table
local function overlay(base, changes)
  local merged = {}
  for key, value in pairs(base) do
    merged[key] = value
  end
  for key, value in pairs(changes or merged) do
    merged[key] = value
  end
  return merged
end

---Tables are copied, so that the caller may go on changing its own. Defines add to the old ones.
---@param old table
---@param changes table
---@return table
local function merge(old, changes)
  local options = overlay(old)
  for name, value in pairs(changes) do
    if type(value) == "table" then
      value = overlay(name == "defines" and old.defines or {}, value)
    end
    options[name] = value
  end
  return options
end

---@param base kalua.Kernel a kernel with the same defines
---@param options table
---@return table options with the names in `group` replaced by their values
local function resolve_group(base, options)
  local group = options.group
  if type(group) == "string" then group = { group } end
  if type(group) ~= "table" then return options end
  local sizes = {}
  for key, size in pairs(group) do
    local defined = options.defines and options.defines[size]
    sizes[key] = type(defined) == "number" and defined
      or type(size) == "string" and core.kernel_constant(base, size)
      or size
  end
  return overlay(options, { group = sizes })
end

---A kernel that holds the source as these options read it, shared where one is at hand.
---@param operation string
---@param state kalua.KernelState
---@return kalua.Kernel
local function sibling(operation, state)
  local described = source.describe(operation, state.origin, state.options)
  local key = (described.name or "") .. "\0" .. table.concat(described.defines, "\0")
  local found = state.siblings[key] or core.kernel(described, {}, {})
  state.siblings[key] = found
  return found
end

---@param operation string
---@param old kalua.KernelState|{base: kalua.Kernel?}
---@param changes any
---@return kalua.Kernel
local function derive(operation, old, changes)
  changes = check.options(operation, changes, OPTIONS)
  check_values(operation, changes)
  local is_new_family = not old.base or changes.include ~= nil or changes.types ~= nil
  local siblings = is_new_family and setmetatable({}, WEAK) or old.siblings
  local state = {
    origin = old.origin,
    options = merge(old.options, changes),
    siblings = siblings,
    base = old.base,
  }
  if is_new_family or changes.defines ~= nil or changes.name then
    state.base = sibling(operation, state)
  end
  return core.kernel(state.base, resolve_group(state.base, state.options), state)
end

---@param origin kalua.Origin
---@param options any
---@return kalua.Kernel
function kernel.new(origin, options)
  return derive("ka.kernel", { origin = origin, options = {} }, options)
end

---@param k kalua.Kernel
---@param changes any
---@return kalua.Kernel
function kernel.with(k, changes)
  return derive("with", core.kernel_state(k), changes)
end

---@param k kalua.Kernel
---@return table options a copy of those that it was made with
function kernel.options(k)
  return merge({}, core.kernel_state(k).options)
end

return kernel
