local folds = require "spec.support.folds"
local ka = require "kalua"
local support = require "spec.support"

local NAN, INF = 0 / 0, math.huge

local function check_selection(random, n, density)
  local values, flags, kept, positions = random.floats(n), {}, {}, {}
  for i = 1, n do
    values[i], flags[i] = math.floor(values[i] * 1e6), random.float() < density
    if flags[i] then
      kept[#kept + 1], positions[#positions + 1] = values[i], i
    end
  end
  local mask, note = ka.array(flags, "bool"), ("%d at %g"):format(n, density)
  assert.array_equal(kept, ka.select(ka.array(values, "f32"), mask), note)
  assert.array_equal(positions, ka.nonzero(mask), note)
end

describe("ka.select and ka.nonzero", function()
  it("agree with a loop at every length and density", function()
    local random = support.random(1)
    for _, n in ipairs(folds.LENGTHS) do
      for _, density in ipairs(n > 2e4 and { 0.5 } or { 0, 0.003, 0.03, 0.5, 0.997, 1 }) do
        check_selection(random, n, density)
      end
    end
  end)

  it("are free of races #grind", function()
    check_selection(support.random(2), 4200, 0.4)
  end)

  it("count views in row-major order", function()
    local a = ka.array({ { 0, 1, NAN }, { -1 / INF, 0, 5 } }, "f32"):transpose()
    assert.array_equal({ 3, 5, 6 }, a:nonzero())
    local from_zero = a:nonzero { base = 0, dtype = "i32" }
    assert.same({ "i32", { 2, 4, 5 } }, { from_zero.dtype, from_zero:table() })
    assert.array_equal({ 1, NAN, 5 }, a:select(a))
  end)

  it("pick slices by a 1-D mask, and structs", function()
    local a = ka.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "f32")
    assert.array_equal({ { 4, 5, 6 } }, a:select(ka.array { false, true }))
    assert.array_equal(
      { { 1, 3 }, { 4, 6 } },
      a:select(ka.array { true, false, true }, { axis = 2 })
    )
    local tagged = ka.struct("tagged", { { "x", "f32" }, { "tag", "u8" } })
    local items = ka.array({ { x = 1, tag = 2 }, { x = 3, tag = 4 } }, tagged)
    assert.array_equal({ { x = 3, tag = 4 } }, items:select(ka.array { false, true }))
  end)

  it("give nothing for nothing", function()
    assert.same({ 0 }, ka.zeros(0):select(ka.zeros(0, "bool")).shape)
    assert.same({ 0 }, ka.zeros({ 3, 0 }, "bool"):nonzero().shape)
  end)

  it("refuse a mask of another shape", function()
    assert.error_matches(function()
      ka.ones(3):select(ka.ones(4, "bool"))
    end, "select: the mask has shape {4}; it needs the array's shape, {3}", 1, true)
  end)
end)

describe("ka.unique", function()
  it("gives each value once, in order, with its count", function()
    local list, counts, values = support.random(3).integers(50000, -9000, 9000), {}, {}
    for _, value in ipairs(list) do
      values[#values + 1] = not counts[value] and value or nil
      counts[value] = (counts[value] or 0) + 1
    end
    table.sort(values)
    local a = folds.array(list, "f32", { 100, 500 })
    assert.array_equal(values, a:unique())
    local found, tallies = a:unique { counts = true }
    assert.array_equal(values, found)
    for i, count in ipairs(tallies:table()) do
      assert.equal(counts[values[i]], count)
    end
  end)

  it("takes all NaNs for one value, and both zeros for one", function()
    local a = ka.array({ NAN, 0, 2, -NAN, -1 / INF, 2, INF }, "f32")
    assert.array_equal({ 0, 2, INF, NAN }, a:unique())
    assert.same({ 0 }, ka.zeros(0):unique().shape)
  end)
end)

describe("ka.reduce_by_key", function()
  local function check_runs(random, n, mean_length)
    local maps, keys, run_keys, totals = folds.random_maps(random, n), {}, {}, {}
    for i = 1, n do
      if i == 1 or random.float() < 1 / mean_length then
        run_keys[#run_keys + 1], totals[#totals + 1] = #run_keys % 3, folds.IDENTITY
      end
      keys[i], totals[#totals] = run_keys[#run_keys], folds.compose(totals[#totals], maps[i])
    end
    local k, m = ka.array(keys, "f32"), ka.array(maps, "u32")
    local found, composed = ka.reduce_by_key(folds.COMPOSE, k, m, { neutral = folds.IDENTITY })
    assert.array_equal(run_keys, found)
    assert.array_equal(totals, composed, ("%d in runs of %d"):format(n, mean_length))
  end

  it("folds each run in order, however long runs are", function()
    local random = support.random(4)
    for _, n in ipairs { 1, 2, 257, 4097, 16385, 100003 } do
      for _, mean_length in ipairs { 1, 3, 500, 1e9 } do
        check_runs(random, n, mean_length)
      end
    end
  end)

  it("is free of races #grind", function()
    check_runs(support.random(5), 1000, 40)
  end)

  it("folds whole rows, and widens small integers", function()
    local rows = ka.array({ { 200, 1 }, { 200, 2 }, { 7, 3 }, { 9, 4 } }, "u8")
    local keys, sums = ka.reduce_by_key("+", ka.array({ 5, 5, 2, 5 }, "f32"), rows)
    assert.array_equal({ 5, 2, 5 }, keys)
    assert.array_equal({ { 400, 3 }, { 7, 3 }, { 9, 4 } }, sums)
  end)

  it("adds a long run of floats accurately", function()
    local tenths = ka.full(2e6, 0.1)
    local _, sums = ka.reduce_by_key("+", ka.zeros(2e6), tenths)
    assert.array_near({ 2e6 * tenths[1] }, sums, { rtol = 5e-6 })
  end)

  it("gives nothing for nothing, and refuses keys of another length", function()
    local keys, sums = ka.reduce_by_key("+", ka.zeros(0), ka.zeros(0))
    assert.same({ { 0 }, { 0 } }, { keys.shape, sums.shape })
    assert.error_matches(function()
      ka.reduce_by_key("+", ka.zeros(3), ka.zeros(4))
    end, "not shapes {3} and {4}", 1, true)
  end)
end)
