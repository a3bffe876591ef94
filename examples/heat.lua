-- Heat spreading through a plate that conducts better where it is hotter, and has fixed edges.
-- Saves a snapshot at even times, and carries on from the last one that it finds.
-- usage: kalua examples/heat.lua [SIDE] [SNAPSHOTS]

local ka = require "kalua"

local heat = {}

-- The conductivity is 1 + u, so heat flows down the gradient of its integral.
local step = ka.kernel [=[
float potential(float u) { return u * (1 + u / 2); }

kernel void heat(global float *next, global const float *u, float dt) {
  const ka_int i = ka_global(0) + 1, j = ka_global(1) + 1;
  const float around = potential(ka_at(u, i - 1, j)) + potential(ka_at(u, i + 1, j)) +
                       potential(ka_at(u, i, j - 1)) + potential(ka_at(u, i, j + 1));
  ka_at(next, i, j) = ka_at(u, i, j) + dt * (around - 4 * potential(ka_at(u, i, j)));
}]=]

-- The peak never rises, so a step that is stable stays so, and need only be lengthened at times.
local STEPS_PER_ESTIMATE = 25

---A plate at temperature 1, with a hot ring and a hotter spot.
---@param rows integer
---@param columns integer
---@return kalua.Array
function heat.plate(rows, columns)
  local at = { x = ka.linspace(-1, 1, columns), y = ka.linspace(-1, 1, rows):reshape { rows, 1 } }
  local ring, spot = "fabs(hypot(x + 0.3f, y) - 0.4f) < 0.06f", "hypot(x - 0.5f, y + 0.4f) < 0.12f"
  return ka.map(("%s ? 5 : %s ? 9 : 1"):format(ring, spot), at)
end

---What a part of a plate needs from the other parts.
---@class heat.Neighbours
---@field peak fun(u: kalua.Array): number The highest temperature in any part.
---@field exchange fun(u: kalua.Array) Brings the outermost rows up to date.

---@type heat.Neighbours
local ALONE = { peak = ka.max, exchange = function() end }

---Returns the temperatures after `duration`, and the steps taken. The outermost cells are fixed.
---@param start kalua.Array
---@param duration number
---@param neighbours? heat.Neighbours
---@return kalua.Array
---@return integer
function heat.advance(start, duration, neighbours)
  neighbours = neighbours or ALONE
  local u, next = start:copy(), start:copy()
  local interior = { u.shape[1] - 2, u.shape[2] - 2 }
  local steps, stable = 0, 0
  while duration > 0 do
    if steps % STEPS_PER_ESTIMATE == 0 then stable = 0.2 / (1 + neighbours.peak(u)) end
    local dt = math.min(stable, duration)
    step:over(interior, next, u, dt)
    neighbours.exchange(next)
    u, next, duration, steps = next, u, duration - dt, steps + 1
  end
  return u, steps
end

if ... == "heat" then return heat end -- required, not run

local side = assert(tonumber(arg[1] or 256), "SIDE must be a number")
local snapshots = assert(tonumber(arg[2] or 4), "SNAPSHOTS must be a number")
local interval = side ^ 2 / 4000

local function snapshot(number)
  return ("heat_%d_%03d.npy"):format(side, number)
end

local function exists(path)
  local file = io.open(path)
  return file and file:close()
end

local done = 0
while done < snapshots and exists(snapshot(done + 1)) do
  done = done + 1
end
if done > 0 then print("carrying on from " .. snapshot(done)) end

local u = done > 0 and ka.load(snapshot(done)) or heat.plate(side, side)
for number = done + 1, snapshots do
  local steps
  u, steps = heat.advance(u, interval)
  ka.save(snapshot(number), u)
  print(("%s: %d steps, peak %.3f"):format(snapshot(number), steps, u:max()))
end
ka.image("heat.png", u, { colormap = "inferno" })
