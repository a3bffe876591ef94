-- Launches of a kernel's variants on the user's own arguments, each from the same start: checking
-- their results against the kernel's, timing them, and putting the arguments back.

local compare = require "kalua.internal.compare"
local ka = require "kalua"
local statistics = require "kalua.internal.statistics"
local timing = require "kalua.internal.timing"

local DEFAULT_RTOL = { f16 = 1e-2, f32 = 1e-4, f64 = 1e-9 }

---Copies of arrays, by their position among the arguments.
---@alias (private) kalua.Snapshot table<integer, kalua.Array>

---@class (private) kalua.Trial
---@field arguments table a list, with its `count`
---@field options kalua.TuneOptions
---@field originals kalua.Snapshot of every array that a variant so far may write
---@field cases {start: kalua.Snapshot, result: kalua.Snapshot}[] as they differ from the originals
local Trial = {}
Trial.__index = Trial

---@param arguments table
---@param options kalua.TuneOptions
---@return kalua.Trial
function Trial.new(arguments, options)
  return setmetatable(
    { arguments = arguments, options = options, originals = {}, cases = {} },
    Trial
  )
end

---@param kernel kalua.Kernel
---@return table
function Trial:info(kernel)
  return kernel:info(unpack(self.arguments, 1, self.arguments.count))
end

---@param changes? kalua.Snapshot
function Trial:restore(changes)
  for _, snapshot in ipairs { self.originals, changes } do
    for position, array in pairs(snapshot) do
      self.arguments[position]:assign(array)
    end
  end
  ka.sync()
end

---Saves what the kernel may write, and launches it from `start`.
---@param kernel kalua.Kernel
---@param start kalua.Snapshot
function Trial:launch(kernel, start)
  self:restore()
  for _, position in ipairs(self:info(kernel).arrays_written) do
    self.originals[position] = self.originals[position] or self.arguments[position]:copy()
  end
  self:restore(start)
  kernel(unpack(self.arguments, 1, self.arguments.count))
  ka.sync()
end

---@param expected kalua.Array
---@param actual kalua.Array
---@return boolean
function Trial:agree(expected, actual)
  local rtol, atol = self.options.rtol, self.options.atol or 0
  if DEFAULT_RTOL[expected.dtype] then
    rtol = rtol or DEFAULT_RTOL[expected.dtype]
    return ka.allclose(actual, expected, { rtol = rtol, atol = atol, equal_nan = true })
  end
  if type(expected.dtype) == "string" then return expected:eq(actual):all() end
  return not compare(expected, actual, rtol and { rtol = rtol, atol = atol })
end

---@param kernel kalua.Kernel
---@param start kalua.Snapshot
---@return kalua.Snapshot result
function Trial:add_case(kernel, start)
  self:launch(kernel, start)
  local result = {}
  for position in pairs(self.originals) do
    result[position] = self.arguments[position]:copy()
  end
  table.insert(self.cases, { start = start, result = result })
  return result
end

---Takes the kernel's results as the right ones. An output that holds the answer already would pass
---a variant that skips work, so there is then a second case, which starts it from zeros.
---@param kernel kalua.Kernel
function Trial:learn(kernel)
  local cleared = {}
  for position, result in pairs(self:add_case(kernel, {})) do
    if self:agree(self.originals[position], result) then
      cleared[position] = ka.zeros_like(result)
    end
  end
  -- The kernel may rightly refuse zeros, in an array that it also reads.
  if next(cleared) then pcall(self.add_case, self, kernel, cleared) end
end

---Raises an error if the variant fails or its result differs.
---@param variant kalua.Kernel
function Trial:verify(variant)
  for _, case in ipairs(self.cases) do
    self:launch(variant, case.start)
    for position, original in pairs(self.originals) do
      if not self:agree(case.result[position] or original, self.arguments[position]) then
        error(("its result differs in argument %d"):format(position), 0)
      end
    end
  end
end

---@param variant kalua.Kernel
---@param seconds number
---@return number median
function Trial:time(variant, seconds)
  local launch = timing.timer(function()
    variant(unpack(self.arguments, 1, self.arguments.count))
  end)
  local timer = timing.summing_timer(function()
    self:restore()
    return launch(1)
  end)
  local estimate = timing.warm_up(timer, seconds / 4)
  -- One launch may only have been held up.
  if estimate > seconds then estimate = math.min(estimate, timer(1)) end
  if estimate > seconds then return estimate end
  return statistics.summarise(timing.sample(timer, estimate, seconds, 3)).median
end

return Trial
