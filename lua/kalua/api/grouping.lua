-- Compaction and grouping: results whose length depends on the data, and histograms.

---@class kalua.Array
local Array = require "kalua.internal.array"
---@class kalua
local ka = require "kalua.internal.namespace"

local function compaction()
  return require "kalua.internal.compaction"
end

---@class kalua.SelectOptions
---@field axis? integer The axis that a 1-D mask picks slices along. Default: 1.

---The elements where a mask is true or not zero, in order.
---A mask of the array's shape gives a 1-D result; a 1-D mask picks whole rows.
---@param a kalua.Array Numbers or structs.
---@param mask kalua.Array
---@param options? kalua.SelectOptions
---@return kalua.Array
function ka.select(a, mask, options)
  return compaction().select(a, mask, options)
end

---@class kalua.NonzeroOptions
---@field dtype? kalua.NumberType The positions' integer type. Default: `"i64"`.
---@field base? 0|1 The number of the first position. Default: 1.

---The positions of the elements that are true or not zero, counted in row-major order.
---@param a kalua.Array
---@param options? kalua.NonzeroOptions
---@return kalua.Array
function ka.nonzero(a, options)
  return compaction().nonzero(a, options)
end

---@class kalua.UniqueOptions
---@field counts? boolean Also returns how often each value occurs.

---The distinct values of an array, in ascending order. All NaNs count as one value, which is last.
---@param a kalua.Array
---@param options? kalua.UniqueOptions
---@return kalua.Array values
---@return kalua.Array? counts
function ka.unique(a, options)
  return compaction().unique(a, options)
end

---@class kalua.ReduceByKeyOptions
---@field neutral? any The value that leaves others unchanged. An expression for `op` needs it.
---@field dtype? kalua.Dtype The type to work in, and the totals'.

---Reduces the values within each run of equal, adjacent keys, as `ka.reduce` would.
---To group keys that lie apart, pass them through `ka.sort_by_key` first.
---@param op string `"+"`, `"*"`, `"min"`, `"max"`, or a C expression in `a` and `b`.
---@param keys kalua.Array A 1-D array of numbers.
---@param values kalua.Array A number, a struct or a row for each key.
---@param options? kalua.ReduceByKeyOptions
---@return kalua.Array keys The key of each run.
---@return kalua.Array totals The result for each run.
function ka.reduce_by_key(op, keys, values, options)
  return compaction().reduce_by_key(op, keys, values, options)
end

---@class kalua.HistogramOptions
---@field bins? integer|number[]|kalua.Array How many equal bins, or all the edges. Default: 10.
---@field range? number[] `{low, high}` for equal bins. Default: the least and greatest samples.
---@field weights? kalua.Array What each sample adds to its bin, in the samples' shape. Default: 1.
---@field dtype? kalua.NumberType The counts' type. Default: `"i64"`, or as `ka.sum` of the weights.
---@field out? kalua.Array Where to store the counts.

---Counts the samples in each of a row of bins, as NumPy does.
---A bin holds its lower edge, and the last one its upper edge too. NaNs and samples outside the
---bins are left out.
---@param a kalua.Array The samples.
---@param options? kalua.HistogramOptions
---@return kalua.Array counts
---@return kalua.Array edges One more than there are bins.
function ka.histogram(a, options)
  return require("kalua.internal.histogram")(a, options)
end

Array.select = ka.select
Array.nonzero = ka.nonzero
Array.unique = ka.unique
Array.histogram = ka.histogram
