-- Colour maps, computed in Ottosson's Oklab space, where equal steps look equal. Each is a path
-- through a few colours on which lightness changes at a steady rate. Those with Matplotlib's names
-- follow its maps' hues, and are not its tables.

local check = require "kalua.internal.check"

local LEVELS = 256
local MAGENTA, GREEN = "\255\0\255", "\0\255\0"

---A path's stops are evenly spaced: {lightness, chroma, hue in degrees}.
local MAPS = {
  viridis = {
    nan = MAGENTA,
    { 0.28, 0.135, 317 },
    { 0.44, 0.100, 268 },
    { 0.60, 0.085, 194 },
    { 0.76, 0.170, 145 },
    { 0.92, 0.185, 102 },
  },
  magma = {
    nan = GREEN,
    { 0.08, 0.030, 275 },
    { 0.305, 0.150, 300 },
    { 0.53, 0.175, 352 },
    { 0.755, 0.150, 400 },
    { 0.98, 0.075, 468 },
  },
  inferno = {
    nan = GREEN,
    { 0.08, 0.030, 275 },
    { 0.305, 0.150, 310 },
    { 0.53, 0.170, 372 },
    { 0.755, 0.170, 420 },
    { 0.98, 0.115, 470 },
  },
  plasma = {
    nan = GREEN,
    { 0.30, 0.180, 267 },
    { 0.46, 0.220, 314 },
    { 0.62, 0.175, 363 },
    { 0.78, 0.155, 418 },
    { 0.94, 0.200, 472 },
  },
  coolwarm = {
    nan = GREEN,
    { 0.48, 0.185, 270 },
    { 0.70, 0.125, 264 },
    { 0.92, 0, 258 },
    { 0.70, 0.125, 38 },
    { 0.48, 0.195, 23 },
  },
}

---@param linear number
---@return integer
local function srgb_byte(linear)
  linear = math.min(math.max(linear, 0), 1)
  local encoded = linear <= 0.0031308 and 12.92 * linear or 1.055 * linear ^ (1 / 2.4) - 0.055
  return math.floor(encoded * 255 + 0.5)
end

---@param lightness number
---@param a number
---@param b number
---@return string rgb
local function from_oklab(lightness, a, b)
  local long = (lightness + 0.3963377774 * a + 0.2158037573 * b) ^ 3
  local medium = (lightness - 0.1055613458 * a - 0.0638541728 * b) ^ 3
  local short = (lightness - 0.0894841775 * a - 1.2914855480 * b) ^ 3
  return string.char(
    srgb_byte(4.0767416621 * long - 3.3077115913 * medium + 0.2309699292 * short),
    srgb_byte(-1.2684380046 * long + 2.6097574011 * medium - 0.3413193965 * short),
    srgb_byte(-0.0041960863 * long - 0.7034186147 * medium + 1.7076147010 * short)
  )
end

---@param stops number[][]
---@param part number from 0 to 1
---@return string rgb
local function colour_along(stops, part)
  local i = math.min(math.floor(part * (#stops - 1)), #stops - 2)
  local from, to, t = stops[i + 1], stops[i + 2], part * (#stops - 1) - i
  local function between(k)
    return from[k] + (to[k] - from[k]) * t
  end
  -- Gray has no hue of its own.
  local hue = math.rad(from[2] == 0 and to[3] or to[2] == 0 and from[3] or between(3))
  return from_oklab(between(1), between(2) * math.cos(hue), between(2) * math.sin(hue))
end

---@param name any
---@return string palette red, green and blue for each level, and then for NaN
return function(name)
  local map, gray = MAPS[name], name == "gray" or name == "grey"
  if not (map or gray) then
    local names = "viridis, magma, inferno, plasma, gray and coolwarm"
    check.fail("image: the colormaps are %s, not %s", names, check.describe(name))
  end
  local colours = {}
  for level = 0, LEVELS - 1 do
    colours[level + 1] = gray and string.char(level):rep(3)
      or colour_along(map, level / (LEVELS - 1))
  end
  return table.concat(colours) .. (gray and MAGENTA or map.nan)
end
