-- Making arrays, and reading and writing their elements.

local ffi = require "ffi"
local ka = require "kalua"
local refuses = require "spec.support.refusal_by_text"
local support = require "spec.support"

local RANGES = {
  i8 = { -128, 127 },
  i16 = { -32768, 32767 },
  i32 = { -2 ^ 31, 2 ^ 31 - 1 },
  i64 = { -9223372036854775807LL - 1, 9223372036854775807LL },
  u8 = { 0, 255 },
  u16 = { 0, 65535 },
  u32 = { 0, 2 ^ 32 - 1 },
  u64 = { 0, 18446744073709551615ULL },
}

describe("making arrays", function()
  it("takes the shape from nested tables #grind", function()
    local a = ka.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ { 2, 3 }, "f32", 2, 6, 2 }, { a.shape, a.dtype, a.ndim, a.size, #a })
    assert.equal(ka.device(), a.device)
    assert.same({ { 1, 2, 3 }, { 4, 5, 6 } }, a:table())
  end)

  it("gives long rows back as tables, with 64-bit integers and any NaN intact", function()
    local list = {}
    for i = 1, 2100 do
      list[i] = i % 101
    end
    for _, dtype in ipairs { "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32" } do
      assert.same({ list, list }, ka.array({ list, list }, dtype):table())
    end
    list[1500], list[2100] = -9007199254740993LL, 2 ^ 53
    local back = ka.array(list, "i64"):table()
    assert.same({ 85, "cdata", 2 ^ 53 }, { back[1499], type(back[1500]), back[2100] })
    assert.is_true(back[1500] == list[1500])
    for _, value in ipairs(ka.from_bytes(("\255"):rep(800), "f32"):table()) do
      assert.is_true(type(value) == "number" and value ~= value)
    end
  end)

  it("makes bool from booleans", function()
    local a = ka.array { true, false }
    assert.same({ "bool", { true, false } }, { a.dtype, a:table() })
    assert.equal("bool", ka.full(2, true).dtype)
    assert.same({ false, true }, ka.array({ 0, 1 }, "bool"):table())
  end)

  it("copies an array, with or without a new type", function()
    local a = ka.array { 1, 2 }
    local copy, wide = ka.array(a), ka.array(a, "i64")
    a[1] = 9
    assert.same({ { 1, 2 }, { 1, 2 }, "i64" }, { copy:table(), wide:table(), wide.dtype })
  end)

  it("fills every type, at sizes around the fill's steps #grind", function()
    for _, dtype in ipairs { "i8", "u16", "i32", "u64", "f16", "f32", "f64" } do
      for _, n in ipairs { 1, 3, 2049, 8195 } do
        for value, a in pairs {
          [0] = ka.zeros(n, dtype),
          [1] = ka.ones(n, dtype),
          [77] = ka.full(n, 77, dtype),
        } do
          assert.equal(ka.array({ value }, dtype):bytes():rep(n), a:bytes())
        end
      end
    end
  end)

  it("fills and copies sizes that are shared among cores", function()
    local triple = ka.struct("triple", { { "a", "u8" }, { "b", "u8" }, { "c", "u8" } })
    for _, n in ipairs { 174762, 174763, 1000003 } do
      local a = ka.full(n, { a = 1, b = 2, c = 3 }, triple)
      assert.is_true(ka.from_bytes(a:copy():bytes(), "u8"):bytes() == ("\1\2\3"):rep(n))
    end
  end)

  it("clears memory that the pool hands out again", function()
    for _, n in ipairs { 5, 2 ^ 20 } do
      ka.ones(n):free()
      assert.is_true(ka.zeros(n):bytes() == ("\0"):rep(4 * n))
    end
  end)

  it("makes arrays like another, or like a view", function()
    local model = ka.ones({ 2, 3 }, "i16"):transpose()
    local empty, zeros = ka.empty_like(model), ka.zeros_like(model, "u8")
    assert.same({ { 3, 2 }, "i16", true }, { empty.shape, empty.dtype, empty.is_contiguous })
    assert.same({ { { 0, 0 }, { 0, 0 }, { 0, 0 } }, "u8" }, { zeros:table(), zeros.dtype })
  end)

  it("has empty arrays and arrays of no dimensions", function()
    assert.same({ 0 }, ka.array({}).shape)
    assert.same({ 2, 0 }, ka.array({ {}, {} }).shape)
    assert.same({ {}, {}, {} }, ka.zeros({ 3, 0 }):table())
    assert.equal("", ka.ones(0):bytes())
    local one = ka.full({}, 5)
    assert.same({ 0, 1, 5, 5 }, { one.ndim, one.size, one:get(), one:table() })
  end)

  it("refuses lengths that are not whole numbers from 0 up", function()
    for _, shape in ipairs { -1, 1.5, 0 / 0, 1 / 0, 2 ^ 63, "3", true, { 2, -1 }, { { 2 } } } do
      refuses("is not a length", ka.zeros, shape)
    end
    refuses("zeros: nil is not a length", ka.zeros)
    refuses("has the key rows", ka.zeros, { rows = 2 })
    refuses("a shape is one list", ka.zeros, 2, 3)
    refuses("the limit is 16", ka.zeros, ka.ones(17):table())
  end)

  it("refuses sizes past the device's limit without wrapping", function()
    refuses("max_allocation", ka.empty, ka.device().max_allocation + 1, "u8")
    refuses("overflows", ka.empty, { 2 ^ 32, 2 ^ 32 })
    refuses("overflows", ka.empty, { 0, 2 ^ 40, 2 ^ 40 })
    refuses("overflows", ka.empty, 2 ^ 62)
    local rows = ka.empty { 2 ^ 40, 0 }
    refuses("too large for Lua's tables", rows.table, rows)
  end)

  it("refuses tables that would lose data, and says where", function()
    refuses("at [2]: the table is ragged", ka.array, { { 1, 2 }, { 3 } })
    refuses("at [2]: the table is ragged", ka.array, { { 1 }, { 2, 3 } })
    refuses("at [2]: 3 stands where", ka.array, { { 1 }, 3 })
    refuses("at [2]: a table is not a number", ka.array, { 1, { 2 } })
    refuses('at [1][2]: the string "2" is not a number', ka.array, { { 1, "2" } })
    refuses("at [2]: true is not a number", ka.array, { 1, true })
    refuses("has the key 0", ka.array, { [0] = 1, 2 })
    refuses("has the key 5", ka.array, { 1, [5] = 2 })
    refuses("has the key x", ka.array, { x = 1 })
    refuses("expected a list", ka.array, 5)
    local cycle = {}
    cycle[1] = cycle
    refuses("nest too deep", ka.array, cycle)
  end)

  it("raises at the caller's line", function()
    local _, message = pcall(function()
      local _ = ka.ones(2, "float")
    end)
    assert.matches('array_spec.lua:%d+: ones: the string "float" is not a type', message)
  end)
end)

describe("values on their way in", function()
  it("may be anything that an integer type holds, and nothing else", function()
    for dtype, range in pairs(RANGES) do
      assert.same(range, ka.array(range, dtype):table())
      local wide = dtype:match("64")
      refuses("out of range for " .. dtype, ka.array, { wide and 2 ^ 64 or range[2] + 1 }, dtype)
      refuses("out of range for " .. dtype, ka.full, 1, wide and -2 ^ 64 or range[1] - 1, dtype)
      refuses("1.5 is not a whole number", ka.full, 1, 1.5, dtype)
      refuses("nan is not a whole number", ka.full, 1, 0 / 0, dtype)
    end
    refuses("-1 is out of range for u64", ka.full, 1, -1LL, "u64")
    refuses("out of range for i64", ka.full, 1, 2ULL ^ 63, "i64")
    refuses("2 is not true, false, 0 or 1", ka.full, 1, 2, "bool")
  end)

  it("come back as cdata only beyond 2^53", function()
    local a = ka.array({ 2 ^ 53, 9007199254740993LL, -2 ^ 53, -9007199254740993LL }, "i64")
    assert.same({ "number", "number" }, { type(a[1]), type(a[3]) })
    assert.equal("9007199254740993LL", tostring(a[2]))
    assert.equal("-9007199254740993LL", tostring(a:table()[4]))
    assert.equal("9007199254740993ULL", tostring(ka.full(1, 9007199254740993LL, "u64")[1]))
  end)

  it("are not changed by the default type, beyond rounding a fraction", function()
    for _, value in ipairs { 16777217, -16777217, 9007199254740993LL, 1e300, 1e-300 } do
      refuses("would change in f32", ka.array, { 1, value })
      refuses("would change in f32", ka.full, 1, value)
    end
    assert.array_near({ 0.1, 1e30, 2 ^ 40, 3 }, ka.array { 0.1, 1e30, 2 ^ 40, 3LL })
    assert.array_equal({ 1 / 0, 0 / 0 }, ka.array { 1 / 0, 0 / 0 })
    assert.equal(16777216, ka.array({ 16777217 }, "f32")[1])
  end)

  it("round to the nearest f16, and ties to the even one", function()
    local bits = ffi.new("uint16_t[?]", 0x7c00)
    for i = 0, 0x7bff do
      bits[i] = i
    end
    local finite = ffi.string(bits, ffi.sizeof(bits))
    local values = ka.from_bytes(finite, "f16"):table()
    assert.same({ 0, 2 ^ -24, 1, 65504 }, { values[1], values[2], values[0x3c01], values[0x7c00] })
    assert.is_true(ka.array(values, "f16"):bytes() == finite)
    local ties, even, past_ties, upper = {}, {}, {}, {}
    for i = 1, #values - 1 do
      ties[i], even[i] = (values[i] + values[i + 1]) / 2, values[i + 1 - i % 2]
      past_ties[i], upper[i] = -ties[i] * (1 + 2 ^ -50), -values[i + 1]
    end
    assert.array_equal(even, ka.array(ties, "f16"))
    assert.array_equal(upper, ka.array(past_ties, "f16"))
    assert.array_equal({ 65504, 1 / 0, 0 / 0 }, ka.array({ 65519, 65520, 0 / 0 }, "f16"))
  end)

  it("may be typed numbers", function()
    assert.equal("ka.u64(18446744073709551615)", tostring(ka.u64(RANGES.u64[2])))
    assert.equal("ka.f32(0.1)", tostring(ka.f32(0.1)))
    assert.equal(ka.array({ 0.1 })[1], ka.array({ ka.f32(0.1) }, "f64")[1])
    assert.equal("i8", ka.full(1, ka.i8(-3)).dtype)
    refuses("ka.u8: 256 is out of range", ka.u8, 256)
  end)
end)

describe("elements", function()
  it("count from 1, and from the end when negative #grind", function()
    local a = ka.array { { 1, 2, 3 }, { 4, 5, 6 } }
    a:set(50, 2, 2)
    a[1][-1] = 30
    assert.same({ 1, 30, 50, 6 }, { a[1][1], a:get(1, 3), a[-1][2], a:get(-1, -1LL) })
  end)

  it("take a value, a list or an array for a row", function()
    local a = ka.zeros({ 3, 2 }, "i32")
    a[1], a[2], a[3] = 7, { 1, 2 }, ka.array({ 3, 4 }, "i32")
    assert.same({ { 7, 7 }, { 1, 2 }, { 3, 4 } }, a:table())
  end)

  it("refuse bad indices and values, and stay as they were", function()
    local a = ka.ones({ 2, 3 }, "u8")
    refuses("index 3 is out of range for axis 1, of length 2", a.get, a, 3, 1)
    refuses("index -4 is out of range for axis 2, of length 3", a.set, a, 0, 1, -4)
    refuses("indices count from 1", a.get, a, 0, 1)
    refuses("an index is a whole number, not 1.5", a.get, a, 1.5, 1)
    refuses("takes 2 indices, not 1", a.get, a, 1)
    refuses("300 is out of range for u8", a.set, a, 300, 1, 1)
    refuses("get: expected an array, got 1", a.get, 1, 1)
    refuses("cannot set 'shape'", function()
      a.shape = { 6 }
    end)
    assert.same({ { 1, 1, 1 }, { 1, 1, 1 } }, a:table())
  end)

  it("can lie past 2^31 #slow", function()
    local n = 2 ^ 31 + 5
    if ka.device().max_allocation < n then return pending "the device allows no such array" end
    local a = ka.zeros(n, "u8")
    a[n - 1] = 9
    assert.same({ 0, 9, 0 }, a:slice({ -3, -1 }):table())
    assert.same({ 0, 9 }, a:slice({ 1, -1, n - 2 }):table())
    refuses("do not fit a Lua string", a.bytes, a)
  end)
end)

describe("bytes", function()
  it("go in and out unchanged, at sizes around pinned staging", function()
    local random = support.random(1)
    for _, n in ipairs { 0, 1, 65535, 65536, 300001 } do
      local bytes = ka.array(random.integers(n, 0, 255), "u8"):bytes()
      assert.equal(n, #bytes)
      assert.is_true(ka.from_bytes(bytes, "i8"):bytes() == bytes)
    end
    assert.same({ { 1 }, { 258 } }, ka.from_bytes("\1\0\2\1", "u16", { 2, 1 }):table())
  end)

  it("make any byte but zero a true of 1", function()
    for _, turns in ipairs { 0, 1, 16, 23 } do
      local bools = ka.from_bytes(("\0\1\200"):rep(turns), "bool")
      assert.equal(("\0\1\1"):rep(turns), bools:bytes())
    end
    local flagged = ka.struct("flagged", { { "value", "u8" }, { "on", "bool" } })
    assert.equal("\7\1\9\0", ka.from_bytes("\7\200\9\0", flagged):bytes())
  end)

  it("must match the shape", function()
    refuses("5 bytes are not a whole number of f32", ka.from_bytes, "12345", "f32")
    refuses("takes 8 bytes, but the string has 4", ka.from_bytes, "1234", "f32", 2)
    refuses("expected a string", ka.from_bytes, 1234, "f32")
    refuses("nil is not a type", ka.from_bytes, "1234")
  end)
end)

describe("a:host", function()
  it("lends a typed pointer, keeps writes and passes results on", function()
    local a = ka.array({ { 1, 2 }, { 3, 4 } }, "i16")
    local second, count = a:transpose():host(function(pointer, n)
      assert.is_true(ffi.istype("int16_t *", pointer))
      pointer[2] = -2
      return pointer[1], n
    end)
    assert.same({ 3, 4, { { 1, -2 }, { 3, 4 } } }, { second, count, a:table() })
  end)

  it("passes an error on, and keeps what was written before it", function()
    local a, thrown = ka.zeros(2), {}
    local _, caught = pcall(a.host, a, function(pointer)
      pointer[0] = 1
      error(thrown)
    end)
    assert.equal(thrown, caught)
    assert.same({ 1, 0 }, a:table())
    refuses("expected a function", a.host, a)
  end)

  it("keeps the memory while the array is freed and collected", function()
    local a, n = ka.ones(2 ^ 20), 2 ^ 20
    a:host(function(pointer)
      a:free()
      collectgarbage()
      local other = ka.zeros(n)
      pointer[0] = 5
      assert.same({ 1, 0 }, { pointer[n - 1], other[1] })
    end)
  end)

  it("may yield, and may be abandoned", function()
    local a = ka.zeros(1)
    local resume = coroutine.wrap(a.host)
    assert.equal(1, select(2, resume(a, coroutine.yield)))
  end)
end)

describe("structs", function()
  local particle = ka.struct("particle", { { "alive", "bool" }, { "x", "f64" }, { "id", "i16" } })

  local function particles()
    return ka.array(
      { { alive = true, x = 0.5, id = 1 }, { alive = false, x = 2, id = 2 } },
      particle
    )
  end

  it("are laid out as C lays them out, and are one object", function()
    assert.same(
      { 24, 8, 16 },
      { particle.size, particle.fields[2].offset, particle.fields[3].offset }
    )
    assert.equal(particle, particles().dtype)
    assert.equal(ka.struct("same", { { "a", "u8" } }), ka.struct("same", { { "a", "u8" } }))
    assert.not_equal(ka.struct("same", { { "a", "u8" } }), ka.struct("same", { { "a", "i8" } }))
  end)

  it("read and write as tables, through fields and through pointers #grind", function()
    local a = particles()
    a[1] = { alive = false, x = 3, id = 7 }
    a:field("x")[2] = -1
    a:host(function(pointer)
      pointer[1].alive = true
    end)
    assert.same({ { alive = false, x = 3, id = 7 }, { alive = true, x = -1, id = 2 } }, a:table())
    assert.same({ 2, 7 }, a:slice({ -1, 1, -1 }):field("id"):table())
  end)

  it("fill whatever their size, with zeros for padding #grind", function()
    local one = particles():slice({ 1, 1 }):bytes()
    assert.equal("\1" .. ("\0"):rep(7), one:sub(1, 8))
    assert.equal(one:rep(1001), ka.full(1001, particles()[1], particle):bytes())
    assert.equal(("\0"):rep(72), ka.zeros(3, particle):bytes())
  end)

  it("nest", function()
    local vector = ka.struct("vector", { { "x", "f32" }, { "y", "f32" }, { "z", "f32" } })
    local body = ka.struct("body", { { "mass", "f32" }, { "at", vector } })
    local a = ka.full({ 2, 1 }, { mass = 1, at = { x = 2, y = 3, z = 4 } }, body)
    assert.same({ { 3 }, { 3 } }, a:field("at", "y"):table())
    assert.same(a:table(), ka.array(a:table(), body):table())
    refuses('a:field("at", "x")', a.field, a, "at")
  end)

  it("refuse missing, unknown and unfit fields", function()
    local a = particles()
    refuses("field 'id' of particle: nil is not a number", a.set, a, { alive = true, x = 1 }, 1)
    refuses("particle has no field 'y'", a.set, a, { y = 1 }, 1)
    refuses("are given by name", a.set, a, { true, 1, 1 }, 1)
    refuses("it has alive, x, id", a.field, a, "y")
    refuses("f32 has no fields", a.field, ka.zeros(1), "x")
  end)

  it("need names that OpenCL C accepts", function()
    for _, name in ipairs { "", "1x", "a b", "é", "x; int y", "global", "float4", "__x" } do
      refuses(name, ka.struct, name, { { "a", "u8" } })
      refuses(name, ka.struct, "fine", { { name, "u8" } })
    end
    refuses("kalua's own", ka.struct, "f32", { { "a", "u8" } })
    refuses("two fields are named 'a'", ka.struct, "twice", { { "a", "u8" }, { "a", "u8" } })
    refuses("from 1 to 256 fields", ka.struct, "none", {})
    refuses("field 1 must be a name and a type", ka.struct, "flat", { "a", "u8" })
  end)
end)

describe("tostring", function()
  it("aligns the elements and ends with the type and shape", function()
    assert.equal(
      "{{  1, -20},\n {0.1,   4}}\nf32 {2, 2}",
      tostring(ka.array { { 1, -20 }, { 0.1, 4 } })
    )
    assert.equal("{ true, false}\nbool {2}", tostring(ka.array { true, false }))
    assert.equal("{ nan, -inf}\nf16 {2}", tostring(ka.array({ 0 / 0, -1 / 0 }, "f16")))
    assert.equal("{}\ni8 {3, 0}", tostring(ka.zeros({ 3, 0 }, "i8")))
    assert.equal("9007199254740993\ni64 {}", tostring(ka.full({}, 9007199254740993LL, "i64")))
  end)

  it("leaves out the middle of long axes", function()
    local a = ka.zeros(1e6, "i32")
    a[1], a[-1] = 1, 2
    assert.equal("{1, 0, 0, ..., 0, 0, 2}\ni32 {1000000}", tostring(a))
  end)

  it("stays short and narrow for any shape", function()
    for _, shape in ipairs { { 200 }, { 300, 300 }, { 20, 20, 20, 20 }, ka.full(16, 2):table() } do
      local text = tostring(ka.full(shape, 1 / 3))
      assert.is_true(#text < 12000, #text)
      for line in text:gmatch("[^\n]+") do
        assert.is_true(#line <= 84, line)
      end
    end
  end)
end)

describe("any arguments at all", function()
  it("give a result or a Lua error", function()
    local point = ka.struct("point", { { "x", "i64" } })
    local freed, random = ka.ones(2), support.random(4)
    freed:free()
    local arrays = { ka.ones { 2, 3 }, ka.zeros { 0, 2 }, ka.zeros(2, point), ka.ones {}, freed }
    local numbers = { 0, 1, 2, -1, 1.5, 0 / 0, -2 ^ 63, 2 ^ 62, RANGES.i64[1], RANGES.u64[2] }
    local others = { "x", "f16", "\0", true, print, io.stdout, point, ka.device(), { x = 1 } }
    local function any(depth)
      local kind = random.choice { arrays, numbers, numbers, others, depth < 2 and "list" }
      if kind ~= "list" then return kind and random.choice(kind) or nil end
      return { unpack({ any(depth + 1), any(depth + 1), any(depth + 1) }, 1, random.integer(0, 3)) }
    end
    local a, metatable = arrays[1], getmetatable(freed)
    local makers = { ka.array, ka.zeros, ka.full, ka.zeros_like, ka.from_bytes, ka.struct, ka.u8 }
    local methods = { a.get, a.set, a.table, a.bytes, a.to, a.slice, a.reshape, a.transpose }
    local more = { a.field, metatable.__index, metatable.__len }
    for _ = 1, 20000 do
      local functions = random.choice { makers, methods, more }
      local first = functions == makers and any(0) or random.choice(arrays)
      local arguments = { first, any(0), any(0), any(0) }
      local succeeded, result =
        pcall(random.choice(functions), unpack(arguments, 1, random.integer(0, 4)))
      if not succeeded and result:match("^kalua/") then error(result) end
      if succeeded and ka.is_array(result) then tostring(result) end
    end
  end)
end)
