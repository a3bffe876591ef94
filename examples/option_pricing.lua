-- Prices a European call by Monte Carlo, with random numbers drawn inside the kernel.
-- usage: kalua examples/option_pricing.lua [PATHS] [SEED]

local ka = require "kalua"

-- A path's draw depends only on the seed and its index, and so not on how the work is shared out.
local payoff = ka.kernel [=[
kernel void payoff(global float *payoffs, ulong seed, float median, float spread, float strike) {
  const ka_int path = ka_index();
  const float final_price = median * exp(spread * ka_randn(seed, path));
  payoffs[path] = fmax(final_price - strike, 0.0f);
}]=]

---Returns the call's price today, and the standard error of that estimate.
---@param call {spot: number, strike: number, years: number, rate: number, volatility: number}
---@param paths integer
---@param seed integer
---@param launch? kalua.KernelOptions
---@return number price
---@return number standard_error
local function price(call, paths, seed, launch)
  local spread = call.volatility * math.sqrt(call.years)
  local growth = math.exp(call.rate * call.years)
  local median = call.spot * growth * math.exp(-spread ^ 2 / 2)
  local payoffs = ka.empty(paths)
  payoff:with(launch or {})(payoffs, seed, median, spread, call.strike)
  return payoffs:mean() / growth, payoffs:std { ddof = 1 } / math.sqrt(paths) / growth
end

if ... == "option_pricing" then return price end -- required, not run

local paths = assert(tonumber(arg[1] or 10000000), "PATHS must be a number")
local seed = assert(tonumber(arg[2] or 1), "SEED must be a number")
assert(paths >= 2, "a standard error takes two paths or more")
for strike = 80, 120, 10 do
  local call = { spot = 100, strike = strike, years = 1, rate = 0.05, volatility = 0.2 }
  print(("strike %3d: %7.4f ± %.4f"):format(strike, price(call, paths, seed)))
end
