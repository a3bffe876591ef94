-- Copying, converting and overwriting arrays, whatever their strides.

local arguments = require "kalua.internal.arguments"
local check = require "kalua.internal.check"
local conversion = require "kalua.internal.conversion"
local dtypes = require "kalua.internal.dtypes"
local routine = require "kalua.internal.routine"

---@class kalua.Array
local Array = require "kalua.internal.array"

---A new contiguous array with the same elements.
---@return kalua.Array
function Array:copy()
  return conversion.converted("copy", self, arguments.array("copy", self).dtype)
end

---The array itself if it is row-major with no gaps, and otherwise a copy that is.
---@return kalua.Array
function Array:contiguous()
  local info = arguments.array("contiguous", self)
  return self.is_contiguous and self or conversion.converted("contiguous", self, info.dtype)
end

---A new array of another type. Floats are cut toward zero to make integers, integers wrap around,
---and anything but zero makes true.
---@param dtype kalua.Dtype
---@return kalua.Array
function Array:astype(dtype)
  local from, to = arguments.array("astype", self), dtypes.of(dtype, "astype")
  if from ~= to and (from.kind == "struct" or to.kind == "struct") then
    check.fail("astype: cannot convert %s to %s; convert each :field(name)", from.name, to.name)
  end
  return conversion.converted("astype", self, dtype)
end

---Sets every element to one value.
---@param value any
---@return kalua.Array self
function Array:fill(value)
  return conversion.fill("fill", self, value)
end

---Overwrites the elements with those of `source`, which broadcasts and may overlap them. Floats
---are refused for an integer array: convert them with `astype`.
---@param source kalua.Array|any[]|number|boolean an array, a nested table or one value
---@return kalua.Array self
function Array:assign(source)
  return conversion.assign("assign", self, source)
end

routine.adopt "copy contiguous astype fill assign"
