-- Remembers what a function returns for each list of arguments, without building a key.

local branch = require("kalua.internal.operands").branch

local VALUE = {}

---@param node table
---@param key any
---@param ... any
---@return table
local function descend(node, key, ...)
  if key == nil then return node end
  return descend(branch(node, key), ...)
end

---Only the last arguments of a call may be nil.
---@generic F: function
---@param make F
---@return F
return function(make)
  local root = {}
  return function(...)
    local node = descend(root, ...)
    node[VALUE] = node[VALUE] or make(...)
    return node[VALUE]
  end
end
