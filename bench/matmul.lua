-- The matrix product, with the allocation of the result. Rows are named by m, k and n.

local ka = require "kalua"
local suite = require "kalua.suite"

local function check_corners(a, b, c)
  local m, k, n = #a, #b, b.shape[2]
  for _, place in ipairs { { 1, 1 }, { m, 1 }, { 1, n }, { m, n } } do
    local row, column, sum = a[place[1]]:table(), b:slice({}, place[2]):table(), 0
    for i = 1, k do
      sum = sum + row[i] * column[i]
    end
    suite.expect(sum, c:get(unpack(place)), 1e-4)
  end
end

local function add(form, dtype, m, k, n, targets)
  suite.add {
    name = ("matmul/%s/%s/%dx%dx%d"):format(form, dtype, m, k, n),
    flops = 2 * m * k * n,
    targets = targets,
    prepare = function()
      local a = form == "at_b" and ka.rand({ k, m }, dtype):transpose() or ka.rand({ m, k }, dtype)
      local b = form == "a_bt" and ka.rand({ n, k }, dtype):transpose() or ka.rand({ k, n }, dtype)
      return function()
        return a:matmul(b)
      end, function(c)
        check_corners(a, b, c)
      end
    end,
  }
end

for _, size in ipairs { { 1000, 1000, 1000 }, { 1024, 1024, 1024 }, { 1531, 1201, 1777 } } do
  add("a_b", "f32", size[1], size[2], size[3], { NumPy = 0.6, CLBlast = 10 })
end
add("a_b", "f32", 2048, 2048, 2048, { NumPy = 0.6, CLBlast = 10 })
add("a_b", "f64", 1000, 1000, 1000, { NumPy = 0.6 })
add("at_b", "f32", 1024, 1024, 1024, { NumPy = 0.6 })
add("a_bt", "f32", 1024, 1024, 1024, { NumPy = 0.6 })

add("a_b", "f32", 100, 100, 100)
add("a_b", "f32", 2000, 2000, 1)
add("a_b", "f32", 1, 2000, 2000)
add("a_b", "f32", 100000, 3, 3)
add("a_b", "f32", 20000, 64, 64)
add("at_b", "f32", 16, 200000, 16)
