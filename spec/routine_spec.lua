-- Calls that are taped and played give what planning them afresh would.

local core = require "kalua.core"
local ka = require "kalua"
local refused = require "spec.support.refusal_by_pattern"
local support = require "spec.support"
local views = require "spec.support.views"

-- The first call is planned, the second taped, and the rest are played.
local ROUNDS = 5

describe("a repeated call", function()
  -- An options table with a metatable has no likeness, so a call with one is always planned.
  local function planned(options)
    return setmetatable(options, {})
  end

  local function as_is(options)
    return options
  end

  -- Each gets two arrays of one shape, a number, and what to do with its options.
  local CALLS = {
    "ka.add(a, b, o {})",
    "ka.multiply(a, x, o {})",
    "ka.subtract(x, a, o { out = b })",
    "ka.add(a, a, o { out = a })",
    "ka.where(a:lt(50), x, b, o {})",
    "ka.clip(a, x, x + 9, o {})",
    "ka.pow(a, x % 3, o {})",
    "ka.map('p * a + q * b', { p = x, q = 7, a = a, b = b }, o { dtype = 'i32' })",
    "ka.mapreduce('a * x', '+', { a = a, x = x }, o { init = 7, dtype = 'i32' })",
    "a:sum(o {})",
    "a:max(o { axis = x % a.ndim + 1 })",
    "a:argmin(o {})",
    "a:std(o { axis = -1 })",
    "a:cumsum(o { axis = 1, init = x })",
    "a:sort(o {})",
    "a:sort(o { out = a, descending = true })",
    "a:argsort(o { axis = 1 })",
    "a:reverse(o { out = a })",
    "ka.concat({ a, b, a }, o { axis = -1 })",
    "a:take((b:contiguous():reshape(-1) % #a):astype 'i32', o { base = 0 })",
  }

  it("gives the planned result for other data, numbers and offsets", function()
    local random = support.random(1)
    for number, text in ipairs(CALLS) do
      local call = assert(loadstring("local ka, a, b, x, o = ... return " .. text))
      local shape = random.choice { { 37 }, { 5, 3 }, { 2, 40 } }
      local dtype = number % 2 == 0 and "f32" or "i32"
      local as = views.random(random, { ROUNDS, unpack(shape) }, dtype)
      local bs = views.random(random, { ROUNDS, unpack(shape) }, dtype)
      for round = 1, ROUNDS do
        local a, b, x = as[round], bs[round], random.integer(6, 8)
        local expected = call(ka, a:copy(), b:copy(), x, planned)
        local result = call(ka, a, b, x, as_is)
        if ka.is_array(result) then
          assert.array_near(expected, result)
        else
          assert.equal(expected, result, text)
        end
      end
    end
  end)

  it("tells apart arrays that overlap in another way", function()
    for _, shift in ipairs { 8, 8, 8, 1, 1, 1, 0, 0, 0, 8 } do
      local whole = ka.arange(1, 16)
      local out = whole:slice { 1 + shift, 8 + shift }
      ka.multiply(whole:slice { 1, 8 }, 2, { out = out })
      assert.array_equal({ 2, 4, 6, 8, 10, 12, 14, 16 }, out)
    end
  end)

  it("returns the array it was given, or a new one each time #grind", function()
    local a, results = ka.ones(3), {}
    for round = 1, ROUNDS do
      local out = ka.empty(3)
      assert.is_true(rawequal(out, ka.add(a, round, { out = out })))
      results[round] = a * round
    end
    for round, result in ipairs(results) do
      assert.array_equal({ round, round, round }, result)
    end
  end)

  it("still checks and promotes its numbers", function()
    local a = ka.array({ 1, 2 }, "u8")
    for round = 1, ROUNDS do
      assert.array_equal({ 1 + round, 2 + round }, a + round)
      assert.array_equal({ true, true }, a:lt(2 + round))
    end
    refused("add: 256 does not fit u8", ka.add, a, 256)
    assert.array_equal({ true, true }, a:lt(256))
    assert.array_equal({ false, false }, a:lt(-1))
    assert.equal("f64", (a + 0.5).dtype)
  end)

  it("takes the same whole numbers as a planned one", function()
    local a = ka.zeros(1, "i64")
    for _, o in ipairs { planned, as_is, as_is, as_is } do
      local least = ka.map("a + x", { a = a, x = -2 ^ 63 }, o { dtype = "i64" })
      assert.equal(-2 ^ 63, tonumber(least[1]))
      refused("64 bits", ka.map, "a + x", { a = a, x = 2 ^ 63 }, o { dtype = "i64" })
    end
  end)

  it("still rounds a number for f16, and refuses a negative power", function()
    local half, whole = ka.array({ 0.1 }, "f16"), ka.array({ 2 }, "i32")
    for round = 1, ROUNDS do
      assert.array_equal({ false }, half:eq(round + 0.5))
      assert.array_equal({ 2 ^ 3 }, whole ^ 3)
    end
    assert.array_equal({ true }, half:eq(0.1))
    refused("cannot hold a power of %-1", ka.pow, whole, -1)
  end)

  it("still refuses a freed array and a bad index", function()
    local a, indices = ka.arange(1, 4), ka.array({ 2, 1 }, "i64")
    for _ = 1, ROUNDS do
      assert.array_equal({ 2, 1 }, a:take(indices))
      a:put(indices, a:take(indices))
    end
    indices[2] = 5
    refused("take.*5", ka.take, a, indices)
    refused("put.*5", ka.put, a, indices, ka.zeros(2, "i32"))
    assert.array_equal({ 1, 2, 3, 4 }, a)
    a:free()
    refused("freed", ka.take, a, indices)
  end)

  it("is counted by the profiler each time", function()
    local a = ka.ones(5)
    local report = ka.profile(function()
      for _ = 1, ROUNDS do
        a:sum()
      end
    end)
    assert.matches("kernel%s+|%s+" .. ROUNDS .. " ", tostring(report))
  end)

  it("stays right among more shapes than there is room to remember", function()
    for n = 1, 1500 do
      local a = ka.ones(n)
      for _ = 1, 3 do
        assert.equal(n, a:sum())
      end
    end
  end)
end)

describe("a routine", function()
  local plans

  local function counted(plan)
    plans = 0
    return core.routine(function(...)
      plans = plans + 1
      return plan(...)
    end)
  end

  it("is planned twice for each likeness of its arguments", function()
    local double = counted(function(a)
      return a + a
    end)
    for round = 1, ROUNDS do
      assert.array_equal({ 2 * round }, double(ka.full(1, round)))
      assert.array_equal({ 2, 2 }, double(ka.ones(2)))
    end
    assert.equal(4, plans)
  end)

  it("is played for any value of a varying number, and for one of any other", function()
    local fill = counted(function(a, x)
      return a:fill(x)
    end)
    local a = ka.zeros(1)
    for _, x in ipairs { 1, 1, 1, 2, 3, 3, 3, 1 } do
      assert.array_equal({ x }, fill(a, x))
    end
    assert.equal(5, plans)

    local set = ka.kernel "kernel void set(global float *a, float x) { a[ka_index()] = x; }"
    local varying = counted(function(given, x, _)
      set(given, core.varying(x))
      return given
    end)
    for _, x in ipairs { 7, 7, 7, 1, 2, 3, 7 } do
      assert.array_equal({ x }, varying(a, x, 7))
    end
    assert.equal(3, plans) -- the first tape cannot tell the two sevens apart
  end)

  it("is planned every time if it looks at elements", function()
    local positive = counted(function(a)
      return a[1] < 0 and -a or a
    end)
    for round = 1, ROUNDS do
      assert.array_equal({ round }, positive(ka.full(1, round * (-1) ^ round)))
    end
    assert.equal(ROUNDS, plans)
  end)

  it("is planned every time if it uses an array that it was not given", function()
    local other
    local add_other = counted(function(a)
      return a + other
    end)
    for round = 1, ROUNDS do
      other = ka.full(1, round)
      assert.array_equal({ round + 1 }, add_other(ka.ones(1)))
    end
  end)

  it("does not tape what a finaliser does meanwhile", function()
    local a, armed = ka.zeros(1), true
    local copy = counted(function(given)
      if armed then
        getmetatable(newproxy(true)).__gc = function()
          a:fill(9)
        end
        collectgarbage()
      end
      return given:copy()
    end)
    copy(a)
    copy(a)
    armed = false
    assert.array_equal({ 1 }, copy(a:fill(1)))
  end)

  it("forgets a taping that failed", function()
    local fails = true
    local copy = counted(function(a)
      if fails then error("no", 0) end
      return a:copy()
    end)
    for _ = 1, 3 do
      assert.has_error(function()
        copy(ka.ones(1))
      end, "no")
    end
    fails = false
    for round = 1, ROUNDS do
      assert.array_equal({ round }, copy(ka.full(1, round)))
    end
    assert.equal(4, plans)
  end)
end)
