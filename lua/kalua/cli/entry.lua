-- Turns what was typed at the prompt into a function.

local chunk = require "kalua.cli.chunk"

local entry = {}

local NAME = "=stdin"

---Where entries look names up: the locals of earlier entries, then the globals.
entry.scope = setmetatable({}, { __index = _G, __newindex = _G })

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

---@param names string[]
---@param values any[]
local function keep_locals(names, values)
  for i, name in ipairs(names) do
    -- A name that was no local of the entry still has the value that the scope gives it.
    if not rawequal(rawget(entry.scope, name) or rawget(_G, name), values[i]) then
      rawset(entry.scope, name, values[i])
    end
  end
end

---@param text string
---@return function? run
---@return string? problem
local function compile_statements(text)
  local statements, problem = chunk.from_string(text, NAME)
  if not statements then return nil, problem end
  local names = possible_locals(text)
  local keeping = #names > 0
    and loadstring(("%s do (...){%s} end"):format(text, table.concat(names, ",")), NAME)
  if not keeping then return setfenv(statements, entry.scope) end
  setfenv(keeping, entry.scope)
  return function()
    return keeping(function(values)
      keep_locals(names, values)
    end)
  end
end

---@param ... any
---@return any ...
local function pass(...)
  return ...
end

---The values go through a function, since a tail call would leave errors without the entry's line.
---@param text string expressions, which a final semicolon silences
---@return function
local function compile_expressions(text)
  local expressions, semicolons = text:gsub(";%s*$", "\n")
  local passing = loadstring("return (...)(" .. expressions .. ")", NAME)
  local run = setfenv(passing or assert(loadstring("return " .. text, NAME)), entry.scope)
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
---@return boolean unfinished whether more lines could mend the problem
function entry.compile(text)
  text = text:gsub("^=", "")
  local expression, not_expression = loadstring("return " .. text, NAME)
  if expression then return compile_expressions(text), nil, false end
  local statements, problem = compile_statements(text)
  if statements then return statements, nil, false end
  return nil, problem, ends_too_soon(problem) or ends_too_soon(not_expression)
end

return entry
