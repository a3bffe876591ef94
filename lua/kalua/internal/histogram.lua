-- Histograms with NumPy's edges: drives kernels/histogram.cl.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local ffi = require "ffi"
local memoise = require "kalua.internal.memoise"
local operator = require "kalua.internal.fold.operator"
local tiles = require "kalua.internal.tiles"

-- histogram.cl's steps.
local TALLY, COLLECT = 0, 1

local OPTIONS = { "bins", "range", "weights", "dtype", "out" }
local DEFAULT_BINS, MAX_BINS = 10, 2 ^ 30
local NAN = 0 / 0
local F32_WHOLE = 2 ^ 24 -- f32 tells apart the integers below this
local EPSILON = { f32 = 2 ^ -23, f64 = 2 ^ -52 }

---@class (private) kalua.Binning
---@field edges kalua.Array
---@field count integer of bins
---@field scale number? bins for each unit, where that places a sample to within half a bin
---@field on_edges boolean? whole samples in bins between whole numbers, each 1 wide

local single = ffi.new("float[1]")

---@param value number
---@return number
local function round_to_f32(value)
  single[0] = value
  return single[0]
end

---@param value number
---@return number
local function as_is(value)
  return value
end

---@param value any
---@return number number NaN for what is not one
local function plain_number(value)
  if type(value) == "boolean" then return value and 1 or 0 end
  return (type(value) == "number" or type(value) == "cdata") and tonumber(value) or NAN
end

---@param value number
---@return boolean
local function is_finite(value)
  return math.abs(value) < math.huge
end

---@param range any
---@return number low
---@return number high
local function given_range(range)
  local pair = type(range) == "table" and #range == 2 and range or {}
  local low, high = plain_number(pair[1]), plain_number(pair[2])
  if not (is_finite(low) and is_finite(high) and low <= high) then
    local shown = pair == range and ("{%g, %g}"):format(low, high) or arguments.describe(range)
    check.fail("histogram: range must be {low, high}, finite and in that order, not %s", shown)
  end
  return low, high
end

---@param a kalua.Array
---@return number low
---@return number high
local function range_of_samples(a)
  if a.size == 0 then return 0, 1 end
  local low, high = plain_number(a:min()), plain_number(a:max())
  if not (is_finite(low) and is_finite(high)) then
    local message = "histogram: the samples reach from %g to %g; give a finite range to count in"
    check.fail(message, low, high)
  end
  return low, high
end

---Fills `edges` as NumPy's linspace does, rounding after each step, and says whether they rise.
---@param edges kalua.Array
---@param low number
---@param high number
---@param round fun(value: number): number
---@return boolean
local function space_evenly(edges, low, high, round)
  local rising = true
  edges:host(function(edge, n)
    local step = round(round(high - low) / (n - 1))
    for i = 0, n - 1 do
      edge[i] = i < n - 1 and round(round(i) * step) + low or high
      rising = rising and (i == 0 or edge[i - 1] < edge[i])
    end
  end)
  return rising
end

---@param a kalua.Array
---@param count any
---@param range any
---@param dtype "f32"|"f64" of the edges
---@return kalua.Binning
local function even_bins(a, count, range, dtype)
  if type(count) ~= "number" or count % 1 ~= 0 or count < 1 or count > MAX_BINS then
    local message =
      "histogram: bins must be a whole number from 1 to %d, or a list of edges, not %s"
    check.fail(message, MAX_BINS, arguments.describe(count))
  end
  local round = range == nil and dtype == "f32" and a.size > 0 and round_to_f32 or as_is
  local low, high
  if range == nil then
    low, high = range_of_samples(a)
  else
    low, high = given_range(range)
  end
  if low == high then
    low, high = round(low - 0.5), round(high + 0.5)
  end
  local edges = core.empty_beside("histogram", a, count + 1, dtype)
  if not space_evenly(edges, low, high, round) then
    local message = "histogram: %s cannot hold the edges of %d bins from %.17g to %.17g; use fewer "
      .. "bins or another range"
    check.fail(message, dtype, count, low, high)
  end
  local width, reach = (high - low) / count, math.max(math.abs(low), math.abs(high))
  local scales = width > math.max(20 * EPSILON[dtype] * reach, 1e-30) and reach < 1e30
  local whole = dtypes.of(a.dtype).kind ~= "float" and low % 1 == 0 and width == 1
  return {
    edges = edges,
    count = count,
    scale = scales and 1 / width or nil,
    on_edges = scales and whole,
  }
end

---@param a kalua.Array
---@param given any a list or an array
---@param dtype "f32"|"f64" of the edges
---@return kalua.Binning
local function listed_bins(a, given, dtype)
  local list = given
  if type(given) ~= "table" then
    arguments.numbers("histogram", given, "bins")
    list = given.ndim == 1 and given:table() or {}
  end
  if #list < 2 then check.fail("histogram: a list of edges must be 1-D, with at least two") end
  local edges = core.empty_beside("histogram", a, #list, dtype)
  edges:host(function(edge, n)
    for i = 1, n do
      edge[i - 1] = plain_number(list[i])
      local rises = edge[i - 1] >= edge[math.max(i - 2, 0)]
      if not rises then
        local message = "histogram: edges must be numbers that never fall, but edge %d is %s"
        check.fail(message, i, arguments.describe(list[i]))
      end
    end
  end)
  return { edges = edges, count = #list - 1 }
end

---@param a kalua.Array
---@param options table
---@param widest "f32"|"f64" the device's widest float
---@return kalua.Binning
local function binning_for(a, options, widest)
  local bins = options.bins == nil and DEFAULT_BINS or options.bins
  if type(bins) == "table" or type(bins) == "userdata" then
    if options.range ~= nil then
      check.fail("histogram: give a range or a list of edges, not both")
    end
    return listed_bins(a, bins, widest)
  end
  local narrow = a.dtype == "f16" or a.dtype == "f32"
  return even_bins(a, bins, options.range, narrow and "f32" or widest)
end

---Refuses integers that rounding to f32, on a device without f64, could move to another bin.
---@param a kalua.Array
---@param edges kalua.Array
local function check_exact(a, edges)
  local info = dtypes.of(a.dtype)
  if edges.dtype == "f64" or info.kind == "float" or info.size < 4 then return end
  local first, last = edges[1], edges[#edges]
  if first > -F32_WHOLE and last < F32_WHOLE then return end
  local low, high = range_of_samples(a)
  if math.max(low, first) > -F32_WHOLE and math.min(high, last) < F32_WHOLE then return end
  local message = "histogram: integers of 2^24 or more need f64, which %s lacks; subtract an "
    .. 'offset, or round them with :astype("f32")'
  check.fail(message, a.device.name)
end

---How many subtotals a GPU's group keeps.
---@param total kalua.TypeInfo
---@param weighted boolean
---@return integer
local function local_bins(total, weighted)
  return tiles.GPU.local_bytes / (weighted and total.size or 4)
end

local kernel_for = memoise(function(machine, sample, edge, even, on_edges, total, result, weight)
  local defines = {
    SAMPLE = sample.stored,
    DECODE = sample.decode,
    EDGE = edge.value,
    EVEN = even and 1 or 0,
    ON_EDGES = on_edges and 1 or 0,
    WEIGHT = weight and weight.stored,
    DECODE_WEIGHT = weight and weight.decode,
    TOTAL = total.value,
    RESULT = result.stored,
    ENCODE = result.encode,
    LOCAL_BINS = local_bins(total, weight ~= nil),
  }
  return tiles.kernel("histogram.cl", machine, { label = "histogram", defines = defines })
end)

---@class (private) kalua.Tallying
---@field range integer
---@field run integer
---@field spread integer
---@field copies integer
---@field pitch integer

---How samples are shared out, and how many rows of tallies they go to.
---@param machine kalua.Machine
---@param size integer
---@param count integer of bins
---@param room integer for subtotals in a GPU's group
---@return kalua.Tallying
local function plan_tallies(machine, size, count, room)
  local parts, run, range = tiles.share(machine, size)
  if machine.gpu then
    local spread = count <= room and tiles.power_below(math.min(room / count, tiles.GPU.spread))
      or 0
    return { range = range, run = run, spread = spread, copies = 1, pitch = count }
  end
  -- Rows cost a pass each, so they may not outweigh the samples. They share no cache line.
  local pitch = 16 * math.ceil((count + 1) / 16)
  local rows = math.max(1, math.floor(size / pitch / 2))
  if parts > rows then
    parts, run = rows, math.ceil(size / rows)
  end
  local spread = tiles.power_below(math.min(rows / parts, tiles.CPU.spread_bins / count, 4))
  return { range = parts, run = run, spread = spread, copies = parts * spread, pitch = pitch }
end

---@param result kalua.Array
---@param a kalua.Array contiguous, as are the weights
---@param weights kalua.Array?
---@param bins kalua.Binning
---@param total kalua.TypeInfo the type to sum in
local function tally(result, a, weights, bins, total)
  local of, machine = dtypes.of, tiles.machine(a)
  -- stylua: ignore
  local kernel = kernel_for(machine, of(a.dtype), of(bins.edges.dtype), bins.scale ~= nil,
    bins.on_edges == true, total, of(result.dtype), weights and of(weights.dtype))
  local plan = plan_tallies(machine, a.size, bins.count, local_bins(total, weights ~= nil))
  local tallies = core.empty_beside("histogram", a, plan.copies * plan.pitch, total.dtype)
  tallies:fill(0)
  local function run_step(step, range, size, run)
    -- stylua: ignore
    kernel:over(range, result, tallies, step, size, run, plan.copies, plan.pitch, plan.spread,
      bins.edges, bins.count, bins.scale or 0, a, weights or a)
  end
  run_step(TALLY, plan.range, a.size, plan.run)
  local _, run, range = tiles.share(machine, bins.count)
  run_step(COLLECT, range, bins.count, run)
  tallies:free()
end

---@param a kalua.Array
---@param weights any
---@return kalua.TypeInfo
local function check_weights(a, weights)
  local info = arguments.numbers("histogram", weights, "weights")
  arguments.same_device("histogram", a, weights)
  if not arguments.same_shape(a.shape, weights.shape) then
    local message = "histogram: weights must have the samples' shape, %s, not %s"
    check.fail(message, arguments.shape_text(a.shape), arguments.shape_text(weights.shape))
  end
  return info
end

---@param a kalua.Array
---@param options table?
---@return kalua.Array counts
---@return kalua.Array edges
return function(a, options)
  arguments.numbers("histogram", a)
  options = check.options("histogram", options, OPTIONS)
  local weights, widest = options.weights, a.device.fp64 and "f64" or "f32"
  local weight = weights ~= nil and check_weights(a, weights) or dtypes.of("i64")
  local usual = operator.total_type("+", weight)
  local info = operator.working_type("histogram", options, usual)
  dtypes.check_store("histogram", usual, info)
  local bins = binning_for(a, options, widest)
  check_exact(a, bins.edges)
  local result = arguments.result("histogram", options.out, { bins.count }, info, a, weights or a)
  local total = usual.kind == "float" and dtypes.of(widest) or usual
  tally(result, a:contiguous(), weights and weights:contiguous(), bins, total)
  return arguments.deliver(result, options.out), bins.edges
end
