-- Reductions, scans, selection and histograms, with the allocation of their results.

local ka = require "kalua"
local suite = require "kalua.suite"

local LARGE = { 1000000, 10000000 }
local SMALL = 1000
local BINS = 256

local function random(shape, dtype)
  if dtype == "u32" then return ka.randint(shape, 0, 2 ^ 32 - 1, dtype) end
  return ka.rand(shape, dtype)
end

-- The checks are plain loops over `x[first]`, `x[first + step]` and so on, counted from 0.
local function fold(x, total, combine, first, step, count)
  x:host(function(elements, n)
    for k = 0, (count or n) - 1 do
      total = combine(total, elements[(first or 0) + k * (step or 1)])
    end
  end)
  return total
end

local function add(total, value)
  return total + value
end

local function add_square(total, value)
  return total + value * value
end

local function expect_near(expected, actual)
  suite.expect(expected, tonumber(actual), 1e-5)
end

-- Each makes the function to time, and its check, for an array and its type.
local WHOLE = {}

for name, loop in pairs { sum = { 0, add }, min = { 2 ^ 32, math.min }, max = { 0, math.max } } do
  WHOLE[name] = function(x)
    return function()
      return ka[name](x)
    end, function(result)
      expect_near(fold(x, unpack(loop)), result)
    end
  end
end

function WHOLE.argmax(x)
  return function()
    return x:argmax()
  end, function(position)
    suite.expect(fold(x, 0, math.max), x[position])
  end
end

function WHOLE.dot(x)
  local y = x:copy()
  return function()
    return ka.dot(x, y)
  end, function(result)
    expect_near(fold(x, 0, add_square), result)
  end
end

function WHOLE.var(x)
  return function()
    return x:var()
  end, function(result)
    expect_near(fold(x, 0, add_square) / x.size - (fold(x, 0, add) / x.size) ^ 2, result)
  end
end

function WHOLE.scan(x)
  return function()
    return ka.scan("+", x)
  end, function(sums)
    local total = fold(x, 0, x.dtype == "f32" and add or function(a, b)
      return (a + b) % 2 ^ 32
    end)
    expect_near(total, sums[x.size])
  end
end

function WHOLE.select(x)
  local mask = ka.rand(x.size):lt(0.5)
  return function()
    return x:select(mask)
  end, function(kept)
    local last = x.size
    while not mask[last] do
      last = last - 1
    end
    suite.expect({ fold(mask:astype("u8"), 0, add), x[last] }, { kept.size, kept[kept.size] })
  end
end

function WHOLE.histogram(x)
  local high = x.dtype == "f32" and 1 or 2 ^ 32
  local options = { bins = BINS, range = { 0, high } }
  return function()
    return (x:histogram(options))
  end, function(counts)
    local lowest = fold(x, 0, function(count, value)
      return value < high / BINS and count + 1 or count
    end)
    suite.expect({ lowest, x.size }, { counts[1], counts:sum() })
  end
end

local function add_whole(name, dtype, n, bytes_each, targets)
  suite.add {
    name = ("%s/%s/%d"):format(name, dtype, n),
    bytes = bytes_each * n,
    targets = targets,
    prepare = function()
      return WHOLE[name](random(n, dtype))
    end,
  }
end

local REDUCTION = { NumPy = 1.6, PyOpenCL = 5 }

for _, row in ipairs {
  { "sum", { "f32", "u32" }, 4, REDUCTION },
  { "min", { "f32" }, 4, REDUCTION },
  { "max", { "f32", "u32" }, 4, REDUCTION },
  { "argmax", { "f32", "u32" }, 4, { NumPy = 1.6 } },
  { "dot", { "f32" }, 8, { NumPy = 1, PyOpenCL = 5 } },
  { "var", { "f32" }, 8 },
  { "scan", { "f32", "u32" }, 8, { NumPy = 4, PyOpenCL = 10 } },
  { "select", { "f32", "u32" }, 7, { NumPy = 2 } },
  { "histogram", { "f32", "u32" }, 4, { NumPy = 4 } },
} do
  local name, dtypes, bytes_each, targets = unpack(row --[[@as any]], 1, 4)
  if targets and targets.PyOpenCL then
    add_whole(name, "f32", SMALL, bytes_each, { PyOpenCL = 10 })
  end
  for _, dtype in ipairs(dtypes) do
    for _, n in ipairs(LARGE) do
      add_whole(name, dtype, n, bytes_each, targets)
    end
  end
end

local function along_axis(rows, columns, axis)
  return function()
    local x, options = ka.rand { rows, columns }, { axis = axis }
    return function()
      return x:sum(options)
    end, function(sums)
      local step, count = axis == 1 and columns or 1, axis == 1 and rows or columns
      expect_near(fold(x, 0, add, x.size - 1, -step, count), sums[sums.size])
    end
  end
end

for _, shape in ipairs { { 1000, 1000 }, { 3163, 3163 }, { 3333333, 3 } } do
  for axis = 1, 2 do
    suite.add {
      name = ("sum_axis/%d/f32/%dx%d"):format(axis, shape[1], shape[2]),
      bytes = 4 * shape[1] * shape[2],
      targets = { NumPy = 2 },
      prepare = along_axis(shape[1], shape[2], axis),
    }
  end
end

-- Equal samples all land in one bin, where updates could queue.
suite.add {
  name = ("histogram/constant/f32/%d"):format(LARGE[1]),
  targets = { reference = 0.5 },
  prepare = function()
    return WHOLE.histogram(ka.full(LARGE[1], 0.5))
  end,
  reference = function()
    return WHOLE.histogram(ka.rand(LARGE[1]))
  end,
}
