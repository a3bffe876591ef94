-- Finds where an array first differs from what was expected, and says so in words.

local arguments = require "kalua.internal.arguments"
local core = require "kalua.core"

---@class (private) kalua.Tolerance
---@field rtol number
---@field atol number

local is_array = core.is_array

---@param value any
---@return string
local function describe(value)
  if type(value) == "table" then return ("%d elements"):format(#value) end
  if type(value) ~= "number" then return tostring(value) end
  local short = tostring(value)
  return tonumber(short) == value and short or ("%.17g"):format(value)
end

---@param expected any
---@param actual any
---@param tolerance? kalua.Tolerance
---@return boolean
local function agree(expected, actual, tolerance)
  local wanted, got = tonumber(expected), tonumber(actual)
  -- Beside a 64-bit integer, `==` alone would drop a fraction or a sign.
  if expected == actual and wanted == got then return true end
  if expected ~= expected and actual ~= actual then return true end
  if not (tolerance and wanted and got) or math.abs(wanted) == math.huge then return false end
  return math.abs(got - wanted) <= tolerance.atol + tolerance.rtol * math.abs(wanted)
end

---@param expected any
---@param actual any
---@param tolerance? kalua.Tolerance
---@return string? path such as "[2][1].x", or nil where they agree
---@return any expected
---@return any actual
local function first_difference(expected, actual, tolerance)
  local tables = type(expected) == "table" and type(actual) == "table"
  if not tables and agree(expected, actual, tolerance) then return end
  if not tables or #expected ~= #actual then return "", expected, actual end
  for i = 1, #actual do
    local path, wanted, got = first_difference(expected[i], actual[i], tolerance)
    if path then return ("[%d]%s"):format(i, path), wanted, got end
  end
  if #actual > 0 then return end
  for _, side in ipairs { actual, expected } do
    for field in pairs(side) do
      local path, wanted, got = first_difference(expected[field], actual[field], tolerance)
      if path then return (".%s%s"):format(field, path), wanted, got end
    end
  end
end

---Compares shapes and values, not types. NaN agrees with NaN.
---@param expected any an array, nested tables or a single value
---@param actual any the same
---@param tolerance? kalua.Tolerance exact without one
---@return string? difference nil if there is none
return function(expected, actual, tolerance)
  local is_whole = is_array(expected) or type(expected) == "table"
  if is_whole and not is_array(actual) and type(actual) ~= "table" then
    return "expected an array, got " .. describe(actual)
  end
  if is_array(expected) and is_array(actual) then
    local wanted, got = arguments.shape_text(expected.shape), arguments.shape_text(actual.shape)
    if wanted ~= got then return ("expected shape %s, got %s"):format(wanted, got) end
    if expected.dtype == actual.dtype and expected:bytes() == actual:bytes() then return nil end
  end
  if is_array(expected) then expected = expected:table() end
  if is_array(actual) then actual = actual:table() end
  local path, wanted, got = first_difference(expected, actual, tolerance)
  if not path then return nil end
  return ("%s differ%s: expected %s, got %s%s"):format(
    is_whole and "arrays" or "values",
    path == "" and "" or " first at " .. path,
    describe(wanted),
    describe(got),
    tolerance and (" (rtol %g, atol %g)"):format(tolerance.rtol, tolerance.atol) or ""
  )
end
