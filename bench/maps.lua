-- Element-by-element work and movement, allocation of the result included.

local ka = require "kalua"
local suite = require "kalua.suite"

local SIZES = { 1000, 10000, 1000000, 10000000 }
local LARGE_SIZES = { 1000000, 10000000 }
local NEAR_NUMPY = { NumPy = 1 / 1.5 }

local function random(shape, dtype)
  return dtype == "u32" and ka.randint(shape, 0, 1e6, dtype) or ka.rand(shape, dtype)
end

---A check of some elements of a one-dimensional result against `expected(i)`.
local function sampling(expected)
  return function(result)
    for i = #result, 1, -math.ceil(#result / 50) do
      suite.expect(expected(i), result[i], 1e-5)
    end
  end
end

---Adds a row for each size. `prepare` takes the size; `targets` hold from a million elements up.
local function add(name, sizes, bytes_each, targets, prepare)
  for _, n in ipairs(sizes) do
    suite.add {
      name = ("%s/%d"):format(name, n),
      bytes = bytes_each * n,
      targets = n >= 1e6 and targets or n >= 1e4 and NEAR_NUMPY or { PyOpenCL = 10 },
      prepare = function()
        return prepare(n)
      end,
    }
  end
end

for _, dtype in ipairs { "f32", "u32" } do
  add("map/fused/" .. dtype, SIZES, 16, { NumPy = 3, PyOpenCL = 10 }, function(n)
    local x, y, z = random(n, dtype), random(n, dtype), random(n, dtype)
    local function run()
      return ka.map(
        "a * x + b * y - z + c",
        { a = 2, b = 3, c = 1e6, x = x, y = y, z = z },
        { dtype = dtype }
      )
    end
    return run, sampling(function(i)
      return 2 * x[i] + 3 * y[i] - z[i] + 1e6
    end)
  end)

  add("operator/add/" .. dtype, SIZES, 12, { NumPy = 1.5, PyOpenCL = 3 }, function(n)
    local x, y = random(n, dtype), random(n, dtype)
    local function run()
      return x + y
    end
    return run, sampling(function(i)
      return x[i] + y[i]
    end)
  end)
end

add("map/exp_sin/f32", SIZES, 8, { NumPy = 1, PyOpenCL = 5 }, function(n)
  local x = ka.rand(n)
  local function run()
    return ka.map("exp(x) * sin(x)", { x = x })
  end
  return run, sampling(function(i)
    return math.exp(x[i]) * math.sin(x[i])
  end)
end)

for _, name in ipairs { "exp", "log" } do
  add(("maths/%s/f64"):format(name), LARGE_SIZES, 16, NEAR_NUMPY, function(n)
    local x = ka.rand(n, "f64")
    local function run()
      return ka[name](x)
    end
    return run, sampling(function(i)
      return math[name](x[i])
    end)
  end)
end

for _, columns in ipairs { 4, 1000 } do
  add(("operator/add_row%d/f32"):format(columns), LARGE_SIZES, 8, { NumPy = 1.5 }, function(n)
    local m, row = ka.rand { n / columns, columns }, ka.rand(columns)
    local function run()
      return m + row
    end
    return run,
      function(result)
        suite.expect(m:get(-1, 2) + row[2], result:get(-1, 2), 1e-6)
      end
  end)
end

add("transposed_copy/f32", { 10000, 1000000, 10000000 }, 8, { NumPy = 2 }, function(n)
  local side = math.floor(math.sqrt(n))
  local m = ka.rand { side, side }
  local turned = m:transpose()
  local function run()
    return turned:copy()
  end
  return run, function(result)
    suite.expect(m:slice({}, -2), result[-2])
  end
end)

add("astype/u8/f32", LARGE_SIZES, 5, NEAR_NUMPY, function(n)
  local x = ka.randint(n, 0, 255, "u8")
  local function run()
    return x:astype "f32"
  end
  return run, sampling(function(i)
    return x[i]
  end)
end)

for _, name in ipairs { "rand", "randn" } do
  add(name .. "/f32", LARGE_SIZES, 4, { NumPy = 2 }, function(n)
    local function run()
      return ka[name](n)
    end
    return run,
      function(result)
        suite.expect(name == "rand" and 0.5 or 0, result:mean(), 0.01)
      end
  end)
end

add("take/f32", LARGE_SIZES, 16, NEAR_NUMPY, function(n)
  local x, indices = ka.rand(n), ka.randint(n, 1, n, "i64")
  local function run()
    return ka.take(x, indices)
  end
  return run, sampling(function(i)
    return x[indices[i]]
  end)
end)

add("put/f32", LARGE_SIZES, 16, NEAR_NUMPY, function(n)
  local x, values, indices = ka.zeros(n), ka.rand(n), ka.randint(n, 1, n, "i64")
  local function run()
    return ka.put(x, indices, values)
  end
  return run, function()
    suite.expect(values[n], x[indices[n]])
  end
end)
