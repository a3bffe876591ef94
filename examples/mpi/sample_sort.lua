-- Sorts keys that are spread over the ranks. Half of them are the same key, and later ranks start
-- with more, yet every rank ends with an even share.
-- usage: mpirun -n 4 kalua examples/mpi/sample_sort.lua [KEYS]

local ka = require "kalua"
local mpi = require "kalua.mpi"

local wanted = assert(tonumber(arg[1] or 1000000), "KEYS must be a number")
local count = math.floor(wanted * 2 * (mpi.rank + 1) / (mpi.size * (mpi.size + 1)))
local keys = ka.maximum(ka.randint(count, -1000, 1000), 0)

local part = mpi.sort(keys)

local reports = mpi.gather {
  before = #keys,
  after = #part,
  span = #part > 0 and ("%d to %d"):format(part[1], part[-1]) or "none",
}
for i, report in ipairs(reports or {}) do
  print(
    ("rank %d: had %d keys, has %d, %s"):format(i - 1, report.before, report.after, report.span)
  )
end
