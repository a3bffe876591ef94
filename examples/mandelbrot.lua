-- Draws the Mandelbrot set to mandelbrot.png.
-- usage: kalua examples/mandelbrot.lua [WIDTH] [LIMIT]

local ka = require "kalua"

-- An item takes eight pixels as a vector, since a CPU runs items with such loops one at a time.
local escape = ka.kernel [=[
kernel void escape(global int8 *counts, float2 corner, float pixel, int limit) {
  const float8 column = 8 * ka_global(1) + (float8)(0, 1, 2, 3, 4, 5, 6, 7);
  const float8 cx = corner.x + pixel * column, cy = corner.y - pixel * ka_global(0);
  float8 x = 0, y = 0;
  int8 count = 0, inside = -1; // a vector's true is -1
  for (int step = 0; step < limit && any(inside); step++) {
    count -= inside;
    const float8 next_x = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next_x;
    inside &= x * x + y * y <= 4;
  }
  counts[ka_index()] = count;
}]=]

---For each pixel, the steps that its point takes to escape, or `limit`. The picture runs from -2.25
---to 0.75 along the real axis, which passes through its middle.
---@param height integer
---@param width integer
---@param limit integer
---@return kalua.Array
local function mandelbrot(height, width, limit)
  local counts, pixel = ka.empty({ height, math.ceil(width / 8), 8 }, "i32"), 3 / width
  escape(counts, { -2.25, pixel * height / 2 }, pixel, limit)
  return counts:reshape({ height, -1 }):slice({}, { 1, width })
end

if ... == "mandelbrot" then return mandelbrot end -- required, not run

local width = assert(tonumber(arg[1] or 1200), "WIDTH must be a number")
local limit = assert(tonumber(arg[2] or 256), "LIMIT must be a number")
local counts = mandelbrot(math.ceil(width * 0.8), width, limit)
local inside = counts:eq(limit)
ka.image("mandelbrot.png", ka.where(inside, 0, ka.log(counts)), { colormap = "magma" })
print(("mandelbrot.png: the set's area is about %.3f"):format(inside:count() * (3 / width) ^ 2))
