local ka = require "kalua"
local support = require "spec.support"

-- Prints a PNG of 8-bit channels as a Lua table of rows of pixels, using only zlib.
local DECODER = [[
import struct, sys, zlib
data, chunks, at = open(sys.argv[1], "rb").read(), {}, 8
assert data[:8] == b"\x89PNG\r\n\x1a\n"
while at < len(data):
    length, kind = struct.unpack_from(">I4s", data, at)
    chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + length]
    at += length + 12
width, height, _, colour = struct.unpack_from(">IIBB", chunks[b"IHDR"])
channels, raw = {2: 3, 6: 4}[colour], zlib.decompress(chunks[b"IDAT"])
step = width * channels + 1
assert len(raw) == step * height and not any(raw[::step]), "expected unfiltered rows"
rows = [raw[y * step + 1 : (y + 1) * step] for y in range(height)]
pixels = [ [list(row[x : x + channels]) for x in range(0, len(row), channels)] for row in rows]
print("return", str(pixels).replace("[", "{").replace("]", "}"))
]]

local function picture(array, options)
  local path = support.folder() .. "/a.png"
  ka.image(path, array, options)
  local result = support.shell { support.python, "-c", DECODER, path }
  return assert(loadstring(result.stdout ~= "" and result.stdout or error(result.stderr)))()
end

local function grays(rows, options)
  local levels = {}
  for y, row in ipairs(picture(rows, { colormap = "gray", range = options and options.range })) do
    levels[y] = {}
    for x, pixel in ipairs(row) do
      levels[y][x] = pixel[1] == pixel[2] and pixel[1] or "coloured"
    end
  end
  return levels
end

-- CIE L*, which is independent of the space that the maps are computed in.
local function lightness(pixel)
  local luminance = 0
  for channel, weight in ipairs { 0.2126, 0.7152, 0.0722 } do
    local value = pixel[channel] / 255
    luminance = luminance
      + weight * (value <= 0.04045 and value / 12.92 or ((value + 0.055) / 1.055) ^ 2.4)
  end
  return luminance > 0.008856 and 116 * luminance ^ (1 / 3) - 16 or 903.3 * luminance
end

describe("ka.image", function()
  it("spreads the finite values over the map, first row on top", function()
    local array = ka.array { { -1, 0, 4 }, { math.huge, -math.huge, 0 / 0 } }
    assert.same({ { 0, 51, 255 }, { 255, 0, "coloured" } }, grays(array))
    assert.same({ { 0, 255 }, { 51, 0 }, { 255, "coloured" } }, grays(array:transpose()))
  end)

  it("clips to a range, which may run backwards", function()
    local array = ka.array({ { 0, 10, 12, 20, 30 } }, "u16")
    assert.same({ { 0, 0, 51, 255, 255 } }, grays(array, { range = { 10, 20 } }))
    assert.same({ { 255, 255, 204, 0, 0 } }, grays(array, { range = { 20, 10 } }))
  end)

  it("copes with constant, boolean and extreme arrays", function()
    assert.same({ { 128, 128 } }, grays(ka.array { { 7, 7 } }))
    assert.same({ { 0, 255 } }, grays(ka.array({ { false, true } }, "bool")))
    assert.same({ { 0, 128, 255 } }, grays(ka.array({ { -1.7e308, 0, 1.7e308 } }, "f64")))
    assert.same({ { "coloured" } }, grays(ka.array { { 0 / 0 } }))
  end)

  it("has maps that grow steadily lighter, and stay far from the colour of NaN", function()
    local ramp = { 0 / 0 }
    for level = 0, 15 do
      ramp[level + 2] = level
    end
    for _, name in ipairs { "viridis", "magma", "inferno", "plasma" } do
      local row = picture(ka.array { ramp }, { colormap = name })[1]
      local mean_step = (lightness(row[17]) - lightness(row[2])) / 15
      for i = 3, 17 do
        assert.near(mean_step, lightness(row[i]) - lightness(row[i - 1]), 0.75 * mean_step, name)
        local nan, colour = row[1], row[i]
        assert.is_true(
          math.abs(nan[1] - colour[1]) + math.abs(nan[2] - colour[2]) + math.abs(nan[3] - colour[3])
            > 150
        )
      end
    end
  end)

  it("takes channels as they are", function()
    local bytes = { { { 1, 2, 3, 4 }, { 255, 0, 128, 255 } } }
    assert.same(bytes, picture(ka.array(bytes, "u8")))
    assert.same(
      { { { 0, 51, 255 }, { 255, 0, 255 } } },
      picture(ka.array { { { -1, 0.2, 1 }, { 0, 0 / 0, 0 } } })
    )
  end)

  it("refuses what is no picture", function()
    local path, flat = support.folder() .. "/a.png", ka.zeros { 2, 2 }
    for cause, call in pairs {
      ["not {4}"] = { ka.zeros(4) },
      ["not {2, 2, 2}"] = { ka.zeros { 2, 2, 2 } },
      ["not {0, 2}"] = { ka.zeros { 0, 2 } },
      ["not {1, 1000001}"] = { ka.zeros { 1, 1000001 } },
      ["expected an array"] = { { { 1 } } },
      ["colormaps are viridis"] = { flat, { colormap = "jet" } },
      ["takes no colormap"] = { ka.zeros { 1, 1, 3 }, { colormap = "gray" } },
      ["two different finite numbers"] = { flat, { range = { 0, 0 / 0 } } },
    } do
      assert.error_matches(function()
        ka.image(path, unpack(call))
      end, cause, 1, true)
    end
    assert.is_nil(io.open(path))
  end)
end)
