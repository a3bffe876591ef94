-- Sorting and searching, with the allocation of the result.

local ka = require "kalua"
local suite = require "kalua.suite"

local SIZES = { 1e4, 1e6, 1e7 }
local SAMPLES = 500
local NO_SLOWER = 1 / 1.5

local LIMITS = { u8 = { 0, 255 }, i16 = { -2 ^ 15, 2 ^ 15 - 1 }, u32 = { 0, 2 ^ 32 - 1 } }

local function random(shape, dtype)
  local limits = LIMITS[dtype]
  return limits and ka.randint(shape, limits[1], limits[2], dtype) or ka.rand(shape, dtype)
end

local function each_sample(count, visit)
  for i = 1, count, math.ceil(count / SAMPLES) do
    visit(i)
  end
end

local function check_rising(sorted)
  each_sample(#sorted - 1, function(i)
    assert(sorted[i] <= sorted[i + 1], "out of order")
  end)
end

local function sorting(make, options)
  return function()
    local a = make()
    return function()
      return a:sort(options)
    end, function(sorted)
      local row = a.ndim == 1 and sorted or options.axis == 1 and sorted:slice({}, -1) or sorted[#a]
      check_rising(row)
      suite.expect(a:sum { dtype = "f64" }, sorted:sum { dtype = "f64" }, 1e-9)
    end
  end
end

local function random_of(shape, dtype)
  return function()
    return random(shape, dtype)
  end
end

local function argsorting(n, dtype)
  local a = random(n, dtype)
  return function()
    return a:argsort()
  end, function(indices)
    suite.expect(a:sort(), a:take(indices))
  end
end

local function sorting_by_key(n, dtype)
  local keys = random(n, dtype)
  local values = keys:copy()
  return function()
    return { ka.sort_by_key(keys, values) }
  end, function(both)
    check_rising(both[1])
    suite.expect(both[1], both[2])
  end
end

local function searching(n, dtype)
  local sorted, needles = random(n, dtype):sort(), random(n, dtype)
  return function()
    return sorted:searchsorted(needles)
  end, function(places)
    each_sample(n, function(i)
      local place, needle = places[i], needles[i]
      assert(place > n or sorted[place] >= needle, "too early")
      assert(place == 1 or sorted[place - 1] < needle, "too late")
    end)
  end
end

local function add(operation, prepare, dtype, n, targets)
  suite.add {
    name = ("%s/%s/%d"):format(operation, dtype, n),
    targets = n >= 1e6 and targets or { NumPy = NO_SLOWER },
    prepare = function()
      return prepare(n, dtype)
    end,
  }
end

local function sorting_random(n, dtype)
  return sorting(random_of(n, dtype))()
end

for _, dtype in ipairs { "f32", "u32" } do
  for _, n in ipairs(SIZES) do
    add("sort", sorting_random, dtype, n, { NumPy = 1, PyOpenCL = 30 })
    add("argsort", argsorting, dtype, n, { NumPy = 2, PyOpenCL = 20 })
    add("sort_by_key", sorting_by_key, dtype, n, { NumPy = 2, PyOpenCL = 20 })
    add("searchsorted", searching, dtype, n, { NumPy = 2 })
  end
end

for _, dtype in ipairs { "u8", "i16", "f64" } do
  add("sort", sorting_random, dtype, 1e6, { NumPy = NO_SLOWER })
  add("argsort", argsorting, dtype, 1e6, { NumPy = NO_SLOWER })
end

local N = 1e6

-- No pattern may take more than twice the time of random keys.
for _, pattern in ipairs {
  { "sorted", "x" },
  { "reversed", "1 - x" },
  { "constant", "0 * x" },
  { "few_valued", "floor(4 * r)" },
  { "normal", "g" },
} do
  suite.add {
    name = ("sort_pattern/%s/%d"):format(pattern[1], N),
    prepare = sorting(function()
      return ka.map(pattern[2], { x = ka.linspace(0, 1, N), r = ka.rand(N), g = ka.randn(N) })
    end),
    reference = sorting(random_of(N, "f32")),
    targets = { reference = 0.5 },
  }
end

for _, case in ipairs { { 2, 4 }, { 2, 10 }, { 2, 100 }, { 2, 1000 }, { 1, 1000 } } do
  local axis, columns = unpack(case)
  suite.add {
    name = ("sort_axis/%d/%dx%d"):format(axis, N / columns, columns),
    prepare = sorting(random_of({ N / columns, columns }, "f32"), { axis = axis }),
    targets = { NumPy = NO_SLOWER },
  }
end

suite.add {
  name = ("sort_custom/f32/%d"):format(N),
  prepare = sorting(random_of(N, "f32"), { less = "a < b" }),
}
