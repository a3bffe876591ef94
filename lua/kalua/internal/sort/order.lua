-- The order that a sort or a search goes by, as kernels/sort/order.h takes it, and the kernels made
-- for each.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local dtypes = require "kalua.internal.dtypes"
local expression = require "kalua.internal.expression"
local memoise = require "kalua.internal.memoise"
local tiles = require "kalua.internal.tiles"

local orders = {}

---@class (private) kalua.Order
---@field operation string
---@field info kalua.TypeInfo of the keys
---@field less string? the user's expression, quoted for messages
---@field descending 0|1
---@field defines table<string, string>
---@field kernels table<any, kalua.Kernel> for their makers to keep

local SIGN_BITS = { "0x80u", "0x8000u", [4] = "0x80000000u", [8] = "0x8000000000000000ul" }
local INFINITY_BITS = { f16 = "0x7c00u", f32 = "0x7f800000u", f64 = "0x7ff0000000000000ul" }

---@param operation string
---@param info kalua.TypeInfo
---@return table<string, string>
local function natural_defines(operation, info)
  if info.kind == "struct" then
    local advice = 'give one, such as {less = "a.x < b.x"}'
    check.fail("%s: the struct %s has no order of its own; %s", operation, info.name, advice)
  end
  local signed = info.kind == "signed" or info.kind == "float"
  return {
    KEY = dtypes.of("u" .. 8 * info.size).c,
    SIGN_BIT = signed and SIGN_BITS[info.size] or "0u",
    INFINITY_BITS = INFINITY_BITS[info.dtype],
  }
end

---@param operation string
---@param info kalua.TypeInfo
---@param less string
---@param descending 0|1
---@return table<string, string>
local function custom_defines(operation, info, less, descending)
  local read = info.dtype == "f16" and "from_half(%s)" or "%s"
  local left, right = read:format("left"), read:format("right")
  local names = descending == 1 and { a = right, b = left } or { a = left, b = right }
  return { KEY = info.stored, LESS = expression.translate(operation, less, names) }
end

---@type fun(operation: string, info: kalua.TypeInfo, descending: 0|1, less: string?): kalua.Order
local order_for = memoise(function(operation, info, descending, less)
  return {
    operation = operation,
    info = info,
    descending = descending,
    defines = less and custom_defines(operation, info, less, descending)
      or natural_defines(operation, info),
    less = less and expression.quote(less),
    kernels = {},
  }
end)

---The order that the options `less` and `descending` ask for. One table for each.
---@param operation string
---@param info kalua.TypeInfo
---@param options table
---@return kalua.Order
function orders.of(operation, info, options)
  local less = options.less
  if less ~= nil and type(less) ~= "string" then
    local message = '%s: less must be a C expression in a and b, such as "a > b", not %s'
    check.fail(message, operation, arguments.describe(less))
  end
  local descending = arguments.flag(operation, options, "descending") and 1 or 0
  return order_for(operation, info, descending, less)
end

---A library kernel that includes order.h.
---@param order kalua.Order
---@param file string
---@param machine kalua.Machine
---@param options table for ka.kernel, which this adds to
---@param group integer? as for tiles.kernel
---@return kalua.Kernel
function orders.kernel(order, file, machine, options, group)
  for name, value in pairs(order.defines) do
    options.defines[name] = value
  end
  options.types = dtypes.structs(order.info)
  options.label = order.less and order.operation .. " by " .. order.less or order.operation
  local may_divide_by_zero = order.less and order.defines.LESS:find "[/%%]"
  if may_divide_by_zero then options.inline = false end
  return tiles.kernel(file, machine, options, group)
end

return orders
