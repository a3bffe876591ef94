-- Help at the prompt.

---@class kalua
local ka = require "kalua.internal.namespace"

---Prints the documentation of a function, of an object such as an array, or of a name or topic
---given as a string. With no argument it lists the topics. At the prompt it is also `help`.
---@param subject? any
function ka.help(subject)
  io.stdout:write(require("kalua.internal.help").text(subject), "\n")
end
