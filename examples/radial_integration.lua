-- Turns a detector's frames into mean counts against the distance from the beam, leaving out bad
-- pixels. With no files, it makes some up first.
-- usage: kalua examples/radial_integration.lua [BEAM_ROW BEAM_COLUMN MASK.npy FRAME.npy...]

local ka = require "kalua"

local radial = {}

---Each pixel's distance from the beam, whose position counts from 0.
---@param shape integer[]
---@param beam number[]
---@return kalua.Array
local function distances(shape, beam)
  local y = ka.arange(0, shape[1] - 1, 1, "f32"):reshape { -1, 1 } - beam[1]
  return ka.hypot(ka.arange(0, shape[2] - 1, 1, "f32") - beam[2], y)
end

---Returns a function from a frame to the mean of each ring, one pixel wide; NaN if it has no pixels.
---@param mask kalua.Array True at the pixels to leave out.
---@param beam number[] Its row and column.
---@return fun(frame: kalua.Array): kalua.Array
function radial.integrator(mask, beam)
  local distance = distances(mask.shape, beam)
  local rings = math.floor(distance:max()) + 1
  local ring = ka.where(mask, -1, distance:astype "i32") -- a histogram drops what is out of range
  local pixels = ring:histogram { bins = rings, range = { 0, rings } }
  return function(frame)
    return ring:histogram { bins = rings, range = { 0, rings }, weights = frame } / pixels
  end
end

---A made-up mask: the gaps between a detector's modules, and some broken pixels.
---@param side integer
---@return kalua.Array
function radial.made_up_mask(side)
  local gap = (ka.arange(1, side) % 128):gt(123)
  return ka.logical_or(ka.logical_or(gap, gap:reshape { -1, 1 }), ka.rand({ side, side }):lt(0.002))
end

---A made-up frame: a powder's rings with noise, and full scale wherever the mask is set.
---@param mask kalua.Array
---@param beam number[]
---@return kalua.Array
function radial.made_up_frame(mask, beam)
  local r = distances(mask.shape, beam) / #mask
  local mean = ka.map("exp(-3 * r) * (100 + 900 * pow(sin(24 * r + 30 * r * r), 20))", { r = r })
  local counts = ka.maximum(mean + ka.sqrt(mean) * ka.randn(mask.shape), 0)
  return ka.where(mask, 65535, counts):astype "u16"
end

if ... == "radial_integration" then return radial end -- required, not run

local beam, mask_path = { tonumber(arg[1]), tonumber(arg[2]) }, arg[3]
local frame_paths = { select(4, unpack(arg)) }
if #arg == 0 then
  beam, mask_path, frame_paths = { 230.5, 270.5 }, "made_up_mask.npy", { "made_up_frame.npy" }
  local mask = radial.made_up_mask(500)
  local frame = radial.made_up_frame(mask, beam)
  ka.save(mask_path, mask)
  ka.save(frame_paths[1], frame)
  ka.image("made_up_frame.png", frame, { range = { 0, 800 } })
end
assert(beam[1] and beam[2] and frame_paths[1], "give the beam's row and column, a mask and frames")

local integrate, curves = radial.integrator(ka.load(mask_path), beam), {}
for i, path in ipairs(frame_paths) do
  local profile, saved = integrate(ka.load(path)), path:gsub("%.npy$", "") .. "_profile.npy"
  ka.save(saved, profile)
  print(("%s: %d rings"):format(saved, #profile))
  curves[i] = { y = profile, label = path }
end
ka.plot("profiles.svg", curves, { xlabel = "distance from the beam, in pixels", ylabel = "counts" })
