-- refuses(text, action, ...) asserts that action(...) raises an error that holds the plain text.

local kernels = require "spec.support.kernels"

return function(text, action, ...)
  local arguments, count = { ... }, select("#", ...)
  kernels.refuses(function()
    action(unpack(arguments, 1, count))
  end, text)
end
