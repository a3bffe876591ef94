-- Binds an expression to its operands. The result is a form: all that a kernel's text depends on,
-- made once for each expression and set of types. kernels/operands.h is the kernel's side of it.

local check = require "kalua.internal.check"
local core = require "kalua.core"
local dtypes = require "kalua.internal.dtypes"
local expression = require "kalua.internal.expression"
local routine = require "kalua.internal.routine"

local operands = {}

---What a form needs to know of an operand. There is one table for each, so they serve as keys.
---@class (private) kalua.OperandKind
---@field info kalua.TypeInfo? nil for a Lua number, which takes its type from the others
---@field array boolean?

---@class (private) kalua.Form
---@field operation string
---@field kinds kalua.OperandKind[] each with its `info`
---@field result kalua.TypeInfo
---@field defines table<string, string> for kernels/operands.h; copy it before adding to it
---@field types table the structs that it uses
---@field label string names its kernels in errors and profiles
---@field plans table<integer, kalua.MapPlan> by device, for elementwise.lua
---@field names string[]? the operands' names, in the order that kernels take them
---@field whole integer[]? the positions of Lua numbers that have to be whole
---@field may_trap boolean? it may divide an integer by zero

local NUMBER = {}

---@param array boolean
---@return table<any, kalua.OperandKind>
local function kinds_by_type(array)
  return setmetatable({}, {
    __index = function(kinds, dtype)
      kinds[dtype] = { info = dtypes.of(dtype), array = array }
      return kinds[dtype]
    end,
  })
end

operands.ARRAY = kinds_by_type(true)
operands.SCALAR = kinds_by_type(false)

---@param operation string
---@param value any
---@param name string?
---@return kalua.OperandKind
function operands.kind(operation, value, name)
  if type(value) == "number" then return NUMBER end
  local dtype, is_array = core.type_of(operation, value)
  dtype = dtype or dtypes.of_long(value)
  if dtype == nil then
    local subject = name and ("operand '%s'"):format(name) or "an operand"
    local advice = type(value) == "table" and "; make an array of it with ka.array" or ""
    local message = "%s: %s must be an array or a number, not %s%s"
    check.fail(message, operation, subject, check.describe(value), advice)
  end
  return (is_array and operands.ARRAY or operands.SCALAR)[dtype]
end

---An operand as a kernel takes it: a boolean or a typed number becomes a plain one.
---@param value any
---@return any
function operands.plain(value)
  if type(value) == "boolean" then return value and 1 or 0 end
  return type(value) ~= "number" and select(2, core.typed_parts(value)) or value
end

---The form of C text over `operand1`, `operand2` and so on, which is taken on trust.
---@param operation string
---@param text string
---@param kinds kalua.OperandKind[] each with its `info`
---@param result kalua.TypeInfo
---@return kalua.Form
function operands.form(operation, text, kinds, result)
  local entries, infos = {}, {}
  for k, kind in ipairs(kinds) do
    local info = kind.info --[[@as kalua.TypeInfo]]
    entries[k] = kind.array
        and ("ARRAY(%d, %s, %s, %s)"):format(k, info.stored, info.value, info.decode)
      or ("SCALAR(%d, %s)"):format(k, info.value)
    infos[k] = info
  end
  return {
    operation = operation,
    kinds = kinds,
    result = result,
    label = operation,
    plans = {},
    types = dtypes.structs(result, unpack(infos)),
    defines = {
      ["OPERANDS(ARRAY, SCALAR)"] = table.concat(entries, " "),
      EXPRESSION = result.kind == "bool" and "(" .. text .. " != 0)" or text,
      VALUE = result.value,
    },
  }
end

---C text for an operand that is about to be converted to `to`.
---@param k integer
---@param from kalua.TypeInfo
---@param to kalua.TypeInfo
---@return string
function operands.toward(k, from, to)
  local is_slow = to.dtype == "f64" and dtypes.is_integer(from) and from.size == 8
  return (is_slow and "as_real(operand%d)" or "operand%d"):format(k)
end

-- A float goes by way of a signed type at least as wide as its integer, and so wraps as in NumPy.
local CUTS = {
  u32 = "cut_to_long(operand1)",
  i64 = "cut_to_long(operand1)",
  u64 = "(operand1 < 0 ? cut_to_long(operand1) : cut_to_ulong(operand1))",
}

---The form that reads one array's elements as another type.
---@param operation string
---@param from kalua.TypeInfo
---@param to kalua.TypeInfo
---@return kalua.Form
function operands.elements(operation, from, to)
  local cuts = from.kind == "float" and dtypes.is_integer(to)
  local text = cuts and (CUTS[to.dtype] or "cut_to_int(operand1)") or operands.toward(1, from, to)
  return operands.form(operation, text, { operands.ARRAY[from.dtype] }, to)
end

---@param widest kalua.TypeInfo?
---@param info kalua.TypeInfo
---@return kalua.TypeInfo?
local function wider_float(widest, info)
  if info.kind ~= "float" or (widest and widest.size >= info.size) then return widest end
  return info
end

---As `wider_float`, counting the fields of a struct.
---@param widest kalua.TypeInfo?
---@param info kalua.TypeInfo
---@return kalua.TypeInfo?
local function wider_float_within(widest, info)
  for _, field in ipairs(info.kind == "struct" and info.dtype.fields or {}) do
    widest = wider_float_within(widest, dtypes.of(field.dtype))
  end
  return wider_float(widest, info)
end

---The operands' names in order, and the widest float type among the arrays: as their own type, and
---as that or a field's.
---@param operation string
---@param given table
---@return string[]
---@return kalua.TypeInfo?
---@return kalua.TypeInfo?
local function survey(operation, given)
  local names, widest, within = {}, nil, nil
  for name, value in pairs(given) do
    if type(name) ~= "string" or not name:find("^[%a_][%w_]*$") then
      local message = "%s: operands are given by name, as in {x = x}, and %s is not a name"
      check.fail(message, operation, check.describe(name))
    end
    names[#names + 1] = name
    local kind = operands.kind(operation, value, name)
    if kind.array then
      widest, within = wider_float(widest, kind.info), wider_float_within(within, kind.info)
    end
  end
  if #names > core.max_operands then
    check.fail("%s: takes at most %d operands, not %d", operation, core.max_operands, #names)
  end
  table.sort(names)
  return names, widest, within
end

---@param operation string
---@param text any
---@param given table
---@param dtype any
---@param exact boolean?
---@return kalua.Form
local function named_form(operation, text, given, dtype, exact)
  local names, widest, within = survey(operation, given)
  local result = dtype ~= nil and dtypes.of(dtype, operation) or widest
  if not result then
    check.fail(
      '%s: no operand is a float array, so name the result\'s type: {dtype = "i32"}',
      operation
    )
  end
  ---@cast result -nil
  local float = wider_float_within(within, result)
  local number = float and (float.size == 8 and "f64" or "f32") or "i64"
  local kinds, whole, renamed, all_float = {}, {}, {}, true
  for k, name in ipairs(names) do
    kinds[k] = operands.kind(operation, given[name])
    if kinds[k] == NUMBER then
      kinds[k] = operands.SCALAR[number]
      whole[#whole + 1] = not float and k or nil
    end
    renamed[name] = "operand" .. k
    all_float = all_float and kinds[k].info.kind == "float"
  end
  local translated = expression.translate(operation, text, renamed)
  if exact and result.kind ~= "float" and result.kind ~= "struct" then
    translated = "WITHOUT_FRACTIONS" .. translated
  end
  local form = operands.form(operation, translated, kinds, result)
  form.names, form.whole = names, whole
  form.label = operation .. " " .. expression.quote(text)
  form.may_trap = expression.may_divide_by_zero(text, all_float and renamed or {})
  return form
end

---The table under `key`, made on first use. Chains of these find a form without building a string.
---@param node table
---@param key any
---@return table
function operands.branch(node, key)
  local child = node[key]
  if not child then
    child = {}
    node[key] = child
  end
  return child
end

local branch = operands.branch
local named_forms = {}
local NO_DTYPE, FORM, EXACT_FORM = {}, {}, {}

---@param form kalua.Form
---@param values any[]
local function check_whole(form, values)
  for _, k in ipairs(form.whole) do
    if not dtypes.holds(dtypes.of("i64"), values[k]) then
      local message = "%s: %s = %s must be a whole number of 64 bits, since neither the result nor "
        .. "any array is a float; pass ka.f32(%s) or ka.f64(%s)"
      local shown = check.describe(values[k])
      check.fail(message, form.operation, form.names[k], shown, shown, shown)
    end
  end
end

---Binds a user's expression to a table of named operands.
---@param operation string
---@param text any
---@param given any
---@param dtype any the result's type; by default the widest float array's
---@param exact boolean? refuses to cast a float to that type if it is not one
---@return kalua.Form form the same table whenever only the operands' values and shapes differ
---@return any[] values in the order of OPERAND_PARAMETERS
function operands.bind(operation, text, given, dtype, exact)
  if type(text) ~= "string" then expression.translate(operation, text, {}) end
  if type(given) ~= "table" then
    local message = "%s: the operands must be a table such as {x = x}, not %s"
    check.fail(message, operation, check.describe(given))
  end
  local node = branch(branch(named_forms, operation), text)
  node = branch(node, dtype == nil and NO_DTYPE or dtypes.of(dtype, operation))
  for name, value in pairs(given) do
    node = branch(branch(node, name), operands.kind(operation, value, name))
  end
  local slot = exact and EXACT_FORM or FORM
  node[slot] = node[slot] or named_form(operation, text, given, dtype, exact)

  local form, values = node[slot], {}
  for k, name in ipairs(form.names) do
    values[k] = form.kinds[k].array and given[name] or operands.plain(given[name])
  end
  check_whole(form, values)
  for k, name in ipairs(form.names) do
    if type(given[name]) == "number" then values[k] = routine.varying(values[k]) end
  end
  return form, values
end

return operands
