-- Sorting and searching.

---@class kalua.Array
local Array = require "kalua.internal.array"
local routine = require "kalua.internal.routine"
---@class kalua
local ka = require "kalua.internal.namespace"

---@class kalua.OrderOptions
---@field descending? boolean greatest first; equal elements still keep their order, and NaN is still last
---@field less? string a C expression that is true where `a` comes before `b`, such as "a.x < b.x"

---@class kalua.SortOptions: kalua.OrderOptions
---@field axis? integer the axis to sort along; by default the last
---@field out? kalua.Array where to put the result; it may be the input

---@class kalua.ArgsortOptions: kalua.SortOptions
---@field base? 0|1 what the indices count from; by default 1
---@field dtype? string their integer type; by default "i64"

---@class kalua.SearchOptions: kalua.OrderOptions
---@field side? "left"|"right" whether a needle goes before its equals, as by default, or after them
---@field base? 0|1 what the positions count from; by default 1
---@field dtype? string their integer type; by default "i64"
---@field out? kalua.Array where to put the result

---A sorted copy of an array. The sort is stable, NaN comes last, and -0 equals 0.
---@param a kalua.Array
---@param options? kalua.SortOptions
---@return kalua.Array
function ka.sort(a, options)
  return require("kalua.internal.sort").sort(a, options)
end

---The indices that would sort an array. Those of equal elements stay in rising order.
---@param a kalua.Array
---@param options? kalua.ArgsortOptions
---@return kalua.Array
function ka.argsort(a, options)
  return require("kalua.internal.sort").argsort(a, options)
end

---Sorts keys, stably, and moves a value or a whole row of values with each. Both results are new.
---@param keys kalua.Array with one axis
---@param values kalua.Array of any type, with a first axis as long as the keys
---@param options? kalua.OrderOptions
---@return kalua.Array keys
---@return kalua.Array values
function ka.sort_by_key(keys, values, options)
  return require("kalua.internal.sort").sort_by_key(keys, values, options)
end

---The position at which each needle would be inserted to keep an array sorted.
---@param sorted kalua.Array with one axis, in the order that the options describe
---@param needles kalua.Array|number|boolean|table an array of any shape, or one value
---@param options? kalua.SearchOptions
---@return kalua.Array|integer positions of the needles' shape, or a number for one value
function ka.searchsorted(sorted, needles, options)
  return require("kalua.internal.search").searchsorted(sorted, needles, options)
end

Array.sort = ka.sort
Array.argsort = ka.argsort
Array.sort_by_key = ka.sort_by_key
Array.searchsorted = ka.searchsorted

routine.adopt "sort argsort sort_by_key searchsorted"
