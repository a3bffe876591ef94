local ka = require "kalua"
local refused = require "spec.support.refusal_by_pattern"
local support = require "spec.support"
local views = require "spec.support.views"

describe("copy and contiguous", function()
  it("transpose elements of each size, at sizes around the tiles", function()
    local random = support.random(1)
    for _, dtype in ipairs { "u8", "f16", "f32", "i64" } do
      for _, shape in ipairs { { 15, 17 }, { 16, 16 }, { 65, 129 }, { 2, 700 }, { 700, 3 } } do
        local turned =
          ka.array(random.integers(shape[1] * shape[2], 0, 255), dtype):reshape(shape):transpose()
        assert.array_equal(turned:table(), turned:copy())
      end
    end
  end)

  it("copy views of any layout", function()
    local random = support.random(2)
    for round = 1, 40 do
      local shape = random.integers(round % 4 + 1, 1, round % 4 < 2 and 150 or 12)
      local view = views.random(random, shape, random.choice { "i8", "i32", "f64" })
      assert.array_equal(view:table(), view:contiguous())
      assert.is_true(view:contiguous().is_contiguous)
    end
  end)

  it("copy long rows that lie apart, repeat or run backwards, again and again", function()
    for _, shape in ipairs { { 2, 257 }, { 5, 1031 }, { 301, 1031 } } do
      local rows, columns = unpack(shape)
      local whole = ka.arange(1, rows * (columns + 3), 1, "i32"):reshape { rows, columns + 3 }
      for _, source in ipairs {
        whole:slice({}, { 2, -3 }),
        whole:slice({ -1, 1, -1 }, { 4, -1 }),
        whole:slice(2, { 1, columns }),
      } do
        local expected = ka.zeros(shape, "i32") + source
        for first = 1, 3 do
          local frame = ka.zeros({ rows, columns + 2 }, "i32")
          assert.array_equal(
            expected,
            frame:slice({}, { first, first + columns - 1 }):assign(source)
          )
          assert.equal(expected:sum(), frame:sum())
        end
      end
      local moved = whole:slice({}, { 1, -2 }) + 0
      assert.array_equal(moved, whole:slice({}, { 2, -1 }):assign(whole:slice({}, { 1, -2 })))
    end
  end)

  it("copy structs #grind", function()
    local triple = ka.struct("triple", { { "a", "u8" }, { "b", "u8" }, { "c", "u8" } })
    local turned = ka.from_bytes("abcdefghijklmnopqr", triple, { 2, 3 }):transpose()
    assert.equal("abcjkldefmnoghipqr", turned:copy():bytes())
  end)

  it("differ in that only copy always makes a new array", function()
    local a = ka.array { 1, 2 }
    assert.equal(a, a:contiguous())
    a:copy():fill(0)
    assert.array_equal({ 1, 2 }, a)
  end)
end)

describe("astype", function()
  it("cuts toward zero, wraps around and tests against zero", function()
    local x = ka.array { -1.9, 0, 0.5, 300 }
    assert.array_equal({ 255, 0, 0, 44 }, x:astype "u8")
    assert.array_equal({ true, false, true, true }, x:astype "bool")
  end)

  it("rounds 64-bit integers to f64 once", function()
    if not ka.device().fp64 then return pending "the device has no f64" end
    jit.off(true) -- compiled, tonumber rounds a large u64 twice
    for dtype, one in pairs { i64 = 1LL, u64 = 1ULL } do
      local values, expected = {}, {}
      for bits = 0, 63 do
        local power = bit.lshift(one, bits)
        local tie = power + bit.rshift(power, 53)
        for _, value in ipairs { power - 1, tie, tie + 1, tie + 2 * (tie - power), 0 - tie } do
          table.insert(values, value)
          table.insert(expected, tonumber(value))
        end
      end
      assert.same(expected, ka.array(values, dtype):astype("f64"):table())
    end
  end)

  it("makes the same integers of NaN and huge floats on every device", function()
    local values = { 0 / 0, 1 / 0, -1 / 0, 2 ^ 31, -2 ^ 31, -1 }
    local most = 0x7fffffffffffffffLL
    for dtype, expected in pairs {
      i32 = { 0, 2 ^ 31 - 1, -2 ^ 31, 2 ^ 31 - 1, -2 ^ 31, -1 },
      u8 = { 0, 255, 0, 255, 0, 255 },
      i64 = { 0, most, -most - 1, 2 ^ 31, -2 ^ 31, -1 },
      u64 = { 0, -1ULL, 2 ^ 63, 2 ^ 31, 0ULL - 2 ^ 31, -1ULL },
    } do
      local floats = ka.array(values, dtype == "i32" and "f64" or "f32")
      assert.array_equal(ka.array(expected, dtype), floats:astype(dtype))
    end
  end)

  it("rounds f64 to f16 once", function()
    assert.array_equal({ 1 + 2 ^ -10 }, ka.array({ 1 + 2 ^ -11 + 2 ^ -40 }, "f64"):astype "f16")
  end)

  it("refuses what is not a type", function()
    local x = ka.ones(1)
    refused("astype", x.astype, x, "float")
    refused("astype", x.astype, x, nil)
    refused("cannot convert f32 to box", x.astype, x, ka.struct("box", { { "x", "f32" } }))
  end)
end)

describe("assign and fill", function()
  it("shift an array onto itself", function()
    local small = ka.array { 1, 2, 3, 4, 5 }
    small:slice({ 2, 5 }):assign(small:slice { 1, 4 })
    assert.array_equal({ 1, 1, 2, 3, 4 }, small)
    local large = ka.arange(1, 1e6)
    large:slice({ 2, -1 }):assign(large:slice { 1, -2 })
    assert.equal(ka.arange(1, 1e6 - 1):bytes(), large:slice({ 2, -1 }):bytes())
  end)

  it("transpose and reverse an array in place", function()
    local m = ka.array { { 1, 2 }, { 3, 4 } }
    assert.array_equal({ { 1, 3 }, { 2, 4 } }, m:assign(m:transpose()))
    assert.array_equal({ { 2, 4 }, { 1, 3 } }, m:assign(m:slice { 2, 1, -1 }))
  end)

  it("touch only the elements of a view", function()
    local m = ka.zeros { 2, 3 }
    m:slice({}, 2):fill(7)
    m:slice({}, { 1, 3, 2 }):assign { 1, 2 }
    assert.array_equal({ { 1, 7, 2 }, { 1, 7, 2 } }, m)
  end)

  it("take a value, or an array of another type", function()
    assert.array_equal({ 4, 4 }, ka.zeros(2):assign(4))
    assert.array_equal({ 1, 2 }, ka.zeros(2):assign(ka.array({ { 1, 2 } }, "i32")))
  end)

  it("refuse to change a value or a shape silently", function()
    local whole = ka.zeros(4, "i32")
    local odd = whole:slice { 1, 3, 2 }
    refused("assign: cannot store f32 in i32", whole.assign, whole, ka.ones(4))
    refused("{3} does not broadcast to .* {4}", whole.assign, whole, ka.ones(3, "i32"))
    refused("1.5", odd.assign, odd, { 1, 1.5 })
    refused("fill: .*1.5", odd.fill, odd, 1.5)
    assert.array_equal({ 0, 0, 0, 0 }, whole)
  end)
end)
