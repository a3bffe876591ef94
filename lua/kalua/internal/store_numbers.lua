-- For host/bind/array_table.c: compiled, this loop is several times as fast as Lua's C API.

local ffi = require "ffi"

local DOUBLES = ffi.typeof "const double *"

---Stores `count` doubles in a list, after its first `done` items.
---@param list number[]
---@param done integer
---@param address lightuserdata
---@param count integer
return function(list, done, address, count)
  local numbers = ffi.cast(DOUBLES, address)
  for i = 1, count do
    list[done + i] = numbers[i - 1]
  end
end
