-- The FFI types that point to an array's elements.

local ffi = require "ffi"

local pointers = {}

-- The FFI has no half-precision type, so f16 elements appear as their bits.
local NUMBERS = {
  bool = "bool",
  i8 = "int8_t",
  i16 = "int16_t",
  i32 = "int32_t",
  i64 = "int64_t",
  u8 = "uint8_t",
  u16 = "uint16_t",
  u32 = "uint32_t",
  u64 = "uint64_t",
  f16 = "uint16_t",
  f32 = "float",
  f64 = "double",
}

---@param dtype kalua.Dtype
---@return string
local function declare(dtype)
  if type(dtype) == "string" then return NUMBERS[dtype] end
  local fields = {}
  for i, field in ipairs(dtype.fields) do
    fields[i] = ("%s %s;"):format(declare(field.dtype), field.name)
  end
  return ("struct { %s }"):format(table.concat(fields, " "))
end

-- The FFI never forgets a struct type, and has room for only so many.
local known = {}

---@param dtype kalua.Dtype
---@return ffi.ctype*
function pointers.type_of(dtype)
  known[dtype] = known[dtype] or ffi.typeof(declare(dtype) .. " *")
  return known[dtype]
end

return pointers
