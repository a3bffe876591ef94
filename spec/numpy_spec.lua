-- The element-by-element functions beside NumPy 2, which spec/support/numpy_cases.py runs.

local ka = require "kalua"
local support = require "spec.support"

local TYPES = "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64"
local REAL_FUNCTIONS = [[sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan
  sinh cosh tanh asinh acosh atanh]]
local COMPARISONS = "lt le gt ge eq ne"
local TOLERANCES = { f16 = { 2e-3, 1e-7 }, f32 = { 1e-6, 3e-45 }, f64 = { 2e-15, 1e-323 } }

-- Every way to choose one word from each of some lists, in a pattern.
local function combine(pattern, ...)
  local chosen = { {} }
  for _, words in ipairs { ... } do
    local longer = {}
    for _, start in ipairs(chosen) do
      for word in words:gmatch "%S+" do
        longer[#longer + 1] = table.move(start, 1, #start, 1, { [#start + 1] = word })
      end
    end
    chosen = longer
  end
  for k, words in ipairs(chosen) do
    chosen[k] = pattern:format(unpack(words))
  end
  return table.concat(chosen, "\n") .. "\n"
end

local function shape_in(word)
  local shape = {}
  for length in word:gmatch "[[,](%d+)" do
    shape[#shape + 1] = tonumber(length)
  end
  return shape
end

local function operands_of(words, saved)
  local operands = {}
  for word in words:gmatch "%S+" do
    local k, dtype = #operands + 1, word:match "^(%w+)%["
    operands[k] = dtype and (saved["x" .. k] or ka.empty(shape_in(word), dtype))
      or tonumber(word)
      or word
  end
  return operands
end

local function compare_case(case, numpy_type, path)
  local name, words = case:match "(%S+) (.*)"
  local has_elements = numpy_type ~= "error" and not words:find "%[0[],]"
  local saved = has_elements and ka.load(path) or {}
  local operands = operands_of(words, saved)
  local ok, result = pcall(ka[name] or operands[1][name], unpack(operands))
  assert.equal(numpy_type, ok and result.dtype or "error", case .. ": " .. tostring(result))
  if not has_elements then return end
  local tolerance = TOLERANCES[numpy_type]
  if tolerance then
    assert.array_near(saved.result, result, { rtol = tolerance[1], atol = tolerance[2] }, case)
  else
    assert.array_equal(saved.result, result, case)
  end
end

local function agrees_on(description, cases)
  it(description, function()
    if not support.peers_python then return pending "KALUA_PYTHON names no Python with NumPy 2" end
    local folder = support.folder()
    local script = support.root .. "/spec/support/numpy_cases.py"
    local numpy = support.shell({ support.peers_python, script, folder }, { input = cases })
    assert.equal(0, numpy.status, numpy.stderr)
    local next_type, number = numpy.stdout:gmatch "%S+", 0
    for case in cases:gmatch "[^\n]+" do
      number = number + 1
      compare_case(case, next_type(), ("%s/%d.npz"):format(folder, number))
    end
  end)
end

-- Arrays without elements need no kernel, so these can try every pair of types.
describe("NumPy's types #once", function()
  local binary =
    "add subtract multiply divide floor_divide mod pow minimum atan2 hypot lt logical_and"
  local unary = "negative square abs sign floor ceil trunc isnan logical_not " .. REAL_FUNCTIONS
  agrees_on("for two arrays", combine("%s %s[0] %s[0]", binary, TYPES, TYPES))
  agrees_on("for products", combine("matmul %s[0,2] %s[2,0]", TYPES, TYPES))
  agrees_on("for one array", combine("%s %s[0]", unary, TYPES))
  agrees_on("for where", combine("where bool[0] %s %s", "i8[0] u64[0] f16[0] 1 1.5", "u8[0] 3 0.5"))
  agrees_on(
    "for a weak scalar, which has to fit",
    combine("%s %s[0] %s", "add multiply divide mod maximum lt", TYPES, "3 -3 300 70000 0.5 1e300")
      .. combine("subtract %s %s[0]", "3 -3 0.5", TYPES)
  )
end)

-- A column against a row meets every pair of awkward values.
describe("NumPy's results", function()
  agrees_on(
    "for integer arithmetic",
    "add i32[15,1] i32[15]\nmultiply u16[15,1] u16[15]\n"
      .. combine("%s %s[15,1] %s[15]", "floor_divide mod", "i8 u32", "i8")
      .. "floor_divide i64[15,1] i64[15]\nmod u64[15,1] u64[15]\npow i16[15,1] u8[15]\n"
  )
  agrees_on(
    "for float arithmetic",
    combine("%s f32[25,1] f32[25]", "mod floor_divide pow minimum atan2 hypot")
      .. "divide i32[15,1] i8[15]\nmultiply f16[99] 0.1\npow f64[25,1] f64[25]\n"
  )
  agrees_on(
    "for comparisons",
    "lt i64[15,1] u64[15]\neq f16[99] 0.1\nge u8[99] -1\nlt i8[99] 300\n"
  )
  agrees_on("for the commonest functions", combine("%s f32[5000]", "exp log sin tanh"))
  agrees_on("for choices", "where f32[25,1] i8[15] 0.5\nclip f32[99] -1 2.5\nclip u8[99] -5 300\n")
  agrees_on("for sorting", combine("%s %s", "sort argsort", "f32[20000] f64[7,300] i8[5000]"))
  agrees_on("for searching", combine("searchsorted %s[500] %s[20,30]", "f32 i64", "f32 u64"))
  agrees_on("for products", "matmul i32[70,300] i32[300,67]\nmatmul i8[3,1,9,5] u8[2,5,9]\n")
  agrees_on("for conversions", "astype f64[5000] f16\nastype i64[99] u8\nastype f32[99] bool\n")
end)

describe("NumPy's results, in full #slow", function()
  local exact = "abs sign floor ceil trunc round isnan isinf isfinite rsqrt "
  agrees_on("for every function", combine("%s %s[20000]", exact .. REAL_FUNCTIONS, "f32 f64"))
  agrees_on("for every comparison", combine("%s u64[15,1] i8[15]", COMPARISONS))
  agrees_on(
    "for bool",
    combine("%s bool[3,1] bool[3]", "add multiply maximum logical_xor logical_or logical_and")
  )
end)
