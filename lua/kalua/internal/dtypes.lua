-- What the library knows of each element type, and NumPy's rules for mixing two of them.

local check = require "kalua.internal.check"
local core = require "kalua.core"

local dtypes = {}

---@class (private) kalua.TypeInfo
---@field dtype any the type as `a.dtype` gives it
---@field name string "f32", or a struct's name
---@field kind "bool"|"signed"|"unsigned"|"float"|"struct"
---@field size integer bytes
---@field c string the type in OpenCL C: "half" for f16, "uchar" for bool
---@field value string the C type that it is computed in: "float" for f16
---@field stored string the C type that holds its bits on any device: "ushort" for f16
---@field decode string the function or macro of kernels/half.h that takes `stored` to `value`
---@field encode string the one that takes it back

-- In the library's kernels a struct's name has this before it, to keep clear of their own names.
dtypes.STRUCT_PREFIX = "user_"

local KINDS = { b = "bool", i = "signed", u = "unsigned", f = "float" }

---@type table<any, kalua.TypeInfo>
local known = {}

---Describes a type, or raises about `operation` if `dtype` is none. One table for each type.
---@param dtype any
---@param operation string?
---@return kalua.TypeInfo
function dtypes.of(dtype, operation)
  local info = known[dtype]
  if info then return info end
  local size = core.dtype_size(dtype, operation or "dtype")
  local is_struct = type(dtype) ~= "string"
  local name = is_struct and dtype.name or dtype
  local c = is_struct and dtypes.STRUCT_PREFIX .. name or core.dtype_c_name(dtype)
  info = {
    dtype = dtype,
    name = name,
    kind = is_struct and "struct" or KINDS[name:sub(1, 1)],
    size = size,
    c = c,
    value = dtype == "f16" and "float" or c,
    stored = dtype == "f16" and "ushort" or c,
    decode = dtype == "f16" and "from_half" or "AS_IS",
    encode = dtype == "f16" and "to_half" or "AS_IS",
  }
  known[dtype] = info
  return info
end

---As `of`, but refuses a struct.
---@param dtype any
---@param operation string
---@return kalua.TypeInfo
function dtypes.number(dtype, operation)
  local info = dtypes.of(dtype, operation)
  if info.kind == "struct" then
    check.fail(
      "%s: needs numbers, not the struct %s; pick one with :field(name)",
      operation,
      info.name
    )
  end
  return info
end

---The type of one of LuaJIT's 64-bit integers; nil for any other value.
---@param value any
---@return "i64"|"u64"|nil
function dtypes.of_long(value)
  if type(value) ~= "cdata" then return nil end
  local ffi = require "ffi"
  return ffi.istype("int64_t", value) and "i64" or ffi.istype("uint64_t", value) and "u64" or nil
end

---`a < b`, for numbers and 64-bit integers. Beside an unsigned one, `<` alone would take a negative
---number for a huge one.
---@param a any
---@param b any
---@return boolean
function dtypes.is_less(a, b)
  if (a < 0) ~= (b < 0) then return a < 0 and b == b end
  return a < b
end

---Whether a value is a whole number that an integer type can hold.
---@param info kalua.TypeInfo
---@param value any
---@return boolean
function dtypes.holds(info, value)
  local long = dtypes.of_long(value)
  if long and info.size == 8 then return long == info.dtype or value / 2 ^ 62 < 2 and value >= 0 end
  if long then value = tonumber(value) end
  local least, beyond = dtypes.limits(info)
  return type(value) == "number" and value % 1 == 0 and value >= least and value < beyond
end

---The unsigned type whose size an element has, so that moving elements costs one kernel a size.
---@param info kalua.TypeInfo
---@return kalua.TypeInfo
function dtypes.bits(info)
  return info.kind == "struct" and info or dtypes.of("u" .. 8 * info.size)
end

---@param info kalua.TypeInfo
---@return boolean
function dtypes.is_integer(info)
  return info.kind == "signed" or info.kind == "unsigned"
end

---The least whole number of an integer type, and one more than its greatest.
---@param info kalua.TypeInfo
---@return number least
---@return number beyond
function dtypes.limits(info)
  local count = info.kind == "bool" and 2 or 2 ^ (8 * info.size)
  if info.kind == "signed" then return -count / 2, count / 2 end
  return 0, count
end

---@param letter string
---@param size integer
---@return kalua.TypeInfo
local function sized(letter, size)
  return dtypes.of(letter .. 8 * size)
end

---The narrowest float type that NumPy gives a number type's values: f16 for u8, f64 for i32.
---@param info kalua.TypeInfo
---@return kalua.TypeInfo
function dtypes.float_for(info)
  return info.kind == "float" and info or sized("f", math.min(2 * info.size, 8))
end

---The type of a sum of two number types, as NumPy 2 chooses it.
---@param a kalua.TypeInfo
---@param b kalua.TypeInfo
---@return kalua.TypeInfo
function dtypes.promote(a, b)
  if a.kind == "bool" then return b end
  if b.kind == "bool" then return a end
  if a.kind == "float" or b.kind == "float" then
    a, b = dtypes.float_for(a), dtypes.float_for(b)
  end
  if a.kind == b.kind then return a.size >= b.size and a or b end
  local signed, unsigned = a, b
  if a.kind == "unsigned" then
    signed, unsigned = b, a
  end
  if signed.size > unsigned.size then return signed end
  return unsigned.size == 8 and dtypes.of("f64") or sized("i", 2 * unsigned.size)
end

---Refuses a store that would drop fractions or mix a struct with another type.
---@param operation string
---@param from kalua.TypeInfo
---@param to kalua.TypeInfo
function dtypes.check_store(operation, from, to)
  if from == to then return end
  if from.kind == "struct" or to.kind == "struct" then
    check.fail("%s: cannot store %s in %s", operation, from.name, to.name)
  elseif from.kind == "float" and to.kind ~= "float" then
    local advice = 'convert with :astype("%s") if dropping fractions is meant'
    check.fail("%s: cannot store %s in %s; " .. advice, operation, from.name, to.name, to.name)
  end
end

---A type with the same layout under its name in C. It is added to `structs` if it is one.
---@param info kalua.TypeInfo
---@param structs table a list, which also maps each type to its renamed twin
---@return any
local function renamed(info, structs)
  if info.kind ~= "struct" then return info.dtype end
  if not structs[info] then
    local fields = {}
    for k, field in ipairs(info.dtype.fields) do
      fields[k] = { field.name, renamed(dtypes.of(field.dtype), structs) }
    end
    structs[info] = core.struct(info.c, fields)
    table.insert(structs, structs[info])
  end
  return structs[info]
end

---ka.kernel's `types` option for a kernel that names some types, and takes arrays as `void *`.
---@param ... kalua.TypeInfo
---@return table
function dtypes.structs(...)
  local structs = {}
  for _, info in ipairs { ... } do
    renamed(info, structs)
  end
  return { unpack(structs) }
end

return dtypes
