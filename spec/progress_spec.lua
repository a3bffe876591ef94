local ka = require "kalua"
local start_terminal = require "spec.support.terminal"
local support = require "spec.support"

local SLOW_LOOP = [[
local ka = require "kalua"
for i in ka.progress(6, "st\27eps") do
  local deadline = ka.clock() + 0.06
  repeat until ka.clock() >= deadline
  if i == 4 then print "four" end
  if i == tonumber(arg[1]) then break end
end
print "done"
]]

-- Runs the loop on a terminal. Returns what is left on the screen, and all that it was sent.
local function on_terminal(...)
  local path = support.folder { ["loop.lua"] = SLOW_LOOP } .. "/loop.lua"
  local terminal = start_terminal { "-e", "io.read()", path, ... }
  local sent = terminal:record()
  terminal:press "Enter"
  local finished, screen = pcall(terminal.expect, terminal, "^%s*(.*)\nexit status 0")
  terminal:close()
  assert(finished, screen)
  return screen, sent()
end

describe("ka.progress #once", function()
  it("counts from 1", function()
    for _, count in ipairs { 0, 1, 5000 } do
      local last = 0
      for i in ka.progress(count) do
        assert.equal(last + 1, i)
        last = i
      end
      assert.equal(count, last)
    end
  end)

  it("is silent in a pipe", function()
    assert.same({ status = 0, stdout = "four\ndone\n", stderr = "" }, support.script(SLOW_LOOP))
  end)

  it("draws a bar on a terminal, clear of what the loop prints", function()
    local screen, sent = on_terminal()
    assert.matches("st eps █.-░ +%d+%% %d/6, [%d.]+ s left", sent)
    assert.matches("^four\nst eps " .. ("█"):rep(24) .. " 100%% 6/6, [%d.]+ s\ndone$", screen)
  end)

  it("leaves no half-drawn bar behind a break", function()
    assert.equal("four\ndone", (on_terminal(5)))
  end)

  it("refuses a count that is not one", function()
    for _, count in ipairs { -1, 1.5, 0 / 0, math.huge, "3", {} } do
      assert.error_matches(function()
        ka.progress(count)
      end, "progress: the count must be a whole number")
    end
    assert.error_matches(function()
      ka.progress(3, {})
    end, "the label must be a string, not a table")
  end)
end)
