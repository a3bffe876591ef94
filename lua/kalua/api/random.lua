-- Random arrays, from the counter-based generator Philox4x32-10.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local generator = require "kalua.internal.generator"
local memoise = require "kalua.internal.memoise"
local state = require "kalua.internal.random_state"

---@class kalua
local ka = require "kalua.internal.namespace"

-- The functions of kernels/random.cl, and the elements that each makes of one block.
local PER_BLOCK = {
  uniform_f16 = 4,
  uniform_f32 = 4,
  uniform_f64 = 2,
  normal_f32 = 4,
  normal_f64 = 2,
  short_range = 2,
  long_range = 1,
}
local UNIFORM = { f16 = "uniform_f16", f32 = "uniform_f32", f64 = "uniform_f64" }
local NORMAL = { f16 = "normal_f32", f32 = "normal_f32", f64 = "normal_f64" }

---@type fun(operation: string, method: string, info: kalua.TypeInfo): kalua.Generator
local recipe_for = memoise(function(operation, method, info)
  local bound = info.kind == "signed" and "long" or "ulong"
  local defines =
    { DRAW = method, PER_BLOCK = PER_BLOCK[method], VALUE = info.value, BOUND = bound }
  return { file = "random.cl", label = operation, info = info, nanoseconds = 2, defines = defines }
end)

---@param operation string
---@param method string
---@param shape kalua.Shape
---@param info kalua.TypeInfo
---@param low any
---@param high any
---@return kalua.Array
local function draw(operation, method, shape, info, low, high)
  local out = core.empty_beside(operation, nil, shape, info.dtype)
  local blocks = math.ceil(out.size / PER_BLOCK[method])
  local recipe = recipe_for(operation, method, info)
  generator.fill(recipe, out, blocks, state.seed, state.stream, state.counter, low, high)
  state.counter = state.counter + blocks
  return out
end

---@param operation string
---@param methods table<string, string>
---@param shape kalua.Shape
---@param dtype any
---@return kalua.Array
local function draw_floats(operation, methods, shape, dtype)
  local info = dtypes.of(dtype == nil and "f32" or dtype, operation)
  if info.kind ~= "float" then
    check.fail("%s: makes floats, not %s; ka.randint makes integers", operation, info.name)
  end
  return draw(operation, methods[info.dtype], shape, info, 0, 0)
end

---Starts the random sequence again from a seed. Without this call it starts from 0.
---@param seed integer from 0 to 2^64 - 1
function ka.seed(seed)
  if not dtypes.holds(dtypes.of("u64"), seed) then
    check.fail("seed: expected a whole number from 0 to 2^64 - 1, not %s", check.describe(seed))
  end
  state.seed, state.counter = seed, 0
end

---An array of random numbers spread evenly between 0 and 1, neither of which appears.
---@param shape kalua.Shape
---@param dtype? "f16"|"f32"|"f64" Default "f32".
---@return kalua.Array
function ka.rand(shape, dtype)
  return draw_floats("rand", UNIFORM, shape, dtype)
end

---An array of normally distributed random numbers, with mean 0 and standard deviation 1.
---@param shape kalua.Shape
---@param dtype? "f16"|"f32"|"f64" Default "f32".
---@return kalua.Array
function ka.randn(shape, dtype)
  return draw_floats("randn", NORMAL, shape, dtype)
end

---An array of random integers from `low` to `high`, both included.
---@param shape kalua.Shape
---@param low integer
---@param high integer
---@param dtype? kalua.NumberType An integer type, or "bool". Default "i32".
---@return kalua.Array
function ka.randint(shape, low, high, dtype)
  local info = dtypes.of(dtype == nil and "i32" or dtype, "randint")
  if info.kind == "float" or info.kind == "struct" then
    check.fail("randint: makes integers, not %s; convert them with :astype", info.name)
  end
  arguments.whole("randint", low, "low", info)
  arguments.whole("randint", high, "high", info)
  if dtypes.is_less(high, low) then
    local message = "randint: low (%s) is above high (%s)"
    check.fail(message, check.describe(low), check.describe(high))
  end
  local spread = high - low
  local method = spread >= 0 and spread < 2 ^ 32 and "short_range" or "long_range"
  return draw("randint", method, shape, info, low, high)
end
