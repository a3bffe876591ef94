-- Turns what was typed at the prompt into a function.

local chunk = require "kalua.cli.chunk"

local entry = {}

local NAME = "=stdin"

---For each local of an earlier entry, a function whose one upvalue it is.
---@type table<string, function>
local holders = {}

---What names mean at the prompt, for completion: the locals of earlier entries, then the globals.
---@return table
function entry.scope()
  local scope = setmetatable({}, { __index = _G })
  for name, holder in pairs(holders) do
    scope[name] = select(2, debug.getupvalue(holder, 1))
  end
  return scope
end

---Compiles a function's body that shares the locals of earlier entries, as if all were one script.
---@param body string
---@return function? loaded
---@return string? problem
local function load_in_scope(body)
  local names = {}
  for name in body:gmatch("[%a_][%w_]*") do
    if holders[name] and not names[name] then
      names[#names + 1], names[name] = name, true
    end
  end
  if #names == 0 then return loadstring(body, NAME) end
  local source = ("local %s return function(...) %s end"):format(table.concat(names, ","), body)
  local make, problem = loadstring(source, NAME)
  if not make then return nil, problem end
  local loaded = make()
  for i = 1, debug.getinfo(loaded, "u").nups do
    debug.upvaluejoin(loaded, i, holders[debug.getupvalue(loaded, i)], 1)
  end
  return loaded
end

---Every name that the text may declare as a local, and perhaps some that it does not.
---@param text string
---@return string[]
local function possible_locals(text)
  local names = {}
  for declaration in text:gmatch("%f[%w_]local%s+([%w_,%s]+)") do
    for name in declaration:gmatch("[%a_][%w_]*") do
      if loadstring("local " .. name .. " = 0") then names[#names + 1] = name end
    end
  end
  return names
end

---@param candidates function[] one for each possible local; that of a global has no upvalue
local function keep_locals(candidates)
  for _, holder in ipairs(candidates) do
    local name = debug.getupvalue(holder, 1)
    if name then holders[name] = holder end
  end
end

---@param text string statements that compile
---@return function? run
---@return string? problem
local function compile_statements(text)
  local candidates = {}
  for i, name in ipairs(possible_locals(text)) do
    -- The JIT compiler takes a local for a constant unless its own chunk assigns to it.
    candidates[i] = ("function() %s = nil end"):format(name)
  end
  local keeping = #candidates > 0
    and load_in_scope(("%s do (...){%s} end"):format(text, table.concat(candidates, ",")))
  if not keeping then return load_in_scope(text) end
  return function()
    return keeping(keep_locals)
  end
end

---@param ... any
---@return any ...
local function pass(...)
  return ...
end

---The values go through a function, since a tail call would leave errors without the entry's line.
---@param text string expressions, which a final semicolon silences
---@return function? run
---@return string? problem
local function compile_expressions(text)
  local expressions, semicolons = text:gsub(";%s*$", "\n")
  local run, problem = load_in_scope("return (...)(" .. expressions .. ")")
  if not run then
    run, problem = load_in_scope("return " .. text)
  end
  if not run then return nil, problem end
  local silent = semicolons > 0 or text:match("^%s*io[%w.:]*write%f[%W]") -- it only returns true
  return function()
    return run(silent and function() end or pass)
  end
end

---@param problem? string
---@return boolean
local function ends_too_soon(problem)
  return problem ~= nil and problem:match("^[^\n]*"):sub(-7) == "'<eof>'"
end

---An entry is expressions, whose values the function returns, or else statements.
---@param text string whole lines
---@return function? run
---@return string? problem
---@return boolean? unfinished whether more lines could mend the problem
function entry.compile(text)
  text = text:gsub("^=", "")
  local expression, not_expression = loadstring("return " .. text, NAME)
  if expression then return compile_expressions(text) end
  local statements, problem = chunk.from_string(text, NAME)
  if statements then return compile_statements(text) end
  return nil, problem, ends_too_soon(problem) or ends_too_soon(not_expression)
end

return entry
