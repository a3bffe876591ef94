-- Runs before any spec: loads the assertions, and ends every spec with a check for leaked arrays.

local busted = require "busted"
local ka = require "kalua"
local support = require "spec.support"
require "kalua.busted"

-- The device bytes that stay in use, or any figure up to `enough`. A finaliser may free more for
-- the next collection, and compiled traces hold on to the objects that they were recorded with.
local function settled_bytes(enough)
  for round = 1, 4 do
    if ka.memory().live <= enough then break end
    if round == 2 then jit.flush() end
    collectgarbage()
  end
  return ka.memory().live
end

local name, before

busted.subscribe({ "test", "start" }, function(element)
  name, before = element.name, settled_bytes(0)
  return nil, true
end)

busted.after_each(function()
  if not before then return end
  local leaked = settled_bytes(before) - before
  before = nil
  if leaked > 0 then error(("'%s' leaked %d bytes of arrays"):format(name, leaked), 0) end
end)

busted.subscribe({ "exit" }, function()
  support.remove_folders()
  return nil, true
end)
