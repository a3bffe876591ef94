-- Ranks on this machine: two cores against one, and messages against the same in plain C. Each
-- sample is a job of its own, which times its work and leaves out its start.

local paths = require "support.paths"
local suite = require "kalua.suite"
local text = require "kalua.internal.text"

if not package.searchpath("kalua_mpi", (paths.kalua:gsub("[^/]*$", "?.so", 1))) then return end

local LAUNCHER = "mpirun --allow-run-as-root --bind-to core --mca plm isolated "
  .. "--mca btl self,vader --mca oob_tcp_if_include lo -n %d "

---@param ranks integer
---@param words string[] a program that checks its work and prints the seconds that it took
---@return fun(): number?
---@return function verify
local function job(ranks, words)
  return function()
    local pipe = assert(io.popen(LAUNCHER:format(ranks) .. text.command(words) .. " </dev/null"))
    local printed = pipe:read "*a"
    pipe:close()
    return assert(tonumber(printed), "the job failed")
  end,
    assert
end

---@param ranks integer
---@param work string
---@param size integer
---@return kalua.Prepare
local function in_kalua(ranks, work, size)
  return function()
    local script = paths.bench .. "/support/ranks.lua"
    return job(ranks, { paths.kalua, script, work, ("%d"):format(size) })
  end
end

---@param bytes integer
---@return kalua.Prepare
local function in_c(bytes)
  return function()
    local program = paths.kalua:gsub("[^/]*$", "mpi_exchange", 1)
    local compile = { "mpicc", "-O2", "-o", program, paths.bench .. "/peers/mpi_exchange.c" }
    assert(require "support.process"(compile), "mpicc failed")
    return job(2, { program, ("%d"):format(bytes) })
  end
end

suite.add {
  name = "mpi/two_ranks/integrate",
  self_timed = true,
  prepare = in_kalua(2, "integrate", 2 ^ 14),
  reference = in_kalua(1, "integrate", 2 ^ 14),
  targets = { reference = 1.7 },
}

for _, bytes in ipairs { 2 ^ 10, 2 ^ 20, 2 ^ 23, 2 ^ 26 } do
  suite.add {
    name = ("mpi/sendrecv/%d"):format(bytes),
    bytes = 2 * bytes,
    self_timed = true,
    prepare = in_kalua(2, "sendrecv", bytes),
    reference = in_c(bytes),
    targets = bytes >= 2 ^ 23 and { reference = 1 / 1.2 } or nil,
  }
end
