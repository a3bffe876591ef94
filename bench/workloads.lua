-- The programs in examples/, through the functions that they call themselves.

local ka = require "kalua"
local paths = require "support.paths"
local suite = require "kalua.suite"

package.path = paths.root .. "/examples/?.lua;" .. package.path

local TWICE_NUMPY = { NumPy = 2 }

---@param name string
---@param cost {bytes?: number, flops?: number}
---@param library_form fun(a: kalua.Array, b: kalua.Array): kalua.Array
---@param operands integer
---@param side integer
local function add_classic(name, cost, library_form, operands, side)
  local function matrices()
    return ka.rand { side, side }, ka.rand { side, side }
  end
  suite.add {
    name = ("classics/%s/%d"):format(name, side),
    bytes = cost.bytes,
    flops = cost.flops,
    prepare = function()
      local kernel, out, inputs = require("classics")[name], ka.empty { side, side }, { matrices() }
      return function()
        kernel(out, unpack(inputs, 1, operands))
      end, function()
        suite.expect(library_form(unpack(inputs)), out, 1e-4)
      end
    end,
    reference = function()
      local a, b = matrices()
      return function()
        return library_form(a, b)
      end, assert
    end,
  }
end

local function copied(a)
  return a:copy()
end

local function transposed(a)
  return a:transpose():copy()
end

add_classic("copy", { bytes = 8 * 2000 ^ 2 }, copied, 1, 2000)
add_classic("transpose", { bytes = 8 * 2000 ^ 2 }, transposed, 1, 2000)
add_classic("tiled_transpose", { bytes = 8 * 2000 ^ 2 }, transposed, 1, 2000)
add_classic("matmul", { flops = 2 * 500 ^ 3 }, ka.matmul, 2, 500)
add_classic("tiled_matmul", { flops = 2 * 500 ^ 3 }, ka.matmul, 2, 500)

local SAMPLES, BINS = 4000000, 256

---@param name string
---@param library_form fun(samples: kalua.Array): any
local function add_classic_fold(name, library_form)
  local function prepare(fold)
    local samples = ka.randint(SAMPLES, 0, BINS - 1)
    return function()
      return fold(samples, BINS)
    end, function(result)
      suite.expect(library_form(samples), result)
    end
  end
  suite.add {
    name = ("classics/%s/%d"):format(name, SAMPLES),
    bytes = 4 * SAMPLES,
    prepare = function()
      return prepare(require("classics")[name])
    end,
    reference = function()
      return prepare(library_form)
    end,
  }
end

add_classic_fold("histogram", function(samples)
  return samples:histogram({ bins = BINS, range = { 0, BINS } }):astype "i32"
end)
add_classic_fold("sum", function(samples)
  return samples:sum()
end)

---Each sets up the work of one size, and returns it with a check. The specs check more closely.
---@type table<string, fun(size: integer): function, function>
local WORK = {}

-- About 100 steps, too few for the heat to reach an edge.
function WORK.heat(side)
  local heat = require "heat"
  local plate = heat.plate(side, side)
  return function()
    return (heat.advance(plate, 2.2))
  end, function(u)
    suite.expect(plate:sum(), u:sum(), 1e-4)
    return u:norm() < plate:norm()
  end
end

-- The first step from the lattice: sorting, forces and motion.
function WORK.lennard_jones(count)
  local lj = require "lennard_jones"
  local fluid = lj.fluid(count)
  local position, velocity, force = fluid.position, fluid.velocity:copy(), fluid.force:copy()
  local kinetic, potential = lj.energies(fluid)
  return function()
    fluid.position, fluid.velocity, fluid.force = position, velocity:copy(), force:copy()
    lj.step(fluid, 0.004)
  end, function()
    local new_kinetic, new_potential = lj.energies(fluid)
    suite.expect(kinetic + potential, new_kinetic + new_potential, 1e-4)
  end
end

-- One frame that is in memory.
function WORK.radial_integration(side)
  local radial = require "radial_integration"
  local mask, beam = radial.made_up_mask(side), { 0.45 * side, 0.55 * side }
  local integrate, frame = radial.integrator(mask, beam), radial.made_up_frame(mask, beam)
  return function()
    return integrate(frame)
  end, function(profile)
    local filled = profile:select(profile:eq(profile))
    return #filled > side / 2 and filled:min() > 0 and filled:max() < 1000
  end
end

function WORK.option_pricing(paths_drawn)
  local price = require "option_pricing"
  local call = { spot = 100, strike = 100, years = 1, rate = 0.05, volatility = 0.2 }
  local black_scholes = 10.450584
  return function()
    return { price(call, paths_drawn, 1) }
  end, function(estimate)
    return math.abs(estimate[1] - black_scholes) < 4 * estimate[2]
  end
end

-- 50 steps, each of which lowers the energy x A x / 2 - b x, which is then -b x / 2.
function WORK.conjugate_gradient(side)
  local cg = require "conjugate_gradient"
  local matrix, b = cg.poisson(side, "f64"), ka.rand(side ^ 2, "f64")
  return function()
    return (cg.solve(matrix, b, 0, 50))
  end, function(x)
    return b:dot(x) > b:dot((cg.solve(matrix, b, 0, 49)))
  end
end

function WORK.mandelbrot(width)
  local mandelbrot = require "mandelbrot"
  return function()
    return mandelbrot(width * 0.8, width, 256)
  end, function(counts)
    suite.expect(1.52, counts:eq(256):count() * (3 / width) ^ 2, 0.01)
  end
end

---@param name string
---@param sizes integer[]
---@param targets? table<string, number>
local function add_workload(name, sizes, targets)
  for _, size in ipairs(sizes) do
    suite.add {
      name = ("workloads/%s/%d"):format(name, size),
      targets = targets or TWICE_NUMPY,
      prepare = function()
        return WORK[name](size)
      end,
    }
  end
end

add_workload("heat", { 256, 1024, 2048 }, { NumPy = 2, OpenMP = 1 / 1.3 })
add_workload("lennard_jones", { 4001, 100003 })
add_workload("radial_integration", { 500, 2048 })
add_workload("option_pricing", { 100000, 10000000 })
add_workload("conjugate_gradient", { 256, 1024 })
add_workload("mandelbrot", { 300, 1200 })

---@param choose fun(tuned: kalua.Kernel, report: table, run: fun(k: kalua.Kernel)): kalua.Kernel
---@return kalua.Prepare
local function tuned_matmul(choose)
  return function()
    local a, b, c = ka.rand { 300, 300 }, ka.rand { 300, 300 }, ka.zeros { 300, 300 }
    local tuned, report = require "tune_matmul"(c, a, b, true)
    local function run(kernel)
      kernel(c, a, b)
    end
    local chosen = choose(tuned, report, run)
    return function()
      run(chosen)
    end, function()
      suite.expect(ka.matmul(a, b), c, 1e-4)
    end
  end
end

-- The tuner's choice, beside the best that timing every candidate at length finds.
suite.add {
  name = "tune/matmul/300",
  flops = 2 * 300 ^ 3,
  targets = { reference = 1 / 1.1 },
  prepare = tuned_matmul(function(tuned)
    return tuned
  end),
  reference = tuned_matmul(function(tuned, report, run)
    local best, least = tuned, math.huge
    for _, candidate in ipairs(report) do
      local kernel = tuned:with(candidate.options)
      local timing = candidate.seconds and ka.bench(function()
        run(kernel)
      end)
      if timing and timing.median < least then
        best, least = kernel, timing.median
      end
    end
    return best
  end),
}
