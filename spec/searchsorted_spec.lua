local ka = require "kalua"
local sorting = require "spec.support.sorting"
local support = require "spec.support"

local function count_before(keys, needle, side, before)
  local count = 0
  for _, key in ipairs(keys) do
    local passed = before(key, needle) or side == "right" and not before(needle, key)
    count = count + (passed and 1 or 0)
  end
  return count
end

local function check(random, dtype, length, count, options)
  local before = sorting.natural(options.descending)
  local sorted = ka.zeros(0, dtype)
  if length > 0 then
    sorted = sorting.expected(sorting.awkward(random, length, dtype), 1, before)
  end
  local needles, keys, expected = sorting.awkward(random, count, dtype), sorted:table(), {}
  for i, needle in ipairs(needles:table()) do
    expected[i] = count_before(keys, needle, options.side, before) + 1
  end
  local note = ("%d %s among %d"):format(count, dtype, length)
  assert.array_equal(expected, ka.searchsorted(sorted, needles, options), note)
end

describe("searchsorted", function()
  it("counts from 1, before or after equals #grind", function()
    local sorted, needles = ka.array { 1, 2, 2, 4 }, ka.array { 0, 2, 3, 5 }
    assert.array_equal({ 1, 2, 4, 5 }, sorted:searchsorted(needles))
    assert.array_equal({ 1, 4, 4, 5 }, sorted:searchsorted(needles, { side = "right" }))
    assert.array_equal({ 0, 1, 3, 4 }, sorted:searchsorted(needles, { base = 0 }))
  end)

  it("agrees with counting, for any number of keys and needles", function()
    local random = support.random(1)
    for _, options in ipairs { {}, { side = "right" }, { descending = true } } do
      for _, length in ipairs { 0, 1, 2, 3, 7, 8, 9, 500 } do
        for _, count in ipairs { 1, 63, 64, 65, 2049 } do
          check(random, "f32", length, count, options)
        end
      end
    end
  end)

  it("takes other types", function()
    for seed, dtype in ipairs { "bool", "i8", "f16", "i64", "u64", "f64" } do
      check(support.random(seed), dtype, 200, 300, {})
    end
  end)

  it("keeps the needles' shape, and takes views", function()
    local sorted = ka.array({ 5, 0, 3, 0, 1 }):slice { -1, 1, -2 }
    local needles = ka.array({ { 0, 2 }, { 4, 6 } }):transpose()
    assert.array_equal({ { 1, 3 }, { 2, 4 } }, sorted:searchsorted(needles))
    assert.same({ 0, 2 }, sorted:searchsorted(ka.zeros { 0, 2 }).shape)
  end)

  it("answers one value with a number, comparing in a type that holds both", function()
    local bytes = ka.array({ 1, 2, 255 }, "u8")
    assert.same({ 2, 3, 4, 1 }, {
      bytes:searchsorted(2),
      bytes:searchsorted(2.5),
      bytes:searchsorted(300),
      bytes:searchsorted(-1),
    })
    assert.equal(2, ka.array({ 0.05, 0.1, 0.2 }):searchsorted(0.1))
    assert.equal(2, ka.array({ 2 ^ 53, 2 ^ 60 }, "i64"):searchsorted(9007199254740993LL))
    assert.array_equal({ 1, 3 }, bytes:searchsorted(ka.array { -0.5, 2.5 }))
  end)

  it("searches by a custom order", function()
    local entry = ka.struct("search_entry", { { "key", "i32" }, { "value", "f32" } })
    local sorted = ka.array({ { key = 9, value = 1 }, { key = 4, value = 2 } }, entry)
    assert.equal(2, sorted:searchsorted({ key = 5, value = 0 }, { less = "a.key > b.key" }))
  end)

  it("takes dtype and out", function()
    local sorted, out = ka.array { 1, 3 }, ka.empty(2, "i32")
    assert.equal("i32", sorted:searchsorted(sorted, { dtype = "i32" }).dtype)
    assert.equal(out, sorted:searchsorted(sorted, { out = out }))
    assert.array_equal({ 1, 2 }, out)
  end)

  it("refuses bad arguments", function()
    local row = ka.zeros(255)
    for pattern, arguments in pairs {
      ["sorted must have one axis, not shape {2, 2}"] = { ka.zeros { 2, 2 }, 1 },
      ["needles must be an array or one f32 value"] = { row, { 1, 2 } },
      ['side must be "left" or "right"'] = { row, 1, { side = "up" } },
      ["index 256 does not fit u8"] = { row, row, { dtype = "u8" } },
    } do
      assert.error_matches(function()
        ka.searchsorted(unpack(arguments))
      end, "searchsorted: " .. pattern)
    end
  end)
end)
