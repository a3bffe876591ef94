local ka = require "kalua"
local each_device = require("kalua.busted").each_device
local smooth = require "smooth"

local function smooth_in_lua(x, radius)
  local out = {}
  for i = 1, #x do
    local first, last, sum = math.max(i - radius, 1), math.min(i + radius, #x), 0
    for j = first, last do
      sum = sum + x[j]
    end
    out[i] = sum / (last - first + 1)
  end
  return out
end

describe("smooth", function()
  each_device(function()
    it("shrinks the window at the ends", function()
      assert.array_near({ 1.5, 3, 6, 7.5 }, smooth(ka.array { 0, 3, 6, 9 }, 1))
    end)

    it("changes nothing with a radius of 0", function()
      local x = ka.array { 1, 4, 2 }
      assert.array_equal(x, smooth(x, 0))
    end)

    it("agrees with plain Lua at awkward sizes", function()
      for _, n in ipairs { 0, 1, 63, 1009 } do
        local x = ka.rand(n)
        assert.array_near(smooth_in_lua(x:table(), 5), smooth(x, 5), { rtol = 1e-5 })
      end
    end)
  end)
end)
