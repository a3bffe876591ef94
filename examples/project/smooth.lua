-- A module around a kernel: a moving average.

local ka = require "kalua"

local folder = debug.getinfo(1, "S").source:match("^@(.*/)") or ""
local kernel = ka.kernel { file = folder .. "smooth.cl" }

---@param x kalua.Array one-dimensional, of floats
---@param radius integer
---@return kalua.Array
return function(x, radius)
  local out = ka.empty_like(x)
  kernel(out, x, radius)
  return out
end
