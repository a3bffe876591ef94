-- Builds kernels/reduce.cl and kernels/scan.cl for a fold and a layout, and launches their levels.

local core = require "kalua.core"
local operands = require "kalua.internal.operands"
local tiles = require "kalua.internal.tiles"

local launch = {}

local CPU, GPU = tiles.CPU, tiles.GPU
local ceil, floor, max, min = math.ceil, math.floor, math.max, math.min

---A fold's kernel for one kind of layout on one machine.
---@class (private) kalua.FoldKernel
---@field launcher kalua.Kernel
---@field machine kalua.Machine
---@field alone integer the most elements that a CPU keeps to one core
---@field group integer
---@field depth integer elements that an item takes of a tile
---@field spare_parts integer that each of a CPU's launches leaves out
---@field strip integer the most columns in a CPU's job

---@param fold kalua.Fold
---@param machine kalua.Machine
---@return integer group
---@return integer depth
local function gpu_tile(fold, machine)
  local depth, held = GPU.reduce_depth, 1
  if fold.scans then
    depth = max(3, 2 * ceil(floor(GPU.scan_bytes / max(fold.accumulator_size, 4)) / 2) - 1)
    held = depth + 1
  end
  local fitting = tiles.power_below(GPU.local_bytes / (held * fold.accumulator_size))
  return min(machine.group, fitting), depth
end

local STEPS = { ["0"] = "0", ["1"] = "1", ["-"] = "0", r = "(-1)", s = "LAST_STRIDE(%d)" }

---@param fold kalua.Fold
---@param view kalua.Layout
---@return table<string, any>
local function defines_for(fold, view)
  ---@type table<string, any>
  local defines = { COLUMNS = view.columns > 1 and 1 or 0, STRIDED_AXES = view.axes or 0 }
  defines.SCATTERED = view.steps and view.steps:find("s") and 1 or 0
  defines.SHORT_LENGTH = fold.defines.BUILT_IN == 1 and view.short or 0
  for k = 1, #fold.form.kinds do
    defines["STEP_" .. k] = STEPS[view.steps and view.steps:sub(k, k) or "1"]:format(k)
  end
  for _, more in ipairs { fold.form.defines, fold.defines } do
    for name, text in pairs(more) do
      defines[name] = text
    end
  end
  return defines
end

---@param fold kalua.Fold
---@param view kalua.Layout
---@param machine kalua.Machine
---@return kalua.FoldKernel
local function build(fold, view, machine)
  local group, depth = gpu_tile(fold, machine)
  local strip = max(1, floor(CPU.strip_bytes / fold.accumulator_size))
  local defines = defines_for(fold, view)
  defines.TILE_DEPTH, defines.STRIP_COLUMNS = depth, strip
  local options = { defines = defines, types = fold.form.types, label = fold.label }
  if fold.may_trap and not machine.inline_division then options.inline = false end
  return {
    launcher = tiles.kernel(fold.scans and "scan.cl" or "reduce.cl", machine, options, group),
    machine = machine,
    alone = view.extents and CPU.alone_scalars or fold.alone,
    group = group,
    depth = depth,
    strip = strip,
    spare_parts = fold.scans and 1 or 0,
  }
end

---@param fold kalua.Fold
---@param view kalua.Layout
---@param array kalua.Array
---@return kalua.FoldKernel
local function kernel_for(fold, view, array)
  local machine = tiles.machine(array)
  local kernels = operands.branch(fold.kernels, machine)
  if view.steps then
    kernels = operands.branch(operands.branch(kernels, view.steps), view.axes or 0)
  end
  local key = 2 * (view.short or 0) + (view.columns > 1 and 1 or 0)
  kernels[key] = kernels[key] or build(fold, view, machine)
  return kernels[key]
end

---@param kernel kalua.FoldKernel
---@param view kalua.Layout
---@param length integer
local function cut_for_gpu(kernel, view, length)
  local beside = min(tiles.power_above(view.columns), GPU.adjacent_columns, kernel.group)
  local team = min(kernel.group / beside, tiles.power_above(length / kernel.depth))
  local run = team * kernel.depth
  local parts = max(1, ceil(length / run))
  local groups = ceil(view.slabs * parts * view.columns / (kernel.group / team))
  return kernel.launcher, groups * kernel.group, parts, run, team
end

---@param kernel kalua.FoldKernel
---@param view kalua.Layout
---@param length integer
---@param level integer
local function cut_for_cpu(kernel, view, length, level)
  local elements = view.slabs * max(length, 1) * view.columns
  local line = view.columns > 1 and view.line or length
  local alone = line < CPU.min_line and not view.short and CPU.alone_scalars or kernel.alone
  local launcher = kernel.launcher
  if level > 0 or elements <= alone then return launcher, 1, 1, length, view.line end
  -- Small operands may broadcast to a long job, which the host could not tell from a brief one.
  if elements > CPU.brief_elements then launcher = launcher:with { inline = false } end
  local items = elements > CPU.long_work * alone and kernel.machine.items or kernel.machine.units
  local jobs = view.slabs * view.columns / view.line * ceil(view.line / kernel.strip)
  if jobs >= 2 * items or length <= CPU.min_run * items then
    return launcher, min(items, jobs), 1, length, view.line
  end
  local run = ceil(length / (items + kernel.spare_parts) / CPU.min_run) * CPU.min_run
  return launcher, items, ceil(length / run), run, view.line
end

---How one level's launch cuts an axis of `length` elements.
---@param kernel kalua.FoldKernel
---@param view kalua.Layout
---@param length integer
---@param level integer
---@return kalua.Kernel kernel
---@return integer range
---@return integer parts
---@return integer run
---@return integer width
local function cut(kernel, view, length, level)
  if kernel.machine.gpu then return cut_for_gpu(kernel, view, length) end
  return cut_for_cpu(kernel, view, length, level)
end

---One call of a reduction or a scan.
---@class (private) kalua.FoldCall
---@field fold kalua.Fold
---@field view kalua.Layout
---@field result kalua.Array
---@field init any
---@field neutral any
---@field values any[] the operands, and the runs' starts for a fold by key; this list is used up

---Room for the totals of `parts`. With one part the kernel only needs some array in its place.
---@param call kalua.FoldCall
---@param parts integer
---@return kalua.Array
local function totals_for(call, parts)
  if parts == 1 then return call.result end
  local bytes = call.view.slabs * parts * call.view.columns * call.fold.accumulator_size
  return core.empty_beside(call.fold.operation, call.result, bytes, "u8")
end

---@param call kalua.FoldCall
---@return kalua.FoldKernel
local function prepare(call)
  local extents, values = call.view.extents, call.values
  if extents then table.move(extents, 1, #extents, #values + 1, values) end
  return kernel_for(call.fold, call.view, call.result)
end

---@param call kalua.FoldCall
---@param kernel kalua.FoldKernel
---@param level integer
---@param length integer
---@param lower kalua.Array
local function reduce_level(call, kernel, level, length, lower)
  local view = call.view
  local k, range, parts, run, width = cut(kernel, view, length, level)
  local upper = totals_for(call, parts)
  -- stylua: ignore
  k:over(range, upper, lower, level, view.slabs, parts, run, width, call.init, length,
    view.columns, call.neutral, unpack(call.values))
  if parts == 1 then return end
  reduce_level(call, kernel, level + 1, parts, upper)
  upper:free()
end

---@param call kalua.FoldCall
function launch.reduce(call)
  reduce_level(call, prepare(call), 0, call.view.length, call.result)
end

---@param call kalua.FoldCall
---@param kernel kalua.FoldKernel
---@param level integer
---@param length integer
---@param lower kalua.Array
---@param exclusive 0|1
local function scan_level(call, kernel, level, length, lower, exclusive)
  local view = call.view
  local k, range, parts, run, width = cut(kernel, view, length, level)
  local upper = totals_for(call, parts)
  local function pass(folding)
    -- stylua: ignore
    k:over(range, call.result, lower, upper, level, folding, exclusive, view.slabs, parts, run,
      width, call.init, length, view.columns, call.neutral, unpack(call.values))
  end
  if parts == 1 then return pass(0) end
  pass(1)
  scan_level(call, kernel, level + 1, parts, upper, 1)
  pass(0)
  upper:free()
end

---@param call kalua.FoldCall
---@param exclusive boolean?
function launch.scan(call, exclusive)
  scan_level(call, prepare(call), 0, call.view.length, call.result, exclusive and 1 or 0)
end

return launch
