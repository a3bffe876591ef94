local folds = require "spec.support.folds"
local ka = require "kalua"
local support = require "spec.support"

local NAN, INF = 0 / 0, math.huge

local function count_between(edges, samples, weights)
  local counts = {}
  for bin = 1, #edges - 1 do
    counts[bin] = 0
  end
  for i, sample in ipairs(samples) do
    local low, high = 1, #edges
    while high - low > 1 do
      local middle = math.floor((low + high) / 2)
      low, high =
        sample >= edges[middle] and middle or low, sample < edges[middle] and middle or high
    end
    if sample >= edges[1] and sample <= edges[#edges] then
      counts[low] = counts[low] + (weights and weights[i] or 1)
    end
  end
  return counts
end

local function check_counts(a, options)
  local counts, edges = ka.histogram(a, options)
  local weights = options.weights and folds.flat(options.weights)
  assert.array_equal(count_between(edges:table(), folds.flat(a), weights), counts, tostring(a.size))
end

describe("ka.histogram", function()
  it("agrees with a loop for any number of samples and bins", function()
    local a = ka.array(support.random(1).floats(100003, -1.2, 2.2), "f32")
    for _, n in ipairs { 1, 255, 4097, 16385, 100003 } do
      for _, bins in ipairs { 1, 7, 129, 2049, 4096, 4097, 70001 } do
        check_counts(a:slice { 1, n }, { bins = bins, range = { -1, 2 } })
      end
    end
  end)

  it("is free of races #grind", function()
    local random = support.random(2)
    local a, weights =
      ka.array(random.floats(4200), "f32"), ka.array(random.integers(4200, 1, 9), "f32")
    check_counts(a, { bins = 9, range = { 0, 1 } })
    check_counts(a, { bins = 4100, range = { 0, 1 } })
    check_counts(a, { bins = 9, range = { 0, 1 }, weights = weights })
  end)

  it("puts a sample on an edge above it, but on the last one below", function()
    for _, range in ipairs { { 0, 1 }, { -0.3, 0.7 }, { 1000, 1000.1 }, { -3e38, 3e38 } } do
      local _, edges = ka.histogram(ka.zeros(0), { bins = 1000, range = range })
      local counts = edges:histogram { bins = 1000, range = range }
      assert.same({ 1, 1001, 2 }, { counts:min(), counts:sum(), counts[1000] })
    end
  end)

  it("spans the samples with ten bins by default", function()
    local counts, edges = ka.array({ { 0, 10 }, { 5, 9 } }, "u8"):histogram()
    assert.array_equal({ 1, 0, 0, 0, 0, 1, 0, 0, 0, 2 }, counts)
    assert.array_equal({ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 }, edges)
    assert.equal("i64", counts.dtype)
    assert.array_equal({ 2.5, 3, 3.5 }, select(2, ka.full(4, 3):histogram { bins = 2 }))
    assert.array_equal({ 0, 0.5, 1 }, select(2, ka.zeros(0):histogram { bins = 2 }))
  end)

  it("leaves out NaNs and infinities", function()
    local a = ka.array({ NAN, -INF, 0.5, INF, -1 / INF }, "f32")
    assert.array_equal({ 1, 1 }, (a:histogram { bins = 2, range = { 0, 1 } }))
  end)

  it("takes a list of edges, which may repeat or be infinite", function()
    local a = ka.array(support.random(3).integers(20000, -5, 15), "f32")
    check_counts(a, { bins = { -INF, 0, 1, 1, 2.5, 10 } })
    check_counts(a, { bins = ka.array({ 3, 4 }, "i32") })
  end)

  it("adds weights, from views too", function()
    local random = support.random(4)
    local a = folds.array(random.floats(40000), "f32", { 100, 400 }):transpose()
    for _, dtype in ipairs { "f32", "i16" } do
      local weights = folds.array(random.integers(40000, -300, 900), dtype, { 400, 100 })
      check_counts(a, { bins = 13, range = { 0.1, 1 }, weights = weights })
    end
  end)

  it("refuses to round integers into a bin on a device without f64 #once", function()
    local run = support.script(
      [[local a = require("kalua").array({ 3, 16777217 }, "i32")
        print(a:histogram({ bins = { 0, 100 } })[1])
        a:histogram { bins = { 0, 16777216 } }]],
      { env = { KALUA_TRAITS = "no-fp64" } }
    )
    assert.equal("1\n", run.stdout)
    assert.matches("histogram: integers of 2^24 or more need f64", run.stderr, 1, true)
  end)

  it("refuses bins and ranges that make no sense", function()
    local a = ka.array({ 1, NAN }, "f32")
    for message, options in pairs {
      ["give a finite range"] = {},
      ["bins must be a whole number from 1"] = { bins = 0 },
      ["finite and in that order, not {2, 1}"] = { range = { 2, 1 } },
      ["never fall, but edge 3 is 1"] = { bins = { 0, 2, 1 } },
      ["f32 cannot hold the edges of 100 bins"] = { bins = 100, range = { 1e8, 1e8 + 1 } },
      ["weights must have the samples' shape"] = { weights = ka.ones(3) },
    } do
      assert.error_matches(function()
        a:histogram(options)
      end, message, 1, true)
    end
  end)
end)
