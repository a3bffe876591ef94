-- One job of bench/mpi.lua. Rank 0 prints the median seconds of a step, once all have checked it.
-- usage: kalua ranks.lua WORK SIZE

local ka = require "kalua"
local mpi = require "kalua.mpi"

local STEPS = 21 -- as in peers/mpi_exchange.c

---Each sets a step up, and returns it with a check of its result.
---@type table<string, fun(size: integer): function, fun(result: any): boolean>
local WORK = {}

local STRIP = [=[
kernel void strip(global float *area, long first, float width) {
  float sum = 0;
  for (int k = 0; k < POINTS; k++) {
    const float x = (first + ka_index() + (k + 0.5f) / POINTS) * width;
    sum += 4 / (1 + x * x);
  }
  area[ka_index()] = sum * width / POINTS;
}]=]

-- Pi, as the area under 4 / (1 + x^2).
function WORK.integrate(strips)
  local strip = ka.kernel(STRIP, { defines = { POINTS = 1024 } })
  local first, last = mpi.range(strips)
  local areas = ka.empty(last - first + 1)
  return function()
    strip(areas, first - 1, 1 / strips)
    return mpi.allreduce("+", areas:sum())
  end, function(area)
    return math.abs(area - math.pi) < 1e-3
  end
end

function WORK.sendrecv(bytes)
  local other, sent = 1 - mpi.rank, ka.full(bytes, mpi.rank + 1, "u8")
  local options = { out = ka.zeros(bytes, "u8") }
  return function()
    return mpi.sendrecv(sent, other, other, options)
  end, function(received)
    return received[1] == other + 1 and received[-1] == other + 1
  end
end

local step, is_right = WORK[arg[1]](assert(tonumber(arg[2])))
assert(is_right(step()), "the result is wrong")
local seconds = {}
mpi.barrier()
for i = 1, STEPS do
  local start = ka.clock()
  step()
  seconds[i] = ka.clock() - start
end
table.sort(seconds)
if mpi.rank == 0 then print(seconds[(STEPS + 1) / 2]) end
