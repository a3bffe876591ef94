-- For busted: adds `assert.array_equal(expected, actual)` and `assert.array_near(expected, actual,
-- {rtol, atol})`, and repeats specs on every device.

local assert = require "luassert"
local compare = require "kalua.internal.compare"
local ka = require "kalua"
local check = require "kalua.internal.check"
local say = require "say"

local busted = {}

say:set("assertion.kalua.differ", "%s")

---@param name string
---@param tolerance_of fun(options: any): kalua.Tolerance?
local function register(name, tolerance_of)
  local function assertion(_, arguments)
    local difference = compare(arguments[1], arguments[2], tolerance_of(arguments[3]))
    local message = difference or "the arrays agree, and were expected not to"
    local note = arguments[arguments.n]
    -- luassert prints the first argument, as it is, in place of the message's %s.
    arguments[1] = type(note) == "string" and note .. ": " .. message or message
    arguments.n, arguments.nofmt = 1, { true }
    return difference == nil
  end
  assert:register("assertion", name, assertion, "assertion.kalua.differ", "assertion.kalua.differ")
end

register("array_equal", function() end)

register("array_near", function(options)
  if type(options) == "string" then options = nil end
  options = check.options("array_near", options, { "rtol", "atol" })
  return { rtol = options.rtol or 1e-5, atol = options.atol or 1e-8 }
end)

---Repeats a block of specs for every device, with that device current while they run.
---@param block fun(device: kalua.Device)
function busted.each_device(block)
  local api = require "busted"
  for position, device in ipairs(ka.devices()) do
    api.describe("on " .. device.name, function()
      local previous
      api.setup(function()
        previous = ka.device()
        ka.use(position)
      end)
      api.teardown(function()
        ka.use(previous)
      end)
      block(device)
    end)
  end
end

return busted
