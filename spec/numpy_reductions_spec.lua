-- Reductions, scans and grouping beside NumPy 2, on the same arrays.

local folds = require "spec.support.folds"
local ka = require "kalua"
local support = require "spec.support"

local TYPES = { "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64" }
local TOLERANCES = { f16 = 2e-3, f32 = 2e-6, f64 = 1e-13 }

-- Line N of the input is an expression over the arrays in FOLDER/N.npz. Its values replace them.
local NUMPY = [[
import sys
import numpy as np
for number, line in enumerate(sys.stdin, 1):
    path = f"{sys.argv[1]}/{number}.npz"
    values = eval(line, {"np": np}, dict(np.load(path)))
    np.savez(path, *(values if isinstance(values, tuple) else [values]))
]]

-- Each case has NumPy's expression, its arrays by name, and the list of our results.
local function compare(cases, exactly)
  if not support.peers_python then return pending "KALUA_PYTHON names no Python with NumPy 2" end
  local folder, lines = support.folder(), {}
  for number, case in ipairs(cases) do
    ka.save(("%s/%d.npz"):format(folder, number), case[2])
    lines[number] = case[1] .. "\n"
  end
  local numpy = support.shell(
    { support.peers_python, "-c", NUMPY, folder },
    { input = table.concat(lines) }
  )
  assert.equal(0, numpy.status, numpy.stderr)
  for number, case in ipairs(cases) do
    local theirs = ka.load(("%s/%d.npz"):format(folder, number))
    local note = ("%s of %s"):format(case[1], case[2].x.dtype)
    for k, ours in ipairs(case[3]) do
      local expected = theirs["arr_" .. k - 1]
      local tolerance = not exactly and TOLERANCES[expected.dtype] or 0
      assert.equal(expected.dtype, ours.dtype, note)
      assert.array_near(expected, ours, { rtol = tolerance, atol = 0 }, note)
    end
  end
end

local REDUCTIONS = {
  sum = "x.sum(1)",
  prod = "x.prod(1)",
  min = "x.min(1)",
  max = "x.max(1)",
  argmin = "x.argmin(1) + 1",
  argmax = "x.argmax(1) + 1",
  any = "x.any(1)",
  all = "x.all(1)",
  count = "np.count_nonzero(x, 1)",
  mean = "x.mean(1)",
  var = "x.var(1)",
  std = "x.std(1)",
  norm = "np.linalg.norm(x, axis=1)",
  cumsum = "x.cumsum(1)",
  cumprod = "x.cumprod(1)",
}

local function along_rows(name, x)
  return { REDUCTIONS[name], { x = x }, { x[name](x, { axis = 2 }) } }
end

-- Positive, so that no sum cancels. Floats are near 1, so that no product leaves f16's range, and
-- their rows hold a NaN, an infinity or a zero.
local function awkward_rows(dtype, seed)
  local random, shape = support.random(seed), { 5, 83 }
  if not TOLERANCES[dtype] then
    local list = random.integers(folds.size(shape), 0, dtype == "bool" and 1 or 127)
    return folds.array(list, "u8", shape):astype(dtype)
  end
  local x = folds.array(random.floats(folds.size(shape), 0.75, 1.25), dtype, shape)
  x:set(0 / 0, 2, 70)
  x:set(math.huge, 3, 1)
  x:set(0, 4, 83)
  return x
end

describe("NumPy's reductions", function()
  -- A result without elements needs no kernel, so this can try every type.
  it("have the same types #once", function()
    local cases = {}
    for name in pairs(REDUCTIONS) do
      for _, dtype in ipairs(TYPES) do
        table.insert(cases, along_rows(name, ka.zeros({ 0, 2 }, dtype)))
      end
    end
    compare(cases)
  end)

  it("have the same values for f32", function()
    local cases = {}
    for name in pairs(REDUCTIONS) do
      table.insert(cases, along_rows(name, awkward_rows("f32", 1)))
    end
    compare(cases)
  end)

  it("have the same values for every type #slow", function()
    local cases = {}
    for seed, dtype in ipairs(TYPES) do
      for _, name in ipairs { "sum", "min", "argmax", dtype == "f16" and "mean" or "std" } do
        table.insert(cases, along_rows(name, awkward_rows(dtype, seed)))
      end
    end
    compare(cases)
  end)
end)

describe("NumPy's histograms", function()
  it("have the same edges and counts, bit for bit", function()
    local random, cases = support.random(2), {}
    for number = 1, 60 do
      local low, bins = random.float(-50, 50), random.integer(1, 300)
      local high = low + random.float(1, 90)
      local list = random.floats(3000, low, high)
      for k = 0, bins do
        list[k + 1] = low + k * (high - low) / bins
      end
      local x = ka.array(list, number % 3 == 0 and "f64" or "f32")
      x = number % 9 == 0 and x:astype("i16") or x
      local range = number % 2 == 0 and { low, high } or nil
      local shown = range and ("(%.17g, %.17g)"):format(low, high) or "None"
      local ours = { x:histogram { bins = bins, range = range } }
      cases[number] = { ("np.histogram(x, %d, %s)"):format(bins, shown), { x = x }, ours }
    end
    compare(cases, true)
  end)
end)

describe("NumPy's selections", function()
  it("have the same elements", function()
    local x = awkward_rows("f16", 3)
    local mask = x:gt(1)
    compare({
      { "x[mask]", { x = x, mask = mask }, { x:select(mask) } },
      { "np.flatnonzero(x)", { x = x }, { x:nonzero { base = 0 } } },
      { "np.unique(x, return_counts=True)", { x = x }, { x:unique { counts = true } } },
    }, true)
  end)
end)
