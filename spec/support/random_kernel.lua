-- Makes a random kernel together with a Lua twin, and runs the twin. Each piece is a pair of texts:
-- OpenCL C, then Lua. The twin's items are coroutines, which yield at barriers.

local support = require "spec.support"

local ITEMS, GROUP, N = 48, 16, 3
local INPUT = support.random(0).integers(ITEMS, 0, 999)

local C_FRAME = [[
#define AT(array, index) array[(index)]
int mix_in(int a, int b) { return (a * 3 + b + (int)ka_global(0)) & 1023; }
kernel void k(global int *out, global const int *x, int n) {
  %s
  const int g = ka_index(), l = g & 15;
  int v = x[g], w = l;
  %s
  out[g] += v + w;
}]]

local LUA_FRAME = [[
local out, x, s, n, g, barrier = ...
local band, l = bit.band, g %% 16
local function mix_in(a, b) return band(a * 3 + b + g, 1023) end
local v, w = x[g], l
%s
out[g] = out[g] + v + w]]

local function same(text)
  return { text, text }
end

-- Puts pieces into the two templates, where each `$` takes the next.
local function join(c, lua, ...)
  local pieces, result = { ... }, {}
  for side, template in ipairs { c, lua } do
    local count = 0
    result[side] = template:gsub("%$", function()
      count = count + 1
      return pieces[count][side]
    end)
  end
  return result
end

local Maker = {}
Maker.__index = Maker

function Maker:pick(choices, ...)
  return self.random.choice(choices)(self, ...)
end

local SAFE_INDICES =
  { same "g", same "47 - g", same "l + n", same "2 * l + 1", { "v & 31", "band(v, 31)" } }
local STRAY_INDICES =
  { same "g + 1", same "g - 1", same "3 * l + n", same "n * g - 2", { "w & 63", "band(w, 63)" } }

function Maker:index()
  local strays = self.options.strays and self.random.float() < 0.25
  return self.random.choice(strays and STRAY_INDICES or SAFE_INDICES)
end

function Maker:value()
  local subscript = self.random.choice { "x[$]", "AT(x, $)", "ka_at(x, $)" }
  return self.random.choice {
    same "v",
    same "w",
    same "l",
    same "7",
    join(subscript, "x[$]", self:index()),
  }
end

local ITEM_CONDITIONS = {
  same "l < 5",
  same "g > 0",
  { "v & 1", "v % 2 == 1" },
  { "g < 41 && w & 2", "g < 41 and band(w, 2) > 0" },
}
local GROUP_CONDITIONS = { same "n > 1", same "n > 5", { "ka_group(0) != 1", "g < 16 or g > 31" } }
local GROUP_COUNTS = { same "n", same "2", { "ka_group(0)", "(g - l) / 16" } }

local function assign(self)
  local name = same(self.random.choice { "v", "w" })
  return join("$ = mix_in($, $);", "$ = mix_in($, $)", name, name, self:value())
end

local function store(self)
  return join("out[g] ^= $;", "out[g] = bit.bxor(out[g], $)", self:value())
end

local function shadow()
  return {
    "{ const int x[2] = {v, 5}, g = w & 1; w = (x[g] + w) & 1023; }",
    "w = band((w % 2 == 0 and v or 5) + w, 1023)",
  }
end

local function branch(condition, yes, no)
  if not no then return join("if ($) {\n$\n}", "if $ then\n$\nend", condition, yes) end
  return join("if ($) {\n$\n} else {\n$\n}", "if $ then\n$\nelse\n$\nend", condition, yes, no)
end

local function loop(count, body)
  return join(
    "for (int i = 0; i < $; i++) {\nw += i;\n$\n}",
    "for i = 0, $ - 1 do\nw = w + i\n$\nend",
    count,
    body
  )
end

local function item_branch(self, depth)
  return branch(
    self.random.choice(ITEM_CONDITIONS),
    self:block(depth, false),
    self.random.float() < 0.4 and self:block(depth, false)
  )
end

local function item_loop(self, depth)
  return loop({ "(l & 3)", "l % 4" }, self:block(depth, false))
end

local function short_loop(self, depth)
  local reach = same(self.options.strays and self.random.choice { "l + 16", "g" } or "l + 16")
  local c = "for (int k = -1; k <= 1; k++) {\nv = mix_in(v, x[$ + k]);\n$\n}"
  local lua = "for k = -1, 1 do\nv = mix_in(v, x[$ + k])\n$\nend"
  return join(c, lua, reach, self:block(depth, false))
end

local function exchange(self)
  local c = "s[l] = $; ka_barrier(); w = s[l ^ 3]; ka_barrier();"
  return join(c, "s[l] = $; barrier(); w = s[bit.bxor(l, 3)]; barrier()", self:value())
end

local function shuffle()
  return { "v = ka_shfl_xor(w, 1);", "s[l] = w; barrier(); v = s[bit.bxor(l, 1)]; barrier()" }
end

local function reduce()
  local lua = "s[l] = v; barrier(); w = 0; for j = 0, 15 do w = math.max(w, s[j]) end; barrier()"
  return { "w = ka_group_reduce(max, v);", lua }
end

local function group_branch(self, depth)
  return branch(
    self.random.choice(GROUP_CONDITIONS),
    self:block(depth, true),
    self.random.float() < 0.4 and self:block(depth, true)
  )
end

local function group_loop(self, depth)
  return loop(self.random.choice(GROUP_COUNTS), self:block(depth, true))
end

-- `together`: the whole group is here, so it may meet at barriers.
function Maker:block(depth, together)
  local choices = { assign, assign, store, shadow }
  for _, more in ipairs {
    depth < 3 and { item_branch, item_loop, short_loop } or {},
    together and { exchange, shuffle, reduce } or {},
    together and depth < 2 and { group_branch, group_branch, group_loop, group_loop } or {},
  } do
    table.move(more, 1, #more, #choices + 1, choices)
  end
  local block = self:pick(choices, depth + 1)
  for _ = 2, self.random.integer(depth == 0 and 3 or 1, 3) do
    block = join("$\n$", "$\n$", block, self:pick(choices, depth + 1))
  end
  return block
end

-- The twin's `out`, or nil if it reads outside `x`.
local function run_twin(text)
  local item, out, strayed = assert(loadstring(text)), {}, false
  local x = setmetatable({}, {
    __index = function(_, i)
      strayed = strayed or not INPUT[i + 1]
      return INPUT[i + 1] or 0
    end,
  })
  for first = 0, ITEMS - 1, GROUP do
    local items, slots = {}, {}
    for g = first, first + GROUP - 1 do
      out[g], items[#items + 1] = 0, coroutine.create(item)
    end
    while coroutine.status(items[1]) ~= "dead" do
      for l, running in ipairs(items) do
        assert(coroutine.resume(running, out, x, slots, N, first + l - 1, coroutine.yield))
      end
    end
  end
  return not strayed and { unpack(out, 0, ITEMS - 1) } or nil
end

-- Options: `barriers`, and `strays` for subscripts that may be out of bounds.
local function make(seed, options)
  local maker = setmetatable({ random = support.random(seed), options = options }, Maker)
  local body = maker:block(0, options.barriers)
  return {
    text = C_FRAME:format(options.barriers and "local int s[16];" or "", body[1]),
    result = run_twin(LUA_FRAME:format(body[2])),
  }
end

return { ITEMS = ITEMS, GROUP = GROUP, N = N, INPUT = INPUT, make = make }
