-- Users' C expressions, checked and rewritten for a kernel's `defines`. What comes out is one
-- parenthesised expression over the given names: it has no statement, directive, side effect or
-- pointer, so it cannot reach the kernel around it. Type errors are left to the driver.

local check = require "kalua.internal.check"
local dtypes = require "kalua.internal.dtypes"

local expression = {}

-- Drivers' compilers recurse on an expression, and overflow their stacks on a very deep one.
local MAX_LENGTH, MAX_TOKENS, MAX_NESTING = 16384, 2000, 60

---@param words string
---@return table<string, boolean>
local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end

local TYPES = set_of "bool char uchar short ushort int uint long ulong float double signed unsigned"
local CONSTANTS = set_of "true false NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF"
local CONSTANT_PATTERNS = { "^M_[%u%d_]+$", "^FLT_[%u%d_]+$", "^DBL_[%u%d_]+$", "^%u+_M[AI][XN]$" }
local OPERATORS = set_of "+ - * / % < > <= >= == != && || ! & | ^ ~ << >> ? : , . ( ) { } ="
local CLOSERS = { ["("] = ")", ["{"] = "}" }

local ADVICE = {
  ["and"] = "write && in C",
  ["or"] = "write || in C",
  ["not"] = "write ! in C",
  ["~="] = "write != in C",
  ["**"] = "write pow(x, y) in C",
  ["//"] = "write floor(x / y) to round down, and /* */ around a comment",
  ["["] = "each name stands for one element; pass a slice as another operand",
  ["="] = "write == to compare",
  math = "write exp(x), not math.exp(x)",
}

-- The built-ins with a faster form, in the prelude or in kernels/expression.h, by its prefix.
local FASTER = {
  ka_ = set_of [[exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh cbrt erf erfc pow powr atan2 hypot]],
  quick_ = set_of "floor ceil trunc rint sqrt",
}

---The fastest function that does what a built-in does.
---@param name string
---@return string
function expression.fastest(name)
  for prefix, names in pairs(FASTER) do
    if names[name] then return prefix .. name end
  end
  return name
end

-- OpenCL C refuses sqrt(2) and fmax(x, 0.5) as ambiguous. These built-ins are called through the
-- macros of kernels/expression.h instead, which convert arguments as C's arithmetic does.
local CALLS = {}
local KEEPING_NAN = { min = "LESSER", max = "GREATER", clamp = "CLIPPED" }
for macro, names in pairs {
  REAL_1 = [[exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh
    asinh acosh atanh cbrt sqrt rsqrt fabs floor ceil trunc rint round erf erfc tgamma lgamma]],
  REAL_2 = "pow powr atan2 hypot fmod fmin fmax copysign",
  COMMON_2 = "min max",
  COMMON_3 = "clamp",
} do
  for name in pairs(set_of(names)) do
    local called = KEEPING_NAN[name] or expression.fastest(name)
    CALLS[name] = { macro = macro, called = called, arity = tonumber(macro:sub(-1)) }
  end
end

-- The other functions of values alone. The rest need pointers, vectors or a place in a launch.
local FUNCTIONS = set_of [[abs_diff acospi add_sat asinpi atan2pi atanpi bitselect clz cospi degrees
  fdim fma hadd ilogb ldexp logb mad mad24 mad_hi mad_sat maxmag minmag mix mul24 mul_hi nextafter
  popcount pown radians remainder rhadd rootn rotate select sign signbit sinpi sizeof
  smoothstep step sub_sat tanpi upsample isfinite isinf isnan isnormal isequal isnotequal
  ka_rand ka_rand_bits ka_rand_f64 ka_randn ka_randn_f64]]
local FUNCTION_PATTERNS = { "^native_%w+$", "^convert_[%l_]+$", "^as_%l+$" }

local TOKEN_PATTERNS =
  { "^[%a_][%w_]*", "^[<>=!~+*/%%&|^-]=", "^([+*/<>&|-])%1", "^[\128-\255]+", "^." }

---The end of the number that starts at `at`, as C's preprocessor reads one.
---@param text string
---@param at integer
---@return integer?
local function number_end(text, at)
  local _, last = text:find("^%.?%d[%w_.]*", at)
  while last and text:find("^[eEpP][+-]", last) do
    _, last = text:find("^.[%w_.]*", last + 1)
  end
  return last
end

---@param text string
---@return string[]
local function tokenize(text)
  local tokens = {}
  text = text:gsub("/%*.-%*/", " ")
  local at = text:find("%S")
  while at do
    local last = number_end(text, at)
    for _, pattern in ipairs(TOKEN_PATTERNS) do
      last = last or select(2, text:find(pattern, at))
    end
    tokens[#tokens + 1] = text:sub(at, last)
    at = text:find("%S", last + 1)
  end
  return tokens
end

---@param word string
---@param patterns string[]
---@return boolean
local function matches_any(word, patterns)
  for _, pattern in ipairs(patterns) do
    if word:find(pattern) then return true end
  end
  return false
end

---@param token string?
---@return boolean
local function ends_value(token)
  return token ~= nil and token:find("[%w_.)}]$") ~= nil
end

---What is wrong with the operator at `tokens[at]`, given the brackets that are open.
---@param tokens string[]
---@param at integer
---@param open string[] changed by a bracket
---@return string?
local function operator_fault(tokens, at, open)
  local token, before, after = tokens[at], tokens[at - 1], tokens[at + 1]
  local names_field = open[#open] == "{"
    and tokens[at - 2] == "."
    and not ends_value(tokens[at - 3])
  if not OPERATORS[token] or (token == "=" and not names_field) then
    return ("'%s' has no place in an expression; %s"):format(token, ADVICE[token] or "remove it")
  elseif token == "," and #open == 0 then
    return "',' stands outside any brackets"
  elseif
    (token == "*" or token == "&") and (not ends_value(before) or TYPES[before] or after == ")")
  then
    return ("'%s' needs a value on each side"):format(token)
  elseif CLOSERS[token] then
    open[#open + 1] = token
    if token == "{" and before == "(" then
      return "'{' may only follow a struct's name in a cast"
    end
    if #open > MAX_NESTING then return ("brackets nest more than %d deep"):format(MAX_NESTING) end
  elseif (token == ")" or token == "}") and CLOSERS[table.remove(open) or ""] ~= token then
    return ("'%s' closes nothing"):format(token)
  elseif after == nil and not ends_value(token) then
    return ("a value must follow '%s'"):format(token)
  end
  return nil
end

---@param names table<string, string>
---@return string
local function list_names(names)
  local list = {}
  for name in pairs(names) do
    list[#list + 1] = name
  end
  table.sort(list)
  return #list > 0 and "it may use " .. table.concat(list, ", ") or "no operand is given"
end

---The C text for the word at `tokens[at]`, or nil and what is wrong with it.
---@param tokens string[]
---@param at integer
---@param names table<string, string>
---@return string?
---@return string?
local function translate_word(tokens, at, names)
  local word, before, after = tokens[at], tokens[at - 1], tokens[at + 1]
  if before == "." then return word end
  if after == "(" and not ADVICE[word] then
    if word == "abs" then return "magnitude" end
    if CALLS[word] or FUNCTIONS[word] or matches_any(word, FUNCTION_PATTERNS) then return word end
    if word == "ka_index" or word == "ka_global" or word == "get_global_id" then
      return nil, word .. "() needs a kernel; for positions, pass ka.arange(...) as an operand"
    end
    local advice = TYPES[word] and ("a cast is written (%s)x"):format(word)
    return nil,
      ("unknown function '%s'; %s"):format(word, advice or "it may call OpenCL C's maths functions")
  end
  if names[word] then return names[word] end
  local is_struct = before == "(" and after == ")" and tokens[at + 2] == "{"
  if is_struct then return dtypes.STRUCT_PREFIX .. word end
  if TYPES[word] or CONSTANTS[word] or matches_any(word, CONSTANT_PATTERNS) then return word end
  return nil, ("unknown name '%s'; %s"):format(word, ADVICE[word] or list_names(names))
end

---The number of arguments of the call whose "(" is `tokens[at]`.
---@param tokens string[]
---@param at integer
---@return integer
local function count_arguments(tokens, at)
  local count, depth = tokens[at + 1] == ")" and 0 or 1, 0
  repeat
    local token = tokens[at]
    depth = depth + (CLOSERS[token] and 1 or (token == ")" or token == "}") and -1 or 0)
    count = count + (token == "," and depth == 1 and 1 or 0)
    at = at + 1
  until depth == 0
  return count
end

---Sends the calls that CALLS lists through their macros.
---@param tokens string[] with balanced brackets
---@return string? fault
local function route_calls(tokens)
  for at, name in ipairs(tokens) do
    local call = tokens[at + 1] == "(" and CALLS[name]
    if call then
      local count = count_arguments(tokens, at + 1)
      if count ~= call.arity then
        local plural = call.arity > 1 and "s" or ""
        return ("%s takes %d argument%s, not %d"):format(name, call.arity, plural, count)
      end
      tokens[at], tokens[at + 1] = call.macro, "(" .. call.called .. ","
    end
  end
  return nil
end

---Whether an expression may divide an integer by zero: false only where that is plain to see.
---@param text string
---@param floats table<string, any> its names, if every one of them is a float
---@return boolean
function expression.may_divide_by_zero(text, floats)
  local tokens = tokenize(text)
  local divides, has_integers = false, false
  for at, token in ipairs(tokens) do
    if token == "/" or token == "%" then
      divides = divides or not (tokens[at + 1]:find("^[1-9]") or tokens[at + 1]:find("^%d*%."))
    elseif not (floats[token] or CALLS[token] or token:find("^[%d.+*(),-]")) then
      has_integers = true
    end
  end
  return divides and has_integers
end

---An expression as messages quote it.
---@param text string
---@return string
function expression.quote(text)
  text = text:gsub("%s+", " ")
  return '"' .. (#text > 200 and text:sub(1, 200) .. "..." or text) .. '"'
end

---Checks an expression and gives it as one line of C, for a kernel that includes expression.h.
---@param operation string
---@param text any
---@param names table<string, string> the C text that stands for each name it may use
---@return string
function expression.translate(operation, text, names)
  if type(text) ~= "string" then
    check.fail("%s: the expression must be a string of C, not a %s", operation, type(text))
  elseif #text > MAX_LENGTH then
    check.fail("%s: an expression may have %d characters, not %d", operation, MAX_LENGTH, #text)
  end
  local tokens, output, open = tokenize(text), {}, {}
  local fault = #tokens == 0 and "it is empty" or nil
  if #tokens > MAX_TOKENS then
    check.fail("%s: an expression may have %d tokens, not %d", operation, MAX_TOKENS, #tokens)
  end
  for at, token in ipairs(tokens) do
    -- Unlike C, OpenCL C takes no float as a condition.
    output[at] = token == "?" and "|| 0 ?" or token
    if token:find("^[%a_]") then
      output[at], fault = translate_word(tokens, at, names)
    elseif not token:find("^%.?%d") then
      fault = operator_fault(tokens, at, open)
    end
    if fault then break end
  end
  fault = fault or open[1] and ("'%s' is never closed"):format(open[#open])
  fault = fault or route_calls(output)
  if fault then check.fail("%s: in %s: %s", operation, expression.quote(text), fault) end
  return "(" .. table.concat(output, " ") .. ")"
end

return expression
