local ka = require "kalua"
local refused = require "spec.support.refusal_by_pattern"
local state = require "kalua.internal.random_state"

describe("ka.arange", function()
  it("includes both ends, as a numeric for does #grind", function()
    for _, range in ipairs {
      { 1, 5 },
      { -3, 8, 4 },
      { 9, -2, -3 },
      { 4, 4, -1 },
      { 2, 1 },
      { 1, 2, -1 },
      { 0, 1100 },
    } do
      local expected = {}
      for i = range[1], range[2], range[3] or 1 do
        expected[#expected + 1] = i
      end
      assert.array_equal(expected, ka.arange(unpack(range)))
    end
  end)

  it("makes i32 of whole numbers and f32 of others", function()
    assert.equal("i32", ka.arange(1, 3).dtype)
    assert.equal("f32", ka.arange(1, 3, 0.5).dtype)
    assert.equal("f32", ka.arange(1, 3, "f32").dtype)
  end)

  it("reaches an end that rounding would miss, and no other", function()
    assert.array_equal({ 0, 0.1, 0.2, 0.3 }, ka.arange(0, 0.3, 0.1, "f64"))
    assert.array_equal({ 0, 0.25 }, ka.arange(0, 0.4999999, 0.25, "f64"))
  end)

  it("is exact for 64-bit integers", function()
    local top = 2ULL ^ 63
    assert.array_equal({ top + 1, top, top - 1 }, ka.arange(top + 1, top - 1, -1, "u64"))
  end)

  it("refuses values that its type cannot hold", function()
    assert.array_equal({ 0, 100, 200 }, ka.arange(0, 299, 100, "u8"))
    refused("fits u8, not 300", ka.arange, 0, 300, 100, "u8")
    refused("fits i32, not 2147483648", ka.arange, 2 ^ 31 - 1, 2 ^ 31)
    refused("step must be a whole number", ka.arange, 0, 1, 0.5, "i32")
    refused("step must not be 0", ka.arange, 0, 1, 0)
    refused("last must be a finite number", ka.arange, 0, math.huge)
    refused("arange", ka.arange, 0, 1e300, 0.5)
  end)
end)

describe("ka.linspace", function()
  it("ends exactly where it is told to", function()
    assert.array_equal({ 1, 0.75, 0.5, 0.25, 0 }, ka.linspace(1, 0, 5))
    assert.equal(0.9, ka.linspace(0.1, 0.9, 50, "f64")[50])
    assert.array_equal({ 3 }, ka.linspace(3, 9, 1))
    assert.equal(0, #ka.linspace(3, 9, 0))
  end)

  it("makes integers only of whole values", function()
    assert.array_equal({ 2, 0, -2 }, ka.linspace(2, -2, 3, "i32"))
    refused("do not suit i32", ka.linspace, 0, 1, 3, "i32")
    refused("count must be a whole number", ka.linspace, 0, 1, -1)
  end)
end)

describe("random arrays", function()
  local N = 100003

  before_each(function()
    ka.seed(42)
  end)

  local function moments(a)
    local sums, least, greatest = { 0, 0, 0, 0 }, math.huge, -math.huge
    for _, x in ipairs(a:table()) do
      least, greatest = math.min(least, x), math.max(greatest, x)
      for power = 1, 4 do
        sums[power] = sums[power] + x ^ power / #a
      end
    end
    return sums, least, greatest
  end

  it("are Philox's blocks in order, on every device #grind", function()
    local words = ka.empty(8, "u32")
    ka.kernel(
      [[kernel void blocks(global uint *words) {
      vstore4(ka_philox(42 + 0x9E3779B97F4A7C15, ka_index()), ka_index(), words);
    }]],
      { range = 2 }
    )(words)
    local expected = {}
    for i = 1, 7 do
      expected[i] = (math.floor(words[i] / 2 ^ 9) + 0.5) / 2 ^ 23
    end
    assert.array_equal(expected, ka.rand(7))
  end)

  it("repeat after a seed, whatever their shape, and not otherwise", function()
    local first, second = ka.rand(N):bytes(), ka.rand(N):bytes()
    assert.is_false(first:sub(-8) == second:sub(-8) or first:sub(1, 8) == second:sub(1, 8))
    ka.seed(42)
    assert.is_true(first:sub(1, 4 * 21) == ka.rand({ 3, 7 }):bytes())
  end)

  it("differ between streams", function()
    finally(function()
      state.stream = 0
    end)
    local first = ka.rand(4):bytes()
    state.stream = 1
    ka.seed(42)
    assert.is_false(first == ka.rand(4):bytes())
  end)

  it("are uniform strictly between 0 and 1", function()
    for _, dtype in ipairs { "f16", "f32", "f64" } do
      local sums, least, greatest = moments(ka.rand(N, dtype))
      assert.array_near({ 1 / 2, 1 / 3, 1 / 4, 1 / 5 }, sums, { atol = 0.004 })
      assert.is_true(least > 0 and greatest < 1)
    end
  end)

  it("are normal", function()
    for _, dtype in ipairs { "f32", "f64" } do
      assert.array_near({ 0, 1, 0, 3 }, moments(ka.randn(N, dtype)), { atol = 0.04, rtol = 0.02 })
    end
  end)

  it("give each integer of a range equally often", function()
    local counts = { [-1] = 0, [0] = 0, 0, 0 }
    for _, value in ipairs(ka.randint(N, -1, 2):table()) do
      counts[value] = counts[value] + 4 / N
    end
    assert.array_near({ 1, 1, 1, 1 }, { unpack(counts, -1, 2) }, { atol = 0.03 })
  end)

  it("span the widest integer ranges", function()
    local ranges = { { -2 ^ 31, 2 ^ 31 - 1 }, { -2 ^ 62, 2 ^ 62 }, { -2 ^ 63, 2LL ^ 63 - 1 } }
    for _, range in ipairs(ranges) do
      local middle = 0
      for _, value in ipairs(ka.randint(10000, range[1], range[2], "i64"):table()) do
        assert(value >= range[1] and value <= range[2])
        middle = middle + (math.abs(tonumber(value)) < -range[1] / 2 and 1 or 0)
      end
      assert.near(5000, middle, 200)
    end
  end)

  it("take a negative bound beside an unsigned one", function()
    local a = ka.randint(1000, -2, 2ULL)
    assert.same({ -2, 2 }, { a:min(), a:max() })
  end)

  it("refuse what they cannot make", function()
    assert.same({ 2, 0 }, ka.rand({ 2, 0 }).shape)
    refused("ka.randint makes integers", ka.rand, 3, "i32")
    refused("makes integers, not f32", ka.randint, 3, 0, 1, "f32")
    refused("low %(2%) is above high %(1%)", ka.randint, 3, 2, 1)
    refused("high must be a whole number that fits u8", ka.randint, 3, 0, 256, "u8")
    refused("seed: expected a whole number", ka.seed, 0.5)
    refused("randn", ka.randn, -1)
  end)
end)
