-- Solves a sparse system by conjugate gradients: the potential of two charges in an earthed square.
-- usage: kalua examples/conjugate_gradient.lua [SIDE]

local ka = require "kalua"

local cg = {}

---A matrix in compressed sparse rows. Positions count from 0, as in SciPy's.
---@class cg.Matrix
---@field starts kalua.Array Where each row's entries start, and then where the last row's end.
---@field columns kalua.Array
---@field values kalua.Array

local multiply = ka.kernel [=[
kernel void multiply(global T *y, global const int *starts, global const int *columns,
                     global const T *values, global const T *x) {
  const ka_int row = ka_index();
  T sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
  y[row] = sum;
}]=]

-- Moves x along the direction p, and keeps the residual r in step; q is A p.
local descend = ka.kernel [=[
kernel void descend(global T *x, global T *r, T distance, global const T *p, global const T *q) {
  const ka_int i = ka_index();
  x[i] += distance * p[i];
  r[i] -= distance * q[i];
}]=]

---Solves A x = b, for a symmetric, positive definite A. Stops when the residual is `tolerance` times
---the norm of b, or after `limit` steps.
---@param matrix cg.Matrix
---@param b kalua.Array
---@param tolerance number
---@param limit integer
---@return kalua.Array x
---@return number[] residuals The norm of b - A x at the start and after each step.
function cg.solve(matrix, b, tolerance, limit)
  local x, r, p, q = ka.zeros_like(b), b:copy(), b:copy(), ka.empty_like(b)
  local squared = r:dot(r)
  local residuals = { math.sqrt(squared) }
  while #residuals <= limit and residuals[#residuals] > tolerance * residuals[1] do
    multiply:over(#b, q, matrix.starts, matrix.columns, matrix.values, p)
    descend(x, r, squared / p:dot(q), p, q)
    local previous = squared
    squared = r:dot(r)
    ka.map("r + kept * p", { r = r, kept = squared / previous, p = p }, { out = p })
    table.insert(residuals, math.sqrt(squared))
  end
  return x, residuals
end

---The five-point form of minus the Laplacian, on a square grid with zeros around it.
---@param side integer
---@param dtype string
---@return cg.Matrix
function cg.poisson(side, dtype)
  local point = ka.arange(0, side ^ 2 - 1):reshape { -1, 1 }
  local down, right = ka.array({ -1, 0, 0, 0, 1 }, "i32"), ka.array({ 0, -1, 0, 1, 0 }, "i32")
  local on_grid = ka.map(
    "(uint)(point / side + down) < side && (uint)(point % side + right) < side",
    { point = point, side = side, down = down, right = right },
    { dtype = "bool" }
  )
  local values = ka.empty(on_grid.shape, dtype)
  values:assign { -1, -1, 4, -1, -1 }
  local ends = ka.scan("+", on_grid:sum { axis = 2, dtype = "i32" })
  return {
    starts = ka.concat { ka.zeros(1, "i32"), ends },
    columns = (point + (down * side + right)):select(on_grid),
    values = values:select(on_grid),
  }
end

if ... == "conjugate_gradient" then return cg end -- required, not run

local side = assert(tonumber(arg[1] or 256), "SIDE must be a number")
local dtype = ka.device().fp64 and "f64" or "f32"
local charges, third = ka.zeros({ side, side }, dtype), math.ceil(side / 3)
charges:set(1, third, third)
charges:set(-1, -third, -third)

local x, residuals = cg.solve(cg.poisson(side, dtype), charges:reshape(-1), 1e-6, 10 * side)
print(("%d unknowns, %d steps, residual %.1e"):format(#x, #residuals - 1, residuals[#residuals]))
ka.image(
  "potential.png",
  x:reshape { side, side },
  { colormap = "coolwarm", range = { -0.3, 0.3 } }
)
