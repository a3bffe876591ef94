-- Times the public functions beside NumPy, on types and layouts that they were not tuned to.
-- usage: ./dev survey [FILTERS], with the options of ./dev bench

local ka = require "kalua"
local suite = require "kalua.suite"

local folder = arg[0]:match "^(.*)/" or "."

local SIZES = { 10, 10000, 10000000 }
local INPUTS = {
  real = { "f32-flat", "f64-flat" },
  vector = { "f32-flat", "f64-flat", "u8-flat", "i64-flat", "f32-strided" },
  matrix = { "f32-tall", "u8-tall", "f64-wide", "f32-transposed" },
}
INPUTS.fresh = INPUTS.real
INPUTS.all =
  table.move(INPUTS.matrix, 1, #INPUTS.matrix, #INPUTS.vector + 1, { unpack(INPUTS.vector) })

---@param dtype string
---@param layout string
---@param n integer about as many elements
---@return kalua.Array
local function operand(dtype, layout, n)
  local third, side = math.ceil(n / 3), math.ceil(math.sqrt(n))
  local shapes =
    { strided = 2 * n, tall = { third, 3 }, wide = { 3, third }, transposed = { side, side } }
  local a = (ka.rand(shapes[layout] or n, "f64") * 99 + 1):astype(dtype)
  return layout == "strided" and a:slice { 1, -1, 2 }
    or layout == "transposed" and a:transpose()
    or a
end

---@type table<string, fun(a: kalua.Array): any>
local DERIVED = {
  mask = function(a)
    return ka.rand(a.shape):lt(0.5)
  end,
  rows = function(a)
    return ka.randint(#a, 1, #a, "i64")
  end,
  sorted = ka.sort,
  list = function(a)
    return a:table()
  end,
  text = function(a)
    return a:bytes()
  end,
}

---@param call string an expression in the operands
---@param a kalua.Array
---@param b kalua.Array
---@return function
local function bind(call, a, b)
  local names, values = { "ka", "a", "b" }, { ka, a, b }
  ka.seed(1)
  for name, derive in pairs(DERIVED) do
    if call:find(name, 1, true) then
      table.insert(names, name)
      table.insert(values, derive(a))
    end
  end
  local text = ("local %s = ... return function() return %s end"):format(
    table.concat(names, ","),
    call
  )
  return assert(loadstring(text))(unpack(values))
end

-- The specs check these functions against references. Here a result must not depend on the layout.
---@param name string
---@param call string
---@param input string
---@param n integer
---@param repeats boolean
local function add_row(name, call, input, n, repeats)
  local dtype, layout = input:match "(.*)-(.*)"
  suite.add {
    name = ("survey/%s/%s/%s/%d"):format(name, dtype, layout, n),
    targets = n >= 10000 and { NumPy = 1 / 1.5 } or nil,
    prepare = function()
      local a, b = operand(dtype, layout, n), operand(dtype, layout, n)
      local expected = bind(call, a:copy(), b:copy())()
      return bind(call, a, b),
        function(result)
          if not repeats then return result.size == expected.size end
          if type(result) == "string" or type(result) == "boolean" then
            return result == expected
          end
          if result ~= nil then suite.expect(expected, result, 1e-4) end
        end
    end,
  }
end

for line in io.lines(folder .. "/cases.txt") do
  local names, inputs, call = line:match "^([^#].-) | (.-) | (.-) | "
  for name in (names or ""):gmatch "%S+" do
    local method = name:gsub("_rows$", ""):gsub("_columns$", "")
    for _, input in ipairs(INPUTS[inputs]) do
      for _, n in ipairs(SIZES) do
        add_row(name, (call:gsub("([.:])%*", "%1" .. method)), input, n, inputs ~= "fresh")
      end
    end
  end
end

suite.peer(
  "NumPy",
  { os.getenv "KALUA_PYTHON" or "python3", folder .. "/../peers/harness", "NumPy" }
)
suite.main(arg)
