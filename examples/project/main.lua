-- Smooths a noisy sine wave. Run it with `kalua main.lua`, and its specs with `kalua --spec`.

local ka = require "kalua"
local smooth = require "smooth"

local wave = ka.sin(ka.linspace(0, 2 * math.pi, 10000))
local noisy = wave + 0.3 * ka.randn(#wave)

print(("noise before: %.3f"):format((noisy - wave):std()))
print(("noise after:  %.3f"):format((smooth(noisy, 50) - wave):std()))
