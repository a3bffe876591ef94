-- The operators of reductions and scans, and the types that they work in.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local dtypes = require "kalua.internal.dtypes"
local expression = require "kalua.internal.expression"

local operator = {}

---@class (private) kalua.Operator
---@field text string C over `left` and `right`
---@field built_in boolean whether it commutes and takes vectors
---@field neutral any nil for a user's expression
---@field seamless any a neutral value that even keeps the sign of a zero, where that differs
---@field exact boolean? whether the order of its steps is known to make no difference
---@field needs_elements boolean? whether it has no result for no elements

local I64_MAX, U64_MAX = 0x7fffffffffffffffLL, 0xffffffffffffffffULL

---@param info kalua.TypeInfo
---@return any least
---@return any greatest
local function extremes(info)
  if info.kind == "float" then return -math.huge, math.huge end
  if info.kind == "bool" then return 0, 1 end
  local least, beyond = dtypes.limits(info)
  if info.size < 8 then return least, beyond - 1 end
  if info.kind == "signed" then return -I64_MAX - 1, I64_MAX end
  return 0, U64_MAX
end

---@param comparison "<"|">"
---@param info kalua.TypeInfo
---@param neutral any
---@return kalua.Operator
local function choice(comparison, info, neutral)
  local text = ("(left %s right ? left : right)"):format(comparison)
  -- That is one instruction, which already passes on a NaN from the right.
  if info.kind == "float" then text = ("(left != left ? (VALUE)NAN : %s)"):format(text) end
  return { text = text, built_in = true, neutral = neutral, exact = true, needs_elements = true }
end

---@type table<string, fun(info: kalua.TypeInfo): kalua.Operator>
local BUILT_IN = {
  ["+"] = function(info)
    local text = info.kind == "bool" and "(left | right)" or "(left + right)"
    local exact = info.kind ~= "float"
    local seamless = not exact and -1 / math.huge or nil
    return { text = text, built_in = true, neutral = 0, exact = exact, seamless = seamless }
  end,
  ["*"] = function(info)
    local text = info.kind == "bool" and "(left & right)" or "(left * right)"
    return { text = text, built_in = true, neutral = 1, exact = info.kind ~= "float" }
  end,
  min = function(info)
    return choice("<", info, (select(2, extremes(info))))
  end,
  max = function(info)
    return choice(">", info, (extremes(info)))
  end,
}

---Refuses what cannot be an operator, and an expression that comes without its neutral value.
---@param operation string
---@param op any
---@param neutral any
function operator.check(operation, op, neutral)
  if BUILT_IN[op] then return end
  if type(op) ~= "string" or not op:find("%f[%w_][ab]%f[^%w_]") then
    local message = '%s: the operator must be "+", "*", "min", "max" or a C expression in a and b, '
      .. "not %s"
    check.fail(message, operation, arguments.describe(op))
  elseif neutral == nil then
    local message = "%s: the operator %s needs the option neutral, the value that it leaves "
      .. "others unchanged by, as in {neutral = 0}"
    check.fail(message, operation, expression.quote(op))
  end
end

---@param operation string
---@param op string one that has passed `check`
---@param info kalua.TypeInfo of the values
---@return kalua.Operator
function operator.new(operation, op, info)
  if not BUILT_IN[op] then
    local text = expression.translate(operation, op, { a = "left", b = "right" })
    return { text = info.kind == "bool" and "(" .. text .. " != 0)" or text, built_in = false }
  elseif info.kind == "struct" then
    local message = '%s: "%s" needs numbers, not the struct %s; pick one with :field(name), or '
      .. "give a C expression in a and b"
    check.fail(message, operation, op, info.name)
  end
  return BUILT_IN[op](info)
end

---The type of a fold of such elements: as in NumPy, integers add and multiply in 64 bits.
---@param op string
---@param info kalua.TypeInfo
---@return kalua.TypeInfo
function operator.total_type(op, info)
  if (op ~= "+" and op ~= "*") or info.kind == "float" or info.kind == "struct" then return info end
  return dtypes.of(info.kind == "unsigned" and "u64" or "i64")
end

---The type that a call works in: its `dtype`, else its `out`'s if that is wider, else `usual`.
---@param operation string
---@param options table
---@param usual kalua.TypeInfo
---@return kalua.TypeInfo
function operator.working_type(operation, options, usual)
  if options.dtype ~= nil then
    local info = dtypes.of(options.dtype, operation)
    if info.kind == "struct" or usual.kind == "struct" then
      dtypes.check_store(operation, usual, info)
    end
    return info
  elseif options.out == nil then
    return usual
  end
  local out = arguments.array(operation, options.out, "out")
  dtypes.check_store(operation, usual, out)
  return out ~= usual and dtypes.promote(usual, out) == out and out or usual
end

return operator
