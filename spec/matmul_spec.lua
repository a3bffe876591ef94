local ka = require "kalua"
local sorting = require "spec.support.sorting"
local support = require "spec.support"

-- Small whole numbers, whose sums are exact in any order.
local function matrix(random, shape, dtype)
  local count = 1
  for _, length in ipairs(shape) do
    count = count * length
  end
  return ka.array(random.integers(count, -4, 4), dtype or "f32"):reshape(shape)
end

local function product_of(a, b)
  local c = {}
  for i, row in ipairs(a) do
    c[i] = {}
    for j = 1, #b[1] do
      local sum = 0
      for k = 1, #b do
        sum = sum + row[k] * b[k][j]
      end
      c[i][j] = sum
    end
  end
  return c
end

local function check(a, b)
  local note = ("%d x %d x %d"):format(#a, #b, b.shape[2])
  assert.array_equal(product_of(a:table(), b:table()), ka.matmul(a, b), note)
end

local function check_size(random, m, k, n, dtype)
  check(matrix(random, { m, k }, dtype), matrix(random, { k, n }, dtype))
end

describe("matmul", function()
  it("multiplies matrices", function()
    local a, b = ka.array { { 1, 2, 3 }, { 4, 5, 6 } }, ka.array { { 1, 0 }, { 0, 1 }, { 2, 2 } }
    assert.array_equal({ { 7, 8 }, { 16, 17 } }, a:matmul(b))
  end)

  it("is right around every block and tile", function()
    local random = support.random(1)
    for _, m in ipairs { 1, 2, 7, 8, 9, 63, 64, 65, 127, 128, 129, 511, 513 } do
      check_size(random, m, 19, 70)
    end
    for _, n in ipairs { 1, 2, 15, 16, 17, 32, 33, 47, 48, 49, 65, 128, 129, 383, 385, 769 } do
      check_size(random, 70, 19, n)
    end
    for _, k in ipairs { 1, 7, 8, 9, 255, 256, 257, 513, 1000 } do
      check_size(random, 66, k, 67)
    end
    check_size(random, 301, 290, 403)
  end)

  it("is right for other numbers of cores and widths of vector", function()
    sorting.on_other_cpus(function()
      check_size(support.random(9), 203, 270, 101)
    end)
  end)

  it("shares out a long sum", function()
    check_size(support.random(2), 5, 50021, 6)
  end)

  it("multiplies many rows, or many matrices, by small ones", function()
    local random = support.random(8)
    check_size(random, 1024, 3, 2)
    check(matrix(random, { 3, 1500 }):transpose(), matrix(random, { 2, 3 }):transpose())
    local a, b = matrix(random, { 300, 4, 3 }), matrix(random, { 300, 3, 2 })
    local stack = a:matmul(b)
    for i = 1, 300, 23 do
      assert.array_equal(product_of(a[i]:table(), b[i]:table()), stack[i])
    end
    local sums = a:matmul(ka.ones(3))
    assert.array_equal(a:sum { axis = 3 }, sums)
  end)

  it("is free of races #grind", function()
    check_size(support.random(3), 65, 17, 66)
  end)

  it("takes transposed, stepped and reversed views", function()
    local random = support.random(4)
    local a, b = matrix(random, { 140, 140 }), matrix(random, { 140, 140 })
    check(a:transpose(), b)
    check(a, b:transpose())
    check(a:slice({ -1, 1, -1 }, { 1, -1, 2 }), b:slice({ 2, 71 }, { -1, 1, -3 }))
    check(a:transpose(), b:slice({}, { 3, 3 }))
    check(a, a)
  end)

  it("reads a 1-D operand as a row on the left and a column on the right", function()
    local a, x = ka.array { { 1, 2 }, { 3, 4 } }, ka.array { 1, 10 }
    assert.array_equal({ 21, 43 }, ka.matmul(a, x))
    assert.array_equal({ 31, 42 }, ka.matmul(x, a))
    assert.equal(101, ka.matmul(x, x))
  end)

  it("broadcasts stacks of matrices", function()
    local random = support.random(5)
    for _, edge in ipairs { 3, 20 } do
      local a, b = matrix(random, { 2, 1, edge, 5 }), matrix(random, { 3, 5, edge })
      local both, left, right = a:matmul(b), a:matmul(b[2]), a[2]:matmul(b)
      assert.same({ 2, 3, edge, edge }, both.shape)
      for i = 1, 2 do
        for j = 1, 3 do
          assert.array_equal(product_of(a[i][1]:table(), b[j]:table()), both[i][j])
        end
        assert.array_equal(both[i][2], left[i][1])
      end
      assert.array_equal(both[2], right)
    end
  end)

  for _, dtype in ipairs { "f16", "f64", "i32", "i64" } do
    it("works in " .. dtype, function()
      local random = support.random(6)
      check_size(random, 70, 30, 67, dtype)
      check_size(random, 9, 30, 1, dtype)
    end)
  end

  it("sums f16 as float", function()
    local a, b = ka.ones({ 5, 3000 }, "f16"), ka.ones({ 3000, 67 }, "f16")
    assert.array_equal(ka.full({ 5, 67 }, 3000), a:matmul(b))
  end)

  it("wraps integers and joins booleans, as NumPy does", function()
    for _, edge in ipairs { 2, 50 } do
      local bytes = ka.full({ edge, 3 }, 100, "i8")
      assert.array_equal(ka.full({ edge, edge }, 48), bytes:matmul(bytes:transpose()))
      local links = ka.full({ edge, 256 }, true, "bool")
      links[1] = false
      local joined = links:matmul(links:transpose())
      assert.same({ false, false, true }, { joined[1][1], joined[1][2], joined[2][2] })
    end
  end)

  it("promotes mixed types, or works in dtype", function()
    local bytes, halves = ka.full({ 9, 3 }, 100, "i8"), ka.full({ 3, 9 }, 0.5)
    assert.equal("f32", bytes:matmul(halves).dtype)
    assert.array_equal(ka.full({ 9, 9 }, 150), bytes:matmul(halves))
    assert.array_equal(ka.full({ 9, 9 }, 30000), bytes:matmul(bytes:transpose(), { dtype = "i32" }))
  end)

  it("keeps NaN and infinity to their own rows and columns", function()
    local a, b = ka.ones { 70, 3 }, ka.ones { 3, 70 }
    a:set(0 / 0, 70, 3)
    b:set(1 / 0, 3, 70)
    local corner = a:matmul(b):slice({ 69, 70 }, { 69, 70 })
    assert.array_equal({ { 3, 1 / 0 }, { 0 / 0, 0 / 0 } }, corner)
  end)

  it("gives zeros for an empty sum, and nothing for no rows", function()
    assert.array_equal({ { 0, 0 } }, ka.matmul(ka.zeros { 1, 0 }, ka.zeros { 0, 2 }))
    assert.same({ 0, 2 }, ka.matmul(ka.zeros { 0, 3 }, ka.zeros { 3, 2 }).shape)
  end)

  it("writes to out, which may be an operand", function()
    local a = matrix(support.random(7), { 70, 70 })
    local expected = product_of(a:table(), a:table())
    assert.equal(a, a:matmul(a, { out = a }))
    assert.array_equal(expected, a)
  end)

  it("refuses what cannot be multiplied", function()
    local a = ka.zeros { 2, 3 }
    for pattern, arguments in pairs {
      ["shapes {2, 3} and {2, 3}: the first has 3 columns, but the second has 2 rows"] = { a, a },
      ["the axes before the last two"] = { ka.zeros { 2, 1, 1 }, ka.zeros { 3, 1, 1 } },
      ["use %* to multiply by a number"] = { a, ka.zeros {} },
      ["b must be an array"] = { a, 2 },
      ["cannot store f32 in i32"] = { a, a:transpose(), { dtype = "i32" } },
    } do
      assert.error_matches(function()
        ka.matmul(unpack(arguments))
      end, "matmul: .*" .. pattern)
    end
  end)
end)
