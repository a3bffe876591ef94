-- The kernels with which KernelAbstractions.jl introduces itself, for arrays of any size.
-- usage: kalua examples/classics.lua [SIDE]

local ka = require "kalua"

local classics = {}

local TILED = { defines = { TILE = 16 }, group = { "TILE", "TILE" } }

classics.copy = ka.kernel [=[
kernel void copy(global T *out, global const T *a) { out[ka_index()] = a[ka_index()]; }]=]

classics.transpose = ka.kernel [=[
kernel void transpose(global T *out, global const T *a) {
  const ka_int i = ka_global(0), j = ka_global(1);
  ka_at(out, i, j) = ka_at(a, j, i);
}]=]

-- A group turns its tile over in local memory, so that it both reads and writes along rows.
classics.tiled_transpose = ka.kernel(
  [=[
kernel void tiled_transpose(global T *out, global const T *a) {
  local T tile[TILE][TILE + 1]; // the spare column spreads a column over the banks of memory
  const int y = ka_local(0), x = ka_local(1);
  const ka_int row = ka_group(1) * TILE + y, column = ka_group(0) * TILE + x;
  if (row < ka_dim(a, 0) && column < ka_dim(a, 1)) tile[y][x] = ka_at(a, row, column);
  ka_barrier();
  if (ka_active()) ka_at(out, ka_global(0), ka_global(1)) = tile[x][y];
}]=],
  TILED
)

classics.matmul = ka.kernel [=[
kernel void matmul(global T *out, global const T *a, global const T *b) {
  const ka_int i = ka_global(0), j = ka_global(1);
  T sum = 0;
  for (ka_int k = 0; k < ka_dim(a, 1); k++) sum += ka_at(a, i, k) * ka_at(b, k, j);
  ka_at(out, i, j) = sum;
}]=]

-- A group fetches each tile of a and of b once, for all of its items.
classics.tiled_matmul = ka.kernel(
  [=[
kernel void tiled_matmul(global T *out, global const T *a, global const T *b) {
  local T a_tile[TILE][TILE], b_tile[TILE][TILE];
  const ka_int i = ka_global(0), j = ka_global(1), inner = ka_dim(a, 1);
  const int y = ka_local(0), x = ka_local(1);
  T sum = 0;
  for (ka_int first = 0; first < inner; first += TILE) {
    a_tile[y][x] = i < ka_range(0) && first + x < inner ? ka_at(a, i, first + x) : 0;
    b_tile[y][x] = j < ka_range(1) && first + y < inner ? ka_at(b, first + y, j) : 0;
    ka_barrier();
    for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
    ka_barrier();
  }
  if (ka_active()) ka_at(out, i, j) = sum;
}]=],
  TILED
)

-- A group counts in local memory, and then adds to the shared counts once for each bin.
local histogram = ka.kernel [=[
kernel void histogram(global const T *samples, global int *counts, local int *tally) {
  const int first = ka_local_index(), bins = ka_len(counts);
  for (int bin = first; bin < bins; bin += KA_GROUP_SIZE) tally[bin] = 0;
  ka_barrier();
  if (ka_active()) ka_atomic_add(&tally[samples[ka_index()]], 1);
  ka_barrier();
  for (int bin = first; bin < bins; bin += KA_GROUP_SIZE)
    if (tally[bin]) ka_atomic_add(&counts[bin], tally[bin]);
}]=]

---How often each whole number from 0 to `bins` - 1 occurs.
---@param samples kalua.Array
---@param bins integer
---@return kalua.Array
function classics.histogram(samples, bins)
  local counts = ka.zeros(bins, "i32")
  histogram(samples, counts, ka.scratch(bins))
  return counts
end

-- Each sub-group folds itself in half until its first lane holds its sum.
local sum = ka.kernel [=[
kernel void sum(global const T *x, global T *total) {
  T value = ka_active() ? x[ka_index()] : 0;
  for (int reach = KA_SUBGROUP_SIZE / 2; reach > 0; reach /= 2) {
    const T other = ka_shfl_down(value, reach);
    if (ka_lane() + reach < ka_subgroup_size()) value += other;
  }
  if (ka_lane() == 0) ka_atomic_add(&total[0], value);
}]=]

---@param x kalua.Array
---@return number
function classics.sum(x)
  local total = ka.zeros(1, x.dtype)
  sum(x, total)
  return total[1]
end

if ... == "classics" then return classics end -- required, not run

local side = assert(tonumber(arg[1] or 500), "SIDE must be a number")
local a, b, out = ka.rand { side, side }, ka.rand { side, side }, ka.empty { side, side }
local samples = ka.randint(side ^ 2, 0, 255)

local function show_time(name, ...)
  local arguments = { ... }
  local timing = ka.bench(function()
    classics[name](unpack(arguments))
  end)
  print(("%-16s %s"):format(name, timing))
end

show_time("copy", out, a)
show_time("transpose", out, a)
show_time("tiled_transpose", out, a)
show_time("matmul", out, a, b)
show_time("tiled_matmul", out, a, b)
show_time("histogram", samples, 256)
show_time("sum", samples)
