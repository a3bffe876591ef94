-- Seeded random kernels, each beside a Lua twin. KALUA_RANDOM_KERNELS sets how many.
local ka = require "kalua"
local kernels = require "spec.support.kernels"
local random_kernel = require "spec.support.random_kernel"
require "kalua.busted"

local ITEMS, GROUP, MARGIN = random_kernel.ITEMS, random_kernel.GROUP, 8
local COUNT = tonumber(os.getenv "KALUA_RANDOM_KERNELS") or 8

-- Runs the kernel on a view between margins, and returns all of the storage, or the error.
local function run(program, inbounds)
  local all = ka.zeros(ITEMS + 2 * MARGIN, "i32")
  local out, x = all:slice { MARGIN + 1, -MARGIN - 1 }, ka.array(random_kernel.INPUT, "i32")
  local ok, message = pcall(function()
    ka.kernel(program.text, { group = GROUP, inbounds = inbounds })(out, x, random_kernel.N)
    ka.sync()
  end)
  local none = kernels.list(MARGIN, function()
    return 0
  end)
  assert.same(
    { none, none },
    { all:slice({ 1, MARGIN }):table(), all:slice({ -MARGIN, -1 }):table() },
    program.text
  )
  return ok and out:table() or message
end

describe("a random kernel", function()
  for seed = 1, COUNT do
    it("gives its twin's result, checked or not: seed " .. seed .. " #grind", function()
      local program = random_kernel.make(seed, { barriers = seed % 2 == 0 })
      assert.same(program.result, run(program, false), program.text)
      assert.same(program.result, run(program, true), program.text)
    end)

    it("has a bad access reported, and only then: seed " .. seed, function()
      local program = random_kernel.make(seed, { barriers = seed % 4 == 0, strays = true })
      local outcome = run(program, false)
      if program.result then
        assert.same(program.result, outcome, program.text)
      else
        assert.matches("out of bounds", tostring(outcome), 1, true, program.text)
      end
    end)
  end
end)
