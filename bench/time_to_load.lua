-- Whole processes: loading the library, and a first kernel with and without a warm cache.

local ka = require "kalua"
local paths = require "support.paths"
local spawn = require "support.process"
local suite = require "kalua.suite"

local ONE_KERNEL = paths.bench .. "/support/one_kernel.lua"

---@param words string[]
---@return kalua.Prepare
local function process(words)
  return function()
    return function()
      return spawn(words)
    end, assert
  end
end

suite.add {
  name = "time_to_load/require",
  prepare = process { paths.kalua, "-e", 'require "kalua"' },
  reference = process { "luajit", "-e", "" },
  targets = { reference = 1 / 6 },
}

suite.add {
  name = "time_to_load/one_kernel",
  prepare = process { paths.kalua, ONE_KERNEL },
  targets = { PyOpenCL = 6 },
}

-- An empty folder stands in for kalua's cache, and for those of PoCL and NVIDIA's driver.
local function cold_start()
  local folder, words = os.tmpname(), { "env" }
  assert(os.remove(folder) and spawn { "mkdir", folder })
  for i, variable in ipairs { "KALUA_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH" } do
    words[i + 1] = variable .. "=" .. folder
  end
  table.insert(words, paths.kalua)
  table.insert(words, ONE_KERNEL)
  local start = ka.clock()
  local succeeded = spawn(words)
  local seconds = ka.clock() - start
  assert(spawn { "rm", "-r", folder } and succeeded, "the one-kernel program failed")
  return seconds
end

suite.add {
  name = "cold_compile/one_kernel",
  self_timed = true,
  prepare = function()
    return cold_start, assert
  end,
}
