local ka = require "kalua"
local refused = require "spec.support.refusal_by_pattern"
local sorting = require "spec.support.sorting"
local support = require "spec.support"

local NAN = 0 / 0

local function describe_case(a, options)
  local text = "%s {%s} axis %d%s"
  local direction = options.descending and " descending" or ""
  return text:format(a.dtype, table.concat(a.shape, ", "), options.axis or a.ndim, direction)
end

local function expected_for(a, options, before)
  return sorting.expected(a, options.axis or a.ndim, before or sorting.natural(options.descending))
end

-- Bit for bit, which shows the order of equal zeros and NaNs too.
local function check_sort(a, options, before)
  local expected, actual = expected_for(a, options, before), ka.sort(a, options)
  assert.equal(a.dtype, actual.dtype)
  if expected:bytes() == actual:bytes() then return assert.same(a.shape, actual.shape) end
  assert.array_equal(expected, actual, describe_case(a, options))
  error("equal keys changed places: " .. describe_case(a, options))
end

local function check_argsort(a, options, before)
  local _, expected = expected_for(a, options, before)
  assert.array_equal(expected, ka.argsort(a, options), describe_case(a, options))
end

-- Around the blocks and tiles of both shapes, and the point at which a CPU uses every core.
local SIZES = { 1, 2, 3, 7, 8 }
for _, edge in ipairs { 64, 128, 256, 512, 1792, 3072, 4096, 8192, 16384 } do
  table.move({ edge - 1, edge, edge + 1 }, 1, 3, #SIZES + 1, SIZES)
end
SIZES[#SIZES + 1] = 50021

describe("sort", function()
  it("gives a sorted copy", function()
    local a = ka.array { 3, 1, 2 }
    assert.array_equal({ 1, 2, 3 }, a:sort())
    assert.array_equal({ 3, 2, 1 }, a:sort { descending = true })
    assert.array_equal({ 3, 1, 2 }, a)
  end)

  for seed, dtype in ipairs(sorting.TYPES) do
    it("orders " .. dtype .. " stably, both ways", function()
      local random = support.random(seed)
      for _, size in ipairs { 300, 9001 } do
        local a = sorting.awkward(random, size, dtype)
        check_sort(a, {})
        check_sort(a, { descending = true })
      end
    end)
  end

  for _, dtype in ipairs { "f32", "i64" } do
    it("orders " .. dtype .. " at every size where the work is cut differently", function()
      local random = support.random(20)
      for _, size in ipairs(SIZES) do
        check_sort(sorting.awkward(random, size, dtype), { descending = size % 2 == 0 })
      end
    end)
  end

  it("puts NaNs of either sign last at every size", function()
    local head = ka.from_bytes("\0\0\0\64\0\0\192\127\0\0\128\63\0\0\192\255", "f32") -- 2 NaN 1 -NaN
    for _, padding in ipairs(SIZES) do
      local a = ka.full(4 + padding, 1.5)
      a:slice({ 1, 4 }):assign(head)
      local sorted = a:sort()
      assert.equal(1, sorted[1])
      assert.array_equal({ 1.5, 2, NAN, NAN }, sorted:slice { -4, -1 })
    end
  end)

  it("keeps the order of a few zeros and NaNs that lie far apart", function()
    local random = support.random(32)
    for _, dtype in ipairs { "f16", "f32", "f64" } do
      local size = dtype:sub(2) / 8
      local zero, nan = ka.zeros(1, dtype):bytes(), ka.full(1, NAN, dtype):bytes()
      local least_payload = "\1" .. ka.full(1, -1 / 0, dtype):bytes():sub(2)
      local ties = { zero, zero:sub(2) .. "\128", nan, ("\255"):rep(size), least_payload }
      for _, count in ipairs { 300, 1100, 30011 } do
        local a = ka.array(random.floats(count, -9, 9), dtype)
        for _ = 1, 12 do
          local at = random.integer(1, count)
          a:slice({ at, at }):assign(ka.from_bytes(random.choice(ties), dtype))
        end
        check_sort(a, {})
        check_sort(a, { descending = true })
      end
    end
  end)

  it("orders sorted, reversed, constant, few-valued and sawtooth inputs", function()
    local patterns = { "i", "-i", "7 + 0 * i", "i * 7919 % 3", "i % 1000", "abs(i - 9000)" }
    patterns[#patterns + 1] = "i == 20011 and 0 or i" -- in order but for the last
    for _, pattern in ipairs(patterns) do
      local at, values = loadstring("local abs, i = math.abs, ... return " .. pattern), {}
      for i = 1, 20011 do
        values[i] = at(i)
      end
      check_sort(ka.array(values, "f32"), {})
      check_argsort(ka.array(values, "f32"), {})
      check_sort(ka.array(values, "f32"):slice { 1, 5000 }, {})
    end
  end)

  it("orders keys of few distinct values, and of just too many to count", function()
    local random = support.random(30)
    for _, dtype in ipairs { "i8", "f16", "f32", "f64", "u64" } do
      for _, case in ipairs { { 2, 2049 }, { 150, 4099 }, { 400, 40009 }, { 520, 20011 } } do
        local pool = sorting.awkward(random, case[1], dtype)
        local a = pool:take(ka.array(random.integers(case[2], 1, #pool), "i32"))
        check_sort(a, { descending = #pool == 150 })
        check_argsort(a, { descending = #pool == 400 })
      end
    end
  end)

  it("orders keys whose values are few until near their end", function()
    local a = ka.arange(1, 30011, 1, "u32") % 5
    a:slice({ -300, -1 }):assign(ka.arange(300, 1, -1, "u32"))
    check_sort(a, {})
    check_argsort(a, {})
    local expected = expected_for(a, {})
    assert.array_equal(expected, a:sort { out = a })
  end)

  it("orders many rows of a few keys", function()
    local random = support.random(31)
    for length, dtype in pairs { [2] = "f64", [3] = "u8", [5] = "f16", [8] = "f32" } do
      local a = sorting.awkward(random, { 1031, length }, dtype)
      for _, check in ipairs { check_sort, check_argsort } do
        check(a, { descending = length % 2 == 0 })
        check(a:transpose():copy(), { axis = 1, descending = length % 2 == 0 })
      end
    end
  end)

  it("orders rows of every length and number", function()
    local random = support.random(21)
    local shapes = { { 70, 1 }, { 999, 3 }, { 300, 16 }, { 65, 17 }, { 64, 257 }, { 3, 9000 } }
    for _, shape in ipairs(shapes) do
      check_sort(sorting.awkward(random, shape, "f32"), {})
    end
    for _ = 1, 12 do
      local shape = { random.integer(1, 12), random.integer(1, 5000) }
      check_sort(sorting.awkward(random, shape, "f32"), { descending = true })
    end
  end)

  it("goes along any axis of any view", function()
    local random = support.random(22)
    local cube = sorting.awkward(random, { 5, 6, 7 }, "f32")
    local long = sorting.awkward(random, { 20000, 2 }, "f32")
    for _, view in ipairs { cube, cube:transpose(), cube:slice({}, { -1, 1, -2 }, { 2, 6 }) } do
      for axis = 1, 3 do
        check_sort(view, { axis = axis })
        check_argsort(view, { axis = axis })
      end
    end
    for _, view in ipairs { long, long:slice({}, 2), long:slice { 2, -1 } } do
      check_sort(view, { axis = 1 })
      check_argsort(view, { axis = 1 })
    end
    check_sort(sorting.awkward(random, { 4000, 2 }, "u8"), { axis = 1 })
    check_sort(sorting.awkward(random, { 4000, 2 }, "u8"):slice({}, 1), {})
    assert.array_equal(cube:sort { axis = 2 }, cube:sort { axis = -2 })
  end)

  it("is right for other numbers of cores and widths of vector", function()
    local a = sorting.awkward(support.random(28), { 2, 45007 }, "f32")
    sorting.on_other_cpus(function()
      check_sort(a, {})
      check_argsort(a[1], {})
    end)
  end)

  it("leaves empty arrays empty", function()
    for _, shape in ipairs { { 0 }, { 3, 0 }, { 0, 3 } } do
      assert.same(shape, ka.zeros(shape):sort().shape)
      assert.same(shape, ka.zeros(shape):argsort().shape)
    end
  end)

  it("writes to out, which may be the input or overlap it", function()
    local a = ka.array { 4, 3, 2, 1, 0 }
    local out = a:slice { 2, 5 }
    assert.equal(out, a:slice({ 1, 4 }):sort { out = out })
    assert.array_equal({ 4, 1, 2, 3, 4 }, a)
    assert.array_equal({ 1, 2, 3, 4, 4 }, a:sort { out = a })
    assert.array_equal({ 1, 2, 3, 4, 4 }, a:sort { out = ka.empty(5, "f64") })
  end)

  it("sorts in place along any axis, with or without ties that show", function()
    local random = support.random(29)
    for _, shape in ipairs { { 30011, 1 }, { 3, 4001 }, { 2500, 3 } } do
      for axis = 1, 2 do
        for _, a in ipairs {
          sorting.awkward(random, shape, "f32"),
          sorting.awkward(random, shape, "u8"),
          ka.randn(shape),
        } do
          local expected = sorting.expected(a, axis, sorting.natural())
          assert.is_true(rawequal(a, a:sort { axis = axis, out = a }))
          assert.is_true(expected:bytes() == a:bytes())
        end
      end
    end
  end)

  it("needs one extra copy at most in place, for rows of middling length too", function()
    local result = support.script [[
      local ka = require "kalua"
      local a = ka.randn { 1800, 1800 }
      a:set(0 / 0, 1, 1)
      a:sort { out = a }
      a:sort { out = a, axis = 1 }
      a = a:reshape(a.size)
      a:sort { out = a }
      print(ka.memory().peak / ka.memory().live)]]
    assert.near(2, tonumber(result.stdout), 0.05, result.stderr)
  end)

  it("needs one extra copy at most, and gives it back #once", function()
    local result = support.script [[
      local ka = require "kalua"
      local a = ka.zeros({ 500000, 2 })
      a:set(0 / 0, 5, 1)
      for _, view in ipairs { a:reshape(-1), a, a:transpose() } do
        for axis = 1, view.ndim do
          view:sort({ axis = axis }):free()
          ka.sync()
        end
      end
      print(ka.memory().live / 4e6, ka.memory().peak / 4e6)]]
    local live, peak = result.stdout:match "(%S+)%s+(%S+)"
    assert.near(1, tonumber(live), 0.1, result.stderr)
    assert.near(3, tonumber(peak), 0.3)
  end)

  it("orders more than 2^31 elements #slow", function()
    local size = 2 ^ 31 + 3
    if ka.device().max_allocation < size then return pending "the device cannot hold the array" end
    local a = ka.full(size, 5, "u8")
    a[1], a[size] = 9, 1
    local sorted = a:sort()
    assert.same({ 1, 5, 5, 9 }, { sorted[1], sorted[2], sorted[size - 1], sorted[size] })
    assert.equal(size, sorted:searchsorted(9))
  end)

  it("is free of races in tiles, and in passes over many #grind", function()
    local random = support.random(23)
    check_sort(sorting.awkward(random, { 9, 40 }, "f32"), {})
    check_argsort(sorting.awkward(random, 4500, "i8"), {})
    check_sort(sorting.awkward(random, { 2, 1900 }, "u8"), {})
    check_sort(sorting.awkward(random, 1900, "i16"), { less = "a < b" })
  end)
end)

describe("argsort", function()
  for seed, dtype in ipairs { "f32", "f64" } do
    it("orders " .. dtype .. " at every size where the work is cut differently", function()
      local random = support.random(seed)
      for _, size in ipairs(SIZES) do
        check_argsort(sorting.awkward(random, size, dtype), { descending = size % 2 == 0 })
      end
    end)
  end

  it("orders other types, and many rows", function()
    local random = support.random(24)
    for _, dtype in ipairs { "i8", "f16", "u64" } do
      check_argsort(sorting.awkward(random, { 3, 5000 }, dtype), {})
    end
    check_argsort(sorting.awkward(random, { 500, 10 }, "f64"), { descending = true })
  end)

  it("tells apart 64-bit keys that differ in one bit", function()
    local values = {}
    for shift = 0, 63 do
      values[shift * 37 % 64 + 1] = bit.bnot(bit.lshift(1ULL, shift))
    end
    check_argsort(ka.array(values, "u64"), {})
  end)

  it("takes base, dtype and out", function()
    local a = ka.array { 30, 10, 20 }
    assert.equal("i64", a:argsort().dtype)
    assert.array_equal({ 1, 2, 0 }, a:argsort { base = 0 })
    local small = a:argsort { dtype = "u8" }
    assert.equal("u8", small.dtype)
    assert.array_equal({ 2, 3, 1 }, small)
    assert.array_equal({ 1, 3, 2 }, a:argsort { out = small, descending = true })
  end)

  it("refuses a type that its indices would not fit", function()
    for _, options in ipairs { { dtype = "u8" }, { out = ka.empty(256, "u8") } } do
      assert.error_matches(function()
        ka.zeros(256):argsort(options)
      end, "argsort: index 256 does not fit u8")
    end
  end)
end)

describe("sort_by_key", function()
  it("moves whole rows of values, stably", function()
    local keys, values =
      ka.array { 2, 1, 2, 1 }, ka.array { { 1, 2 }, { 3, 4 }, { 5, 6 }, { 7, 8 } }
    local sorted_keys, sorted_values = ka.sort_by_key(keys, values)
    assert.array_equal({ 1, 1, 2, 2 }, sorted_keys)
    assert.array_equal({ { 3, 4 }, { 7, 8 }, { 1, 2 }, { 5, 6 } }, sorted_values)
    sorted_keys, sorted_values = keys:sort_by_key(values:slice({}, 2), { descending = true })
    assert.array_equal({ 2, 2, 1, 1 }, sorted_keys)
    assert.array_equal({ 2, 6, 4, 8 }, sorted_values)
  end)

  it("agrees with the reference on a long input", function()
    local keys = sorting.awkward(support.random(25), 20011, "f32")
    local expected_keys, expected_values = expected_for(keys, {})
    local sorted_keys, sorted_values = ka.sort_by_key(keys, ka.arange(1, 20011))
    assert.is_true(expected_keys:bytes() == sorted_keys:bytes())
    assert.array_equal(expected_values, sorted_values)
  end)

  it("takes no keys at all", function()
    local keys, values = ka.sort_by_key(ka.zeros(0), ka.zeros { 0, 3 })
    assert.same({ { 0 }, { 0, 3 } }, { keys.shape, values.shape })
  end)
end)

describe("a custom order", function()
  local point = ka.struct("sorted_point", { { "x", "i16" }, { "id", "i32" }, { "y", "f64" } })

  local function points(random, count)
    local list = {}
    for id = 1, count do
      list[id] = { x = random.integer(-50, 50), id = id, y = random.integer(1, 3) }
    end
    return ka.array(list, point)
  end

  local LESS = "a.x < b.x || (a.x == b.x && a.y > b.y)"
  local function before(a, b)
    return a.x < b.x or a.x == b.x and a.y > b.y
  end

  it("sorts structs stably at every size", function()
    local random = support.random(26)
    for _, size in ipairs { 1, 2, 7, 8, 9, 511, 513, 1023, 1024, 1025, 1793, 5000, 20011 } do
      local a = points(random, size)
      check_sort(a, { less = LESS }, before)
      check_argsort(a, { less = LESS }, before)
    end
  end)

  it("stays stable when descending, along any axis", function()
    local a = points(support.random(27), 3000):reshape { 30, 100 }
    for axis = 1, 2 do
      check_sort(a, { less = LESS, descending = true, axis = axis }, function(x, y)
        return before(y, x)
      end)
    end
  end)

  it("sees f16 keys as numbers, and may call functions", function()
    local a = ka.array({ -3, 0.5, 2, -0.5, -1 }, "f16")
    assert.array_equal({ 0.5, -0.5, -1, 2, -3 }, a:sort { less = "fabs(a) < fabs(b)" })
  end)

  it("never loses an element to an expression that is no order", function()
    for _, size in ipairs { 100, 5000, 20011 } do
      local a = ka.arange(1, size)
      local ok, result = pcall(ka.sort, a, { less = "(a * 31 + b * 17) % 7 < 3" })
      if ok then
        assert.array_equal(a, result:sort())
      else
        assert.matches("sort: less = .* is not an order", result)
      end
    end
  end)

  it("is asked for by a struct", function()
    assert.error_matches(function()
      ka.zeros(2, point):sort()
    end, "sort: the struct sorted_point has no order of its own.*less")
  end)
end)

describe("sorting's errors", function()
  it("name the operation and the bad argument", function()
    local a = ka.zeros { 2, 3 }
    refused("sort: expected an array", ka.sort, { 2, 1 })
    refused("sort: axis must be from 1 to 2", ka.sort, a, { axis = 3 })
    refused("sort: a 0%-dimensional array has no axis", ka.sort, ka.zeros {})
    refused("descending", ka.sort, a, { decending = true })
    refused("descending must be true or false", ka.argsort, a, { descending = 1 })
    refused("sort: out has shape {6}", ka.sort, a, { out = ka.zeros(6) })
    refused("sort_by_key: .* shapes {3} and {2, 3}", ka.sort_by_key, ka.zeros(3), a)
    refused("sort_by_key: needs 1%-D keys", ka.sort_by_key, a, a)
  end)

  it("explain a faulty order", function()
    local a = ka.zeros(3)
    refused("sort: less must be a C expression", ka.sort, a, { less = math.min })
    refused("sort: less must be a C expression", ka.sort, a, { less = NAN })
    refused("unknown name 'c'", ka.sort, a, { less = "a < c" })
    refused('sort by "a.x < b.x"', ka.sort, a, { less = "a.x < b.x" })
  end)
end)
