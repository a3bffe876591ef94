-- Structs, and numbers that carry a type.

local core = require "kalua.core"
---@class kalua
local ka = require "kalua.internal.namespace"

---An element type made of named fields. `tostring` gives its name.
---@class kalua.Struct
---@field name string Its name in kernels.
---@field size integer Bytes in one element, padding included.
---@field fields {name: string, dtype: kalua.Dtype, offset: integer}[]

---A number with a type, for `defines` and wherever Lua's one number type does not say enough.
---@class kalua.TypedNumber

---Declares a struct with one layout for Lua and for kernels, which take it in the option `types`.
---Each field is a name and a type: `ka.struct("particle", {{"x", "f32"}, {"id", "i32"}})`.
---The same name and fields give the same object.
---@type fun(name: string, fields: [string, kalua.Dtype][]): kalua.Struct
ka.struct = core.struct

---@param dtype kalua.NumberType
---@return fun(value: number|ffi.cdata*): kalua.TypedNumber
local function typed(dtype)
  return function(value)
    return core.typed_number(dtype, value)
  end
end

---The number rounded to `f16`, and marked as that type.
---@type fun(value: number): kalua.TypedNumber
ka.f16 = typed("f16")

---The number rounded to `f32`, and marked as that type.
---@type fun(value: number): kalua.TypedNumber
ka.f32 = typed("f32")

---The number rounded to `f64`, and marked as that type.
---@type fun(value: number): kalua.TypedNumber
ka.f64 = typed("f64")

---A whole number that fits `i8`, marked as that type.
---@type fun(value: integer|ffi.cdata*): kalua.TypedNumber
ka.i8 = typed("i8")

---A whole number that fits `i16`, marked as that type.
---@type fun(value: integer|ffi.cdata*): kalua.TypedNumber
ka.i16 = typed("i16")

---A whole number that fits `i32`, marked as that type.
---@type fun(value: integer|ffi.cdata*): kalua.TypedNumber
ka.i32 = typed("i32")

---A whole number that fits `i64`, marked as that type.
---@type fun(value: integer|ffi.cdata*): kalua.TypedNumber
ka.i64 = typed("i64")

---A whole number that fits `u8`, marked as that type.
---@type fun(value: integer|ffi.cdata*): kalua.TypedNumber
ka.u8 = typed("u8")

---A whole number that fits `u16`, marked as that type.
---@type fun(value: integer|ffi.cdata*): kalua.TypedNumber
ka.u16 = typed("u16")

---A whole number that fits `u32`, marked as that type.
---@type fun(value: integer|ffi.cdata*): kalua.TypedNumber
ka.u32 = typed("u32")

---A whole number that fits `u64`, marked as that type.
---@type fun(value: integer|ffi.cdata*): kalua.TypedNumber
ka.u64 = typed("u64")
