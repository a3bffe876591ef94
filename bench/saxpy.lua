-- The cost of a launch, and of streaming memory: z = a * x + y and a wait, by the public call.

local ka = require "kalua"
local suite = require "kalua.suite"

local SAXPY = [=[
kernel void saxpy(global T *z, T a, global const T *x, global const T *y) {
  const ka_int i = ka_index();
  z[i] = a * x[i] + y[i];
}]=]

local SIZES = { 64, 256, 512, 1024, 2048, 4096, 16384, 32768, 65536, 262144, 2 ^ 20, 2 ^ 24 }
local RAGGED_SIZES = { 1009, 4093, 16381, 1048583 } -- primes, which no group divides
local TYPES = { { "f16", 2, 2e-3 }, { "f32", 4, 1e-6 }, { "f64", 8, 1e-14 } }

local function targets_at(n)
  return {
    PyOpenCL = n <= 4096 and 7 or n <= 16384 and 3 or 1,
    OpenMP = n >= 2 ^ 20 and 1 / 1.15 or nil,
  }
end

local function add_saxpy(variant, options, n, dtype, element_bytes, tolerance)
  suite.add {
    name = ("saxpy/%s/%s/%d"):format(variant, dtype, n),
    bytes = 3 * n * element_bytes,
    targets = targets_at(n),
    prepare = function()
      local saxpy = ka.kernel(SAXPY, options)
      local x, y, z = ka.rand(n, dtype), ka.rand(n, dtype), ka.zeros(n, dtype)
      local function run()
        saxpy(z, 2, x, y)
      end
      local function check()
        for i = n, 1, -math.ceil(n / 200) do
          suite.expect(2 * x[i] + y[i], z[i], tolerance)
        end
      end
      return run, check
    end,
  }
end

local sizes = table.move(RAGGED_SIZES, 1, #RAGGED_SIZES, #SIZES + 1, { unpack(SIZES) })
table.sort(sizes)
for _, variant in ipairs { { "default" }, { "group1024", { group = 1024 } } } do
  for _, element in ipairs(TYPES) do
    for _, n in ipairs(sizes) do
      add_saxpy(variant[1], variant[2], n, unpack(element))
    end
  end
end

-- Few items with long loops must still reach every core. The reference is one item doing it all.
local BUSY_ITEMS, BUSY_STEPS = 64, 500000

local BUSY = [=[
kernel void busy(global uint *out, uint steps) {
  uint state = 1;
  for (uint step = 0; step < steps; step++) state ^= (state << 13 ^ state >> 7) + step;
  out[ka_index()] = state;
}]=]

local function busy_items(items, steps)
  return function()
    local busy, out = ka.kernel(BUSY), ka.zeros(items, "u32")
    local function run()
      busy(out, steps)
    end
    local function check()
      local state = 1
      for step = 0, steps - 1 do
        state = bit.bxor(state, bit.bxor(bit.lshift(state, 13), bit.rshift(state, 7)) + step)
      end
      suite.expect(ka.full(items, state % 2 ^ 32, "u32"), out)
    end
    return run, check
  end
end

suite.add {
  name = ("saxpy/busy_items/%d"):format(BUSY_ITEMS),
  prepare = busy_items(BUSY_ITEMS, BUSY_STEPS),
  reference = busy_items(1, BUSY_ITEMS * BUSY_STEPS),
  targets = { reference = 0.85 * math.min(BUSY_ITEMS, ka.device().compute_units), PyOpenCL = 1 },
}
