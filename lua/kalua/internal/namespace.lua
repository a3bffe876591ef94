-- The table that `require "kalua"` returns, apart so that the topics can fill it.

---@class kalua
local ka = {}

return ka
