-- Combines the ranks' arrays or numbers in order of rank. Each element of an array is worked out
-- on one rank alone, so all get the same bits, whatever their devices.

local agreement = require "kalua.internal.mpi.agreement"
local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local ka = require "kalua.internal.namespace"
local native = require "kalua.internal.mpi.native"
local operator = require "kalua.internal.fold.operator"
local ranks = require "kalua.internal.mpi.ranks"
local rows = require "kalua.internal.mpi.rows"

local OPERATION, OPTIONS = "mpi.allreduce", { "dtype", "neutral" }

---@type table<string, fun(a: any, b: any): any>
local ON_NUMBERS = {
  ["+"] = function(a, b)
    return a + b
  end,
  ["*"] = function(a, b)
    return a * b
  end,
  min = function(a, b)
    return (dtypes.is_less(a, b) or a ~= a) and a or b
  end,
  max = function(a, b)
    return (dtypes.is_less(b, a) or a ~= a) and a or b
  end,
}

---@param op any
---@param value any
---@param options table
local function check_number(op, value, options)
  if type(value) ~= "number" and not dtypes.of_long(value) then
    check.fail("%s: expected an array or a number, not %s", OPERATION, arguments.describe(value))
  elseif not ON_NUMBERS[op] or next(options) then
    local message = '%s: a number takes "+", "*", "min" or "max", and no options; put it in an '
      .. "array for more"
    check.fail(message, OPERATION)
  end
end

---@param value any
---@return boolean
local function is_float(value)
  return type(value) == "number" and not dtypes.holds(dtypes.of "i64", value)
end

---Beside a 64-bit integer LuaJIT would cut a fraction off, so then both count as floats.
---@param op string
---@param notes kalua.Note[]
---@return any
local function reduce_numbers(op, notes)
  local result = notes[1].value
  for i = 2, #notes do
    local value = notes[i].value
    if is_float(result) or is_float(value) then
      result, value = tonumber(result), tonumber(value)
    end
    result = ON_NUMBERS[op](result, value)
  end
  return result
end

---Each rank collects one run of the elements from all, and reduces it.
---@param op string
---@param a kalua.Array
---@param options table
---@return kalua.Array
local function reduce_own_run(op, a, options)
  local packed = a:contiguous()
  local flat = packed:reshape(a.size)
  local sent, received = ranks.counts(OPERATION, flat), {}
  for i = 1, native.size do
    received[i] = sent[native.rank + 1]
  end
  local runs = rows.deal(OPERATION, flat, sent, received)
  local stacked = runs:reshape { native.size, received[1] }
  local dtype = options.dtype or a.dtype
  local run = ka.reduce(op, stacked, { axis = 1, dtype = dtype, neutral = options.neutral })
  for _, used in ipairs { flat, runs, stacked } do
    used:free()
  end
  if not rawequal(packed, a) then packed:free() end
  return run
end

---@param op any
---@param value any
---@param options any
---@return any
return function(op, value, options)
  local notes = agreement.reach(OPERATION, function()
    options = check.options(OPERATION, options, OPTIONS)
    operator.check(OPERATION, op, options.neutral)
    if not core.is_array(value) then check_number(op, value, options) end
    return value,
      options.dtype == nil and op or op .. ", " .. dtypes.of(options.dtype, OPERATION).name
  end)
  agreement.check_alike(OPERATION, notes)
  if not notes[1].dtype then return reduce_numbers(op, notes) end

  local run
  local joined = rows.allgather(OPERATION, function()
    run = reduce_own_run(op, value, options)
    return run
  end)
  local result = joined:reshape(value.shape)
  run:free()
  joined:free()
  return result
end
