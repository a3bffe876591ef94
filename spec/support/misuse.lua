-- Calls every public function with bad and odd arguments, in a folder of its own. It prints each
-- error that is not in the user's terms; a crash speaks for itself. Usage: misuse.lua SEED TURNS

local ka = require "kalua"
local random = require("spec.support").random(tonumber(arg[1]))

local point = ka.struct("point", { { "x", "f32" } })
local kernel = ka.kernel "kernel void k(global float *x, int n) { x[n] = 1; }"
local loop = {}
loop[1] = loop

local function freed()
  local a = ka.zeros(3)
  a:free()
  return a
end

-- Arrays are made afresh, as any call may free one.
local VALUES = {
  false,
  true,
  0,
  1,
  -1,
  2,
  1.5,
  0 / 0,
  1 / 0,
  2 ^ 53,
  -2 ^ 63,
  0x7fffffffffffffffLL,
  -1ULL,
  "",
  "f32",
  "+",
  "a\0b",
  {},
  { 2, 2 },
  { -1 },
  { 2 ^ 40, 2 ^ 40 },
  { {}, 1 },
  { "x" },
  loop,
  { axis = 9 },
  { axis = {} },
  { out = 1 },
  { dtype = "no" },
  type,
  io.stdin,
  point,
  kernel,
  ka.f32(1),
  ka.scratch(1),
  ka.device(),
  coroutine.create(type),
}
local ARRAYS = {
  freed,
  function()
    return ka.ones(3)
  end,
  function()
    return ka.ones(3)
  end,
  function()
    return ka.ones { 2, 0 }
  end,
  function()
    return ka.ones {}
  end,
  function()
    return ka.zeros(2, point)
  end,
  function()
    return ka.ones(3):to(#ka.devices())
  end,
}

local function any()
  local roll = random.float()
  if roll < 0.1 then return nil end
  return roll < 0.35 and random.choice(ARRAYS)() or random.choice(VALUES)
end

-- These pass on the errors of what they are given, print, or are reached only with an array.
local LEFT_OUT = { bench = true, profile = true, help = true, __tostring = true }

local functions = {}
for prefix, holder in pairs {
  ["ka."] = ka,
  ["a:"] = require("kalua.core").Array,
  ["k:"] = require("kalua.core").Kernel,
  ["a "] = getmetatable(ka.ones(1)),
} do
  for name, f in pairs(holder) do
    if type(f) == "function" and not LEFT_OUT[name] then
      functions[#functions + 1] = { prefix .. name, f }
    end
  end
end
table.sort(functions, function(a, b)
  return a[1] < b[1]
end)

local function call(name, f)
  local first = name:find "^k:" and kernel or name:find "^a" and random.choice(ARRAYS)()
  local arguments = { random.float() < 0.8 and first or any(), any(), any(), any() }
  local count = random.integer(0, 4)
  local ok, message = pcall(function()
    f(unpack(arguments, 1, count))
    ka.sync()
  end)
  if ok or tostring(message):find "misuse%.lua:%d+: " then return end
  local described = {}
  for i = 1, count do
    described[i] = require("kalua.core").describe_value(arguments[i])
  end
  print(("%s(%s): %s"):format(name, table.concat(described, "; "), tostring(message)))
end

local PLACES = {
  call,
  function(...)
    coroutine.wrap(call)(...)
  end,
  function(name, f)
    getmetatable(newproxy(true)).__gc = function()
      call(name, f)
    end
    collectgarbage()
  end,
}

for turn = 1, tonumber(arg[2]) do
  for _, entry in ipairs(functions) do
    PLACES[turn <= #PLACES and turn or 1](entry[1], entry[2])
  end
end
print "done"
