-- The methods of arrays, apart so that the topics can add theirs.

local core = require "kalua.core"

---@alias kalua.Shape integer|integer[]
---@alias kalua.NumberType "bool"|"i8"|"i16"|"i32"|"i64"|"u8"|"u16"|"u32"|"u64"|"f16"|"f32"|"f64"
---@alias kalua.Dtype kalua.NumberType|kalua.Struct

---Elements of one type on a device, or a view of some of them. `a[i]` is an element of a 1-D
---array and a view of a row of any other; `#a` is the first dimension.
---@class kalua.Array
---@field shape integer[] The length of each dimension.
---@field dtype kalua.Dtype The type of the elements.
---@field ndim integer The number of dimensions.
---@field size integer The number of elements.
---@field device kalua.Device Where the elements are.
---@field strides integer[] How many elements apart neighbours are, along each dimension.
---@field is_contiguous boolean Whether the elements lie in row-major order with no gaps.
---@field [integer] any
---@operator len: integer
local Array = core.Array

return Array
