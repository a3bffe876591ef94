-- The programs in examples/, each against a reference that shares no code with it.

local ka = require "kalua"
local support = require "spec.support"

local examples = support.root .. "/examples/"
package.path = examples .. "?.lua;" .. package.path

-- Runs an example as a command in `folder`, and returns what it printed.
local function run(folder, name, ...)
  local result = support.run({ examples .. name .. ".lua", ... }, { cwd = folder })
  assert.equal(0, result.status, result.stderr)
  return result.stdout
end

local function assert_starts(start, path)
  assert.matches(start, support.read(path):sub(1, 100))
end

local function grid(rows, columns, value_at)
  local values = {}
  for i = 1, rows do
    values[i] = {}
    for j = 1, columns do
      values[i][j] = value_at(i, j)
    end
  end
  return values
end

before_each(function()
  ka.seed(7)
end)

describe("the classic kernels", function()
  local classics = require "classics"
  local SHAPES = { { 1, 1, 1 }, { 16, 32, 48 }, { 37, 19, 50 } }

  for _, name in ipairs { "copy", "transpose", "tiled_transpose" } do
    it(name .. " puts every element in its place #grind", function()
      for _, shape in ipairs(SHAPES) do
        local a = ka.rand { shape[1], shape[2] }
        local rows = a:table()
        local expected = name == "copy" and rows
          or grid(shape[2], shape[1], function(i, j)
            return rows[j][i]
          end)
        local out = ka.zeros { #expected, #expected[1] }
        classics[name](out, a)
        assert.array_equal(expected, out)
      end
    end)
  end

  for _, name in ipairs { "matmul", "tiled_matmul" } do
    it(name .. " gives the sums of products #grind", function()
      for _, shape in ipairs(SHAPES) do
        local m, n, inner = unpack(shape)
        local a, b, out = ka.rand { m, inner }, ka.rand { inner, n }, ka.zeros { m, n }
        classics[name](out, a, b)
        a, b = a:table(), b:table()
        local expected = grid(m, n, function(i, j)
          local sum = 0
          for k = 1, inner do
            sum = sum + a[i][k] * b[k][j]
          end
          return sum
        end)
        assert.array_near(expected, out, { rtol = 1e-5 })
      end
    end)
  end

  it("count and sum every sample once #grind", function()
    for _, size in ipairs { 1, 64, 2003 } do
      local samples, counts, total = ka.randint(size, 0, 299), ka.zeros(300):table(), 0
      for _, sample in ipairs(samples:table()) do
        counts[sample + 1], total = counts[sample + 1] + 1, total + sample
      end
      assert.array_equal(counts, classics.histogram(samples, 300))
      assert.equal(total, classics.sum(samples))
    end
  end)

  it("report a sample that has no bin", function()
    assert.error_matches(function()
      classics.histogram(ka.array({ 0, 4 }, "i32"), 4):table()
    end, "classics.lua:%d+.*tally")
  end)

  it("are timed by the command #once", function()
    assert.matches("\ntiled_matmul +%d.*\nsum +%d", run(support.folder(), "classics", 20))
  end)
end)

describe("the heat solver", function()
  local heat = require "heat"

  -- The same equation as fluxes between cells, in short steps of one length.
  local function by_fluxes(u, duration, steps)
    for _ = 1, steps do
      local old = u
      u = grid(#old, #old[1], function(i, j)
        local here, gain = old[i][j], 0
        if i == 1 or j == 1 or i == #old or j == #old[1] then return here end
        for _, there in ipairs { old[i - 1][j], old[i + 1][j], old[i][j - 1], old[i][j + 1] } do
          gain = gain + (1 + (here + there) / 2) * (there - here)
        end
        return here + gain * duration / steps
      end)
    end
    return u
  end

  it("agrees with small, even steps", function()
    local plate = heat.plate(23, 41)
    assert.array_near(by_fluxes(plate:table(), 3, 600), heat.advance(plate, 3), { rtol = 5e-3 })
  end)

  it("lengthens its steps as the plate cools, and stays between its extremes", function()
    local warm, first_steps = heat.advance(heat.plate(61, 61), 4)
    local cool, later_steps = heat.advance(warm, 4)
    assert.is_true(later_steps < 0.9 * first_steps)
    assert.is_true(cool:min() >= 1 and cool:max() < warm:max())
  end)

  it("restarts from a snapshot to the same bits #once", function()
    local straight, restarted = support.folder(), support.folder()
    run(straight, "heat", 70, 3)
    run(restarted, "heat", 70, 1)
    assert.matches("^carrying on from heat_70_001.npy\nheat_70_002", run(restarted, "heat", 70, 3))
    local last = "/heat_70_003.npy"
    assert.array_equal(ka.load(straight .. last), ka.load(restarted .. last))
    assert_starts("PNG", restarted .. "/heat.png")
  end)
end)

describe("the Lennard-Jones fluid", function()
  local lj = require "lennard_jones"

  local function pair_energy(r)
    return 4 * (r ^ -12 - r ^ -6)
  end

  -- One particle against the nearest image of every other.
  local function brute_force(positions, i, box)
    local force, energy, neighbours = { 0, 0, 0, 0 }, 0, 0
    for j, other in ipairs(positions) do
      local apart = {}
      for d = 1, 3 do
        apart[d] = (positions[i][d] - other[d] + box / 2) % box - box / 2
      end
      local r = math.sqrt(apart[1] ^ 2 + apart[2] ^ 2 + apart[3] ^ 2)
      if j ~= i and r < 2.5 then
        local slope = (pair_energy(r + 1e-6) - pair_energy(r - 1e-6)) / 2e-6
        for d = 1, 3 do
          force[d] = force[d] - slope * apart[d] / r
        end
        energy, neighbours = energy + (pair_energy(r) - pair_energy(2.5)) / 2, neighbours + 1
      end
    end
    return force, energy, neighbours
  end

  local function drift_over(fluid, steps)
    local kinetic, potential = lj.energies(fluid)
    for _ = 1, steps do
      lj.step(fluid, 0.004)
    end
    local new_kinetic, new_potential = lj.energies(fluid)
    assert.is_true(math.abs(new_kinetic - kinetic) > 0.02)
    return math.abs(new_kinetic + new_potential - kinetic - potential)
  end

  for _, count in ipairs { 101, 500, 1201 } do
    it(("finds the neighbours and forces of brute force, among %d"):format(count), function()
      local fluid = lj.fluid(count)
      drift_over(fluid, 40)
      local positions, forces, energies, neighbours = fluid.position:table(), {}, {}, {}
      for i = 1, count do
        forces[i], energies[i], neighbours[i] = brute_force(positions, i, fluid.box)
      end
      assert.array_equal(neighbours, fluid.neighbours)
      assert.array_near(energies, fluid.energy, { atol = 1e-4 })
      assert.array_near(forces, fluid.force, { atol = 5e-3 })
    end)
  end

  it("conserves the energy of 500 particles while they melt", function()
    assert.is_true(drift_over(lj.fluid(500), 500) < 2e-3)
  end)

  it("conserves the energy of 100,003 particles #slow", function()
    assert.is_true(drift_over(lj.fluid(100003), 25) < 2e-3)
  end)

  it("is charted by the command #once", function()
    local folder = support.folder()
    assert.matches("energy: %-%d", run(folder, "lennard_jones", 500, 5))
    assert_starts("<svg", folder .. "/energy.svg")
  end)
end)

describe("radial integration", function()
  local radial = require "radial_integration"

  local function ring_means(frame, mask, beam)
    local sums, pixels, rings = {}, {}, 0
    for i, row in ipairs(frame) do
      for j, count in ipairs(row) do
        local ring = math.floor(math.sqrt((i - 1 - beam[1]) ^ 2 + (j - 1 - beam[2]) ^ 2)) + 1
        rings = math.max(rings, ring)
        if not mask[i][j] then
          sums[ring], pixels[ring] = (sums[ring] or 0) + count, (pixels[ring] or 0) + 1
        end
      end
    end
    return grid(1, rings, function(_, ring)
      return sums[ring] and sums[ring] / pixels[ring] or 0 / 0
    end)[1]
  end

  local function assert_means(frame, mask, beam, profile)
    assert.array_near(ring_means(frame:table(), mask:table(), beam), profile, { rtol = 1e-6 })
  end

  it("gives the mean of each ring's good pixels, wherever the beam is", function()
    local frame, mask = ka.randint({ 67, 101 }, 0, 65535, "u16"), ka.rand({ 67, 101 }):lt(0.3)
    for _, beam in ipairs { { 30.5, 41.5 }, { -8.25, 120.5 }, { 20, 30 } } do
      assert_means(frame, mask, beam, radial.integrator(mask, beam)(frame))
    end
  end)

  it("makes up files, and reads the files that it is given #once", function()
    local folder = support.folder { ["mask.npy"] = "the user's" }
    run(folder, "radial_integration")
    assert_starts("PNG", folder .. "/made_up_frame.png")
    assert.equal("the user's", support.read(folder .. "/mask.npy"))
    run(folder, "radial_integration", 100.5, 7.5, "made_up_mask.npy", "made_up_frame.npy")
    local function load(name)
      return ka.load(("%s/made_up_%s.npy"):format(folder, name))
    end
    assert_means(load "frame", load "mask", { 100.5, 7.5 }, load "frame_profile")
  end)
end)

describe("option pricing", function()
  local price = require "option_pricing"

  -- By the midpoint rule.
  local function normal_below(x)
    local sum, width = 0, x / 10000
    for i = 0.5, 10000 do
      sum = sum + math.exp(-(i * width) ^ 2 / 2)
    end
    return 0.5 + sum * width / math.sqrt(2 * math.pi)
  end

  local function black_scholes(call)
    local spread = call.volatility * math.sqrt(call.years)
    local strike_today = call.strike * math.exp(-call.rate * call.years)
    local d = math.log(call.spot / strike_today) / spread + spread / 2
    return call.spot * normal_below(d) - strike_today * normal_below(d - spread)
  end

  local CALL = { spot = 42, strike = 45, years = 0.75, rate = 0.03, volatility = 0.35 }

  it("misses Black and Scholes's price by its standard error, on average", function()
    local exact, sum, squares, seeds = black_scholes(CALL), 0, 0, 100
    for seed = 1, seeds do
      local estimate, standard_error = price(CALL, 50021, seed)
      local miss = (estimate - exact) / standard_error
      sum, squares = sum + miss, squares + miss ^ 2
    end
    assert.near(0, sum / seeds, 0.3)
    assert.near(1, math.sqrt(squares / seeds), 0.2)
  end)

  it("gives the same bits for any group size", function()
    for _, group in ipairs { 1, 48, 256 } do
      assert.same({ price(CALL, 50021, 3) }, { price(CALL, 50021, 3, { group = group }) })
    end
  end)

  it("prints prices from the command #once", function()
    assert.matches("strike 100: 10.4", run(support.folder(), "option_pricing"))
  end)
end)

describe("conjugate gradients", function()
  local cg = require "conjugate_gradient"

  it("solve a system whose rows differ in length", function()
    local random, n = support.random(5), 83
    local dense = ka.zeros({ n, n }):table()
    for _ = 1, 200 do
      local i, j, weight = random.integer(1, n), random.integer(1, n), random.float()
      dense[i][j], dense[j][i] = dense[i][j] - weight, dense[j][i] - weight
      dense[i][i], dense[j][j] = dense[i][i] + weight, dense[j][j] + weight
    end
    local answer, b, starts, columns, values = random.floats(n, -1, 1), {}, { 0 }, {}, {}
    for i, row in ipairs(dense) do
      row[i], b[i] = row[i] + 1, 0
      for j, value in ipairs(row) do
        b[i] = b[i] + value * answer[j]
        if value ~= 0 then
          columns[#columns + 1], values[#values + 1] = j - 1, value
        end
      end
      starts[i + 1] = #values
    end
    local matrix = {
      starts = ka.array(starts, "i32"),
      columns = ka.array(columns, "i32"),
      values = ka.array(values),
    }
    assert.array_near(answer, cg.solve(matrix, ka.array(b), 1e-6, n), { atol = 1e-4 })
  end)

  it("invert the five-point stencil", function()
    local side = 21
    local b = ka.rand { side, side }
    local x, residuals = cg.solve(cg.poisson(side, "f32"), b:reshape(-1), 1e-5, 1000)
    assert.is_true(#residuals < 100)
    x = x:reshape({ side, side }):table()
    local function at(i, j)
      return x[i] and x[i][j] or 0
    end
    local stencil = grid(side, side, function(i, j)
      return 4 * at(i, j) - at(i - 1, j) - at(i + 1, j) - at(i, j - 1) - at(i, j + 1)
    end)
    assert.array_near(stencil, b, { atol = 1e-4 })
  end)

  it("draw the potential from the command #once", function()
    local folder = support.folder()
    assert.matches("^900 unknowns", run(folder, "conjugate_gradient", 30))
    assert_starts("PNG", folder .. "/potential.png")
  end)
end)

describe("the Mandelbrot set", function()
  it("has the escape times of doubles, but where rounding tips one", function()
    local height, width, limit = 61, 83, 40
    local expected = grid(height, width, function(i, j)
      local cx, cy = -2.25 + 3 * (j - 1) / width, 3 * (height / 2 - i + 1) / width
      local x, y, count = 0, 0, 0
      while count < limit and x ^ 2 + y ^ 2 <= 4 do
        x, y, count = x ^ 2 - y ^ 2 + cx, 2 * x * y + cy, count + 1
      end
      return count
    end)
    local counts = require "mandelbrot"(height, width, limit)
    assert.is_true(counts:ne(ka.array(expected, "i32")):count() <= 2)
  end)

  it("is drawn by the command #once", function()
    local folder = support.folder()
    assert.matches("area is about 1.5", run(folder, "mandelbrot", 300))
    assert_starts("PNG", folder .. "/mandelbrot.png")
  end)
end)

describe("an example that is given a bad argument #once", function()
  for _, case in ipairs {
    { "SIDE must be a number", "classics", "big" },
    { "SIDE must be a number", "conjugate_gradient", "--help" },
    { "SNAPSHOTS must be a number", "heat", "64", "all" },
    { "PARTICLES must be a number", "lennard_jones", "100,003" },
    { "STEPS must be 1 or more", "lennard_jones", "500", "0" },
    { "WIDTH must be a number", "mandelbrot", "800x600" },
    { "two paths or more", "option_pricing", "0" },
    { "row and column, a mask and frames", "radial_integration", "mask.npy", "frame.npy" },
  } do
    it("says so: " .. table.concat(case, " ", 2), function()
      local command = { examples .. case[2] .. ".lua", unpack(case, 3) }
      local result = support.run(command, { cwd = support.folder() })
      assert.equal(1, result.status)
      assert.matches(case[1], result.stderr, 1, true)
    end)
  end
end)
