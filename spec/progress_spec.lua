local ka = require "kalua"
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

-- What a terminal is sent, by way of util-linux's `script`.
local function on_terminal(source, argument)
  local path = support.folder { ["loop.lua"] = source } .. "/loop.lua"
  local command = ("%s %s %s"):format(support.quote(support.kalua), path, argument or "")
  return support.shell({ "script", "-qec", command, "/dev/null" }, { env = { TERM = "xterm" } }).stdout
end

-- The lines that are left on the screen.
local function screen(output)
  local lines = {}
  for line in output:gmatch "(.-)\r\n" do
    table.insert(lines, (line:gsub("^.*\r\27%[K", ""):gsub("\27%[%?7[hl]", "")))
  end
  return lines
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
    local output = on_terminal(SLOW_LOOP)
    assert.matches("st eps █.-░ +%d+%% %d/6, [%d.]+ s left", output)
    local lines = screen(output)
    assert.same({ "four", "done" }, { lines[1], lines[3] })
    assert.matches("^st eps " .. ("█"):rep(24) .. " 100%% 6/6, [%d.]+ s$", lines[2])
  end)

  it("leaves no half-drawn bar behind a break, and none for an empty loop", function()
    assert.same({ "four", "done" }, screen(on_terminal(SLOW_LOOP, 5)))
    assert.equal("", on_terminal 'for _ in require("kalua").progress(0) do print "x" end')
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
