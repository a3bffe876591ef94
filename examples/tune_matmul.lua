-- Tunes a tiled matrix product: the side of a tile, and how many of its rows each item computes.
-- usage: kalua examples/tune_matmul.lua [SIDE]

local ka = require "kalua"

local SOURCE = [=[
// A group fills one TILE x TILE block of c, a step of TILE columns of a and rows of b at a time.
kernel void matmul(global float *c, global const float *a, global const float *b) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const ka_int rows = ka_dim(a, 0), inner = ka_dim(a, 1), columns = ka_dim(b, 1);
  const ka_int top = ka_group(0) * TILE, column = ka_global(1);
  const int y = ka_local(0) * ROWS, x = ka_local(1);

  float sums[ROWS] = {0};
  for (ka_int step = 0; step < inner; step += TILE) {
    for (int r = y; r < y + ROWS; r++) {
      a_tile[r][x] = top + r < rows && step + x < inner ? ka_at(a, top + r, step + x) : 0;
      b_tile[r][x] = step + r < inner && column < columns ? ka_at(b, step + r, column) : 0;
    }
    ka_barrier();
    for (int k = 0; k < TILE; k++)
      for (int r = 0; r < ROWS; r++) sums[r] += a_tile[y + r][k] * b_tile[k][x];
    ka_barrier();
  }
  for (int r = 0; r < ROWS; r++)
    if (top + y + r < rows && column < columns) ka_at(c, top + y + r, column) = sums[r];
}]=]

---The fastest kernel for c = a b, all square, and a report on every candidate.
---@param c kalua.Array
---@param a kalua.Array
---@param b kalua.Array
---@param retune? boolean
---@return kalua.Kernel
---@return table report
local function tune(c, a, b, retune)
  -- Whole groups, enough to cover the result.
  local function geometry(defines)
    local side = math.ceil(#c / defines.TILE) * defines.TILE
    return {
      range = { side / defines.ROWS, side },
      group = { defines.TILE / defines.ROWS, defines.TILE },
    }
  end
  local first_guess = { TILE = 8, ROWS = 1 }
  local matmul = ka.kernel(SOURCE, { defines = first_guess }):with(geometry(first_guess))
  local candidates = { TILE = { 8, 16, 32, 64 }, ROWS = { 1, 2, 4, 8 } }
  return ka.tune(matmul, { defines = candidates, derive = geometry, retune = retune }, c, a, b)
end

if ... == "tune_matmul" then return tune end -- required, not run

local n = assert(tonumber(arg[1] or 500), "SIDE must be a number")
local a, b, c = ka.rand { n, n }, ka.rand { n, n }, ka.zeros { n, n }
local tuned, report = tune(c, a, b)
print(report)

tuned(c, a, b)
assert(ka.allclose(c, ka.matmul(a, b), { rtol = 1e-4 }))
print(("\n%s: %.1f GFLOP/s"):format(report[1].name, 2 * n ^ 3 / report[1].seconds / 1e9))
