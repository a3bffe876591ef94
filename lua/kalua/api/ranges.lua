-- Arrays of evenly spaced values.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local generator = require "kalua.internal.generator"
local memoise = require "kalua.internal.memoise"
local routine = require "kalua.internal.routine"

---@class kalua
local ka = require "kalua.internal.namespace"

local EPSILON = 2 ^ -52

---Floats are computed as precisely as the device can, and integers modulo 2^64.
---@type fun(operation: string, info: kalua.TypeInfo, fp64: boolean): kalua.Generator
local recipe_for = memoise(function(operation, info, fp64)
  local value = info.kind ~= "float" and "ulong" or fp64 and "double" or "float"
  return {
    file = "progression.cl",
    label = operation,
    info = info,
    nanoseconds = 0.1,
    defines = { VALUE = value, AS_VALUE = value == "ulong" and "(ulong)" or "as_real" },
  }
end)

---@param operation string
---@param info kalua.TypeInfo
---@param count number
---@param ... any the first value, the step and the last value
---@return kalua.Array
local function progression(operation, info, count, ...)
  local out = core.empty_beside(operation, nil, count, info.dtype)
  return generator.fill(recipe_for(operation, info, out.device.fp64), out, count, ...)
end

---@param operation string
---@param value any
---@param name string
---@return number
local function finite(operation, value, name)
  local number = (type(value) == "number" or dtypes.of_long(value)) and tonumber(value)
  if not number or number - number ~= 0 then
    check.fail("%s: %s must be a finite number, not %s", operation, name, check.describe(value))
  end
  return number --[[@as number]]
end

---@param operation string
---@param dtype any
---@return kalua.TypeInfo
local function range_type(operation, dtype)
  local info = dtypes.of(dtype, operation)
  if info.kind == "bool" or info.kind == "struct" then
    check.fail("%s: makes integers or floats, not %s", operation, info.name)
  end
  return info
end

---A whole number modulo 2^64.
---@param value any
---@return any
local function wrapped(value)
  return value < 0 and 0ULL + (0LL + value) or 0ULL + value
end

---@param operation string
---@param info kalua.TypeInfo
---@param count number
---@param first any
---@param step any
---@return kalua.Array
local function integer_progression(operation, info, count, first, step)
  first, step = wrapped(first), wrapped(step)
  return progression(operation, info, count, first, step, first + step * math.max(count - 1, 0))
end

---@param info kalua.TypeInfo
---@param first any
---@param last any
---@param step any
---@return kalua.Array
local function integer_range(info, first, last, step)
  arguments.whole("arange", first, "first", info)
  arguments.whole("arange", step, "step", dtypes.of("i64"))
  local rising = step > 0
  if type(last) == "number" then last = rising and math.floor(last) or math.ceil(last) end
  local before = dtypes.is_less(last, first)
  if last ~= first and before == rising then return progression("arange", info, 0) end
  -- Only the values that appear have to fit.
  if type(first) == "number" and type(last) == "number" and type(step) == "number" then
    last = math.abs(last - first) < 2 ^ 53 and last - (last - first) % step or last
  end
  arguments.whole("arange", last, "the last value", info)
  local distance = wrapped(rising and last or first) - wrapped(rising and first or last)
  local count = tonumber(distance / wrapped(rising and step or -step)) + 1
  return integer_progression("arange", info, count, first, step)
end

---The values from `first` to `last`, both included, as a numeric `for` gives them. A fractional
---step that misses `last` only by rounding reaches it.
---@param first number
---@param last number
---@param step? number Default 1.
---@param dtype? kalua.NumberType Default "i32" if all three are whole numbers, else "f32".
---@return kalua.Array
---@overload fun(first: number, last: number, dtype: kalua.NumberType): kalua.Array
function ka.arange(first, last, step, dtype)
  if type(step) == "string" and dtype == nil then return ka.arange(first, last, 1, step) end
  if step == nil then step = 1 end
  local from, to = finite("arange", first, "first"), finite("arange", last, "last")
  local by = finite("arange", step, "step")
  if by == 0 then check.fail("arange: step must not be 0") end
  if dtype == nil then dtype = from % 1 == 0 and to % 1 == 0 and by % 1 == 0 and "i32" or "f32" end
  local info = range_type("arange", dtype)
  if info.kind ~= "float" then return integer_range(info, first, last, step) end

  local slack = math.min(4 * EPSILON * (math.abs(from) + math.abs(to)) / math.abs(by), 0.25)
  local steps = math.floor((to - from) / by + slack)
  local reached = steps > 0 and steps >= (to - from) / by - slack
  return progression(
    "arange",
    info,
    math.max(steps + 1, 0),
    from,
    by,
    reached and to or from + steps * by
  )
end

---`count` evenly spaced values, of which the first is `first` and the last is `last`.
---@param first number
---@param last number
---@param count integer
---@param dtype? kalua.NumberType Default "f32". An integer type needs the values to be whole.
---@return kalua.Array
function ka.linspace(first, last, count, dtype)
  local from, to = finite("linspace", first, "first"), finite("linspace", last, "last")
  if type(count) ~= "number" or count % 1 ~= 0 or count < 0 then
    local message = "linspace: the count must be a whole number, 0 or more, not %s"
    check.fail(message, check.describe(count))
  end
  local info = range_type("linspace", dtype == nil and "f32" or dtype)
  local step = count > 1 and (to - from) / (count - 1) or 0
  if info.kind == "float" then
    return progression("linspace", info, count, from, step, count > 1 and to or from)
  end
  arguments.whole("linspace", from, "first", info)
  arguments.whole("linspace", to, "last", info)
  if step % 1 ~= 0 then
    local message =
      "linspace: steps of %s do not suit %s; make floats and convert them with :astype"
    check.fail(message, check.describe(step), info.name)
  end
  return integer_progression("linspace", info, count, from, step)
end

routine.adopt "arange linspace"
