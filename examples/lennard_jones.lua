-- Lennard-Jones particles in a periodic box. They are sorted by cell at each step, so that a
-- particle need only look at the runs of particles in the 27 cells around it.
-- usage: kalua examples/lennard_jones.lua [PARTICLES] [STEPS]

local ka = require "kalua"

local lj = {}

local CUTOFF, DENSITY = 2.5, 0.8

local kernels = ka.kernel(
  [=[
// Along each axis. The box's far face belongs to the last cell.
int4 cell_at(float4 position, float box, int cells) {
  return min(convert_int4(position * (cells / box)), cells - 1);
}

int number_of(int4 cell, int cells) { return (cell.z * cells + cell.y) * cells + cell.x; }

kernel void place(global float4 *position, int sites, float box) {
  const ka_int i = ka_index();
  const float3 site = (float3)(i % sites, i / sites % sites, i / sites / sites);
  position[i] = (float4)((site + 0.5f) * box / sites, 0);
}

kernel void locate(global int *cell, global const float4 *position, float box, int cells) {
  cell[ka_index()] = number_of(cell_at(position[ka_index()], box, cells), cells);
}

// The potential is shifted so that it is 0 at the cutoff.
kernel void interact(global float4 *force, global float *energy, global int *neighbours,
                     global const float4 *position, global const int *starts, float box, int cells) {
  const ka_int i = ka_index();
  const int4 home = cell_at(position[i], box, cells);
  float4 push = 0;
  float potential = 0;
  int count = 0;
  for (int k = 0; k < 27; k++) {
    const int4 beside = home + (int4)(k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1, 0);
    const int4 wrap = (beside >= cells) - (beside < 0); // a vector's true is -1
    const float4 here = position[i] + box * convert_float4(wrap);
    const int cell = number_of(beside + cells * wrap, cells);
    for (int j = starts[cell]; j < starts[cell + 1]; j++) {
      const float4 apart = here - position[j];
      const float r2 = dot(apart, apart);
      if (r2 >= CUTOFF * CUTOFF || j == i) continue;
      const float inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2;
      push += 24 * inverse2 * inverse6 * (2 * inverse6 - 1) * apart;
      potential += 4 * inverse6 * (inverse6 - 1) - SHIFT;
      count++;
    }
  }
  force[i] = push;
  energy[i] = potential / 2;
  neighbours[i] = count;
}]=],
  { defines = { CUTOFF = ka.f32(CUTOFF), SHIFT = ka.f32(4 * (CUTOFF ^ -12 - CUTOFF ^ -6)) } }
)
local place = kernels:with { name = "place" }
local locate = kernels:with { name = "locate" }
local interact = kernels:with { name = "interact" }

---A vector is a row of four, the last of which is 0.
---@class lj.Fluid
---@field box number The length of its side.
---@field position kalua.Array
---@field velocity kalua.Array
---@field force kalua.Array
---@field energy kalua.Array Each particle's half of the energy of its pairs.
---@field neighbours kalua.Array How many particles lie within the cutoff of each.

---@param fluid lj.Fluid
local function find_forces(fluid)
  local box, cells = fluid.box, math.floor(fluid.box / CUTOFF)
  local cell = ka.empty(#fluid.position, "i32")
  locate(cell, fluid.position, box, cells)
  local order = cell:argsort()
  fluid.position, fluid.velocity = fluid.position:take(order), fluid.velocity:take(order)
  local starts = cell:take(order):searchsorted(ka.arange(0, cells ^ 3), { base = 0, dtype = "i32" })
  interact(fluid.force, fluid.energy, fluid.neighbours, fluid.position, starts, box, cells)
end

---Particles on a cubic lattice, with random velocities at a temperature of 1.
---@param count integer
---@return lj.Fluid
function lj.fluid(count)
  local fluid = {
    box = (count / DENSITY) ^ (1 / 3),
    position = ka.empty { count, 4 },
    velocity = ka.randn { count, 4 } * ka.array { 1, 1, 1, 0 },
    force = ka.empty { count, 4 },
    energy = ka.empty(count),
    neighbours = ka.empty(count, "i32"),
  }
  assert(fluid.box >= 2 * CUTOFF, "too few particles: the box must be two cutoffs wide")
  place(fluid.position, math.ceil(count ^ (1 / 3)), fluid.box)
  find_forces(fluid)
  return fluid
end

---One step of velocity Verlet. It changes the order of the particles.
---@param fluid lj.Fluid
---@param dt number
function lj.step(fluid, dt)
  local function kick()
    local operands = { v = fluid.velocity, f = fluid.force, dt = dt }
    ka.map("v + f * dt / 2", operands, { out = fluid.velocity })
  end
  kick()
  fluid.position = (fluid.position + dt * fluid.velocity) % fluid.box
  find_forces(fluid)
  kick()
end

---@param fluid lj.Fluid
---@return number kinetic The mean for a particle.
---@return number potential
function lj.energies(fluid)
  return fluid.velocity:norm() ^ 2 / 2 / #fluid.velocity, fluid.energy:mean()
end

if ... == "lennard_jones" then return lj end -- required, not run

local count = assert(tonumber(arg[1] or 100003), "PARTICLES must be a number")
local steps = assert(tonumber(arg[2] or 100), "STEPS must be a number")
assert(steps >= 1, "STEPS must be 1 or more")

local fluid = lj.fluid(count)
local kinetic, potential, total = {}, {}, {}
for i in ka.progress(steps, "steps") do
  lj.step(fluid, 0.004)
  kinetic[i], potential[i] = lj.energies(fluid)
  total[i] = kinetic[i] + potential[i]
end
print(("%.1f neighbours each"):format(fluid.neighbours:mean()))
print(("energy: %.4f at first, %.4f at last"):format(total[1], total[steps]))
ka.plot("energy.svg", {
  { y = kinetic, label = "kinetic" },
  { y = potential, label = "potential" },
  { y = total, label = "total" },
}, { xlabel = "step", ylabel = "energy of a particle" })
