-- Asserts that a call, or the wait after it, raises an error that matches a pattern.

local assert = require "luassert"
local ka = require "kalua"

return function(pattern, f, ...)
  local arguments = { n = select("#", ...), ... }
  assert.error_matches(function()
    f(unpack(arguments, 1, arguments.n))
    ka.sync()
  end, pattern)
end
