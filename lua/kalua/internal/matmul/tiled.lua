-- Launches the tiled matrix product. Every size that is worth tuning is in the two tables below.

local core = require "kalua.core"
local factors = require "kalua.internal.matmul.factors"
local tiles = require "kalua.internal.tiles"

local tiled = {}

local GPU = {
  side = 16, -- items along each edge of a group
  share = 8, -- sums along each edge of an item's part of the tile; half that for 64-bit types
  depth = 8, -- values of k in one stage
  groups = 2, -- for each compute unit; with fewer tiles than that, k is shared out too
  min_depth = 256, -- values of k that are worth a group of their own
}

local CPU = {
  wide_block = { rows = 8, vectors = 3 }, -- of sums in registers, where there are 32
  narrow_block = { rows = 6, vectors = 2 },
  depth = 256, -- values of k in a packed panel
  tile_rows = 512,
  tile_row_bytes = 1536,
  min_depth = 4096, -- values of k that are worth a core of their own
  products = 2 ^ 19, -- the most that one core is left to work out alone
}

local ceil, max, min = math.ceil, math.max, math.min

---@class (private) kalua.ProductPlan
---@field defines string its sizes, as factors.kernel takes them
---@field group integer
---@field rows integer of a tile
---@field columns integer
---@field depth integer
---@field range integer
---@field workspace integer sums

---How deep a task may be, if `count` tiles are to make `wanted` tasks.
---@param k integer
---@param count integer
---@param wanted integer
---@param shape {depth: integer, min_depth: integer}
---@return integer
local function depth_for(k, count, wanted, shape)
  local parts = max(1, math.floor(min(wanted / count, k / shape.min_depth)))
  return ceil(k / parts / shape.depth) * shape.depth
end

---Whether elements lie closer together along one axis than another, both counted from the end.
---@param a kalua.Array
---@param axis integer
---@param other integer
---@return 0|1
local function runs_along(a, axis, other)
  local strides, after = a.strides, a.ndim + 1
  return math.abs(strides[after + axis]) < math.abs(strides[after + other]) and 1 or 0
end

---@param product kalua.Product
---@param batches integer
---@param machine kalua.Machine
---@param sum_size integer
---@return kalua.ProductPlan
local function gpu_plan(product, batches, machine, sum_size)
  local narrow = sum_size == 8 or min(product.m, product.n) <= GPU.side * GPU.share / 2
  local share = narrow and GPU.share / 2 or GPU.share
  local edge = GPU.side * share
  local count = batches * ceil(product.m / edge) * ceil(product.n / edge)
  local depth = depth_for(product.k, count, GPU.groups * machine.units, GPU)
  return {
    defines = ("SIDE=%d SHARE=%d DEPTH=%d LEFT_ALONG_K=%d RIGHT_ALONG_K=%d"):format(
      GPU.side,
      share,
      GPU.depth,
      runs_along(product.a, -1, -2),
      runs_along(product.b, -2, -1)
    ),
    group = GPU.side ^ 2,
    rows = edge,
    columns = edge,
    depth = depth,
    range = count * ceil(product.k / depth) * GPU.side ^ 2,
    workspace = 1,
  }
end

---The size of `parts` even parts of `length`, in whole steps.
---@param length integer
---@param parts integer
---@param step integer
---@return integer
local function even_part(length, parts, step)
  return ceil(length / parts / step) * step
end

---@param product kalua.Product
---@param batches integer
---@param machine kalua.Machine
---@param sum_size integer
---@return kalua.ProductPlan
local function cpu_plan(product, batches, machine, sum_size)
  local m, n, k = product.m, product.n, product.k
  local block = machine.vector_bytes >= 64 and CPU.wide_block or CPU.narrow_block
  local lanes = max(2, min(16, machine.vector_bytes / sum_size))
  local vectors = min(block.vectors, ceil(n / lanes))
  local cores = min(machine.units, ceil(batches * m * n * k / CPU.products))

  local across = ceil(n * sum_size / CPU.tile_row_bytes)
  local down = ceil(m / CPU.tile_rows)
  while batches * down * across % cores ~= 0 and m / (down + 1) >= 4 * block.rows do
    down = down + 1
  end
  local rows, columns = even_part(m, down, block.rows), even_part(n, across, vectors * lanes)
  local count = batches * ceil(m / rows) * ceil(n / columns)
  local depth = depth_for(k, count, cores, CPU)
  local range = min(cores, count * ceil(k / depth))
  return {
    defines = ("ROWS=%d VECTORS=%d LANES=%d DEPTH=%d"):format(
      block.rows,
      vectors,
      lanes,
      CPU.depth
    ),
    group = 1,
    rows = rows,
    columns = columns,
    depth = depth,
    range = range,
    workspace = range * (CPU.depth + rows) * columns,
  }
end

---Writes a product of matrices, none of them empty, into a contiguous array.
---@param product kalua.Product
---@param result kalua.Array
function tiled.multiply(product, result)
  local machine, info, k = tiles.machine(result), product.info, product.k
  local batches, sum_size = result.size / product.m / product.n, max(4, info.size)
  local plan = (machine.gpu and gpu_plan or cpu_plan)(product, batches, machine, sum_size)
  local parts = ceil(k / plan.depth)
  local stored = parts > 1 and info.dtype == "f16" and "f32" or info.dtype
  local c = parts > 1 and core.empty_beside("matmul", result, { parts, result.size }, stored)
    or result
  local workspace = core.empty_beside("matmul", result, plan.workspace * sum_size, "u8")
  local kernel = factors.kernel("matmul/tiled.cl", product, stored, plan.defines, plan.group)
  local a, a_batch, a_row, a_column = factors.stacked(product.a, product.batch)
  local b, b_batch, b_row, b_column = factors.stacked(product.b, product.batch)
  -- stylua: ignore
  kernel:over(
    plan.range, c, workspace, a, a_batch, a_row, a_column, b, b_batch, b_row, b_column,
    batches, product.m, product.n, k, plan.rows, plan.columns, plan.depth
  )
  workspace:free()
  if parts == 1 then return end
  local combine = info.kind == "bool" and c.any or c.sum
  combine(c, { axis = 1, out = result:reshape(result.size) }):free()
  c:free()
end

return tiled
