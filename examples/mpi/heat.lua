-- The solver of ../heat.lua, with a strip of the plate's rows on each rank. It saves the
-- temperatures as heat.npy, with the same bits on any number of ranks.
-- usage: mpirun -n 4 kalua examples/mpi/heat.lua [SIDE] [DURATION]

package.path = arg[0]:gsub("[^/]*$", "../?.lua;", 1) .. package.path

local heat = require "heat"
local ka = require "kalua"
local mpi = require "kalua.mpi"

local side = assert(tonumber(arg[1] or 256), "SIDE must be a number")
local duration = assert(tonumber(arg[2] or side ^ 2 / 1000), "DURATION must be a number")

-- The rows between the plate's edges are shared out. The row above a strip and the one below are
-- ghosts of the neighbours' rows, or else the edges.
local first, last = mpi.range(side - 2)
local start = heat.plate(side, side):slice { first, last + 2 }

local strip, steps = heat.advance(start, duration, {
  exchange = mpi.halo,
  peak = function(u)
    return mpi.allreduce("max", u:max())
  end,
})

local top, bottom = mpi.rank == 0 and 1 or 2, mpi.rank == mpi.size - 1 and -1 or -2
local plate = mpi.gather(strip:slice { top, bottom })
if plate then
  ka.save("heat.npy", plate)
  print(("heat.npy: %d steps on %d ranks, peak %.3f"):format(steps, mpi.size, plate:max()))
end
