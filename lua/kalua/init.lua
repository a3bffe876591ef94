-- The public API: each file in api/ adds one topic to the namespace and to arrays.

local core = require "kalua.core"

for _, topic in ipairs(core.topics) do
  require(topic)
end

return require "kalua.internal.namespace"
