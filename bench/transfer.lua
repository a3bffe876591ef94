-- Making arrays, and getting data in and out of them: bytes, tables, elements and text.

local ka = require "kalua"
local suite = require "kalua.suite"

local TARGETS = { NumPy = 1 / 1.5 }

---@param n integer
---@return number[]
local function counting(n)
  local values = {}
  for i = 1, n do
    values[i] = i % 1000
  end
  return values
end

---@param n integer
---@return kalua.Array
local function counting_array(n)
  return ka.array(counting(n))
end

---@param result kalua.Array|number[]
local function check_counting(result)
  for i = #result, 1, -math.ceil(#result / 100) do
    suite.expect(i % 1000, result[i])
  end
end

---@param operation string
---@param sizes integer[]
---@param prepare fun(n: integer): function, function
---@param streams? boolean whether it is bound by memory or the bus
local function add(operation, sizes, prepare, streams)
  for _, n in ipairs(sizes) do
    suite.add {
      name = ("transfer/%s/f32/%d"):format(operation, n),
      bytes = streams and 4 * n or nil,
      targets = TARGETS,
      prepare = function()
        return prepare(n)
      end,
    }
  end
end

add("empty", { 1000 }, function(n)
  return function()
    return ka.empty(n)
  end, function(result)
    suite.expect(n, result.size)
  end
end)

add("full", { 1e4, 1e6, 1e7 }, function(n)
  return function()
    return ka.full(n, 1.5)
  end, function(result)
    suite.expect(1.5, result[-1])
  end
end, true)

add("from_bytes", { 1e4, 1e6, 1e7 }, function(n)
  local bytes = counting_array(n):bytes()
  return function()
    return ka.from_bytes(bytes, "f32")
  end, check_counting
end, true)

add("bytes", { 1e4, 1e6, 1e7 }, function(n)
  local a, turn = counting_array(n), 0
  return function()
    -- Lua keeps one copy of equal strings, so each differs from the last.
    turn = turn + 1
    a[1] = turn
    return a:bytes()
  end, function(result)
    suite.expect(n % 1000, ka.from_bytes(result, "f32")[n])
  end
end, true)

add("from_table", { 10, 1e4, 1e6 }, function(n)
  local values = counting(n)
  return function()
    return ka.array(values)
  end, check_counting
end)

add("table", { 10, 1e4, 1e6 }, function(n)
  local a = counting_array(n)
  return function()
    return a:table()
  end, check_counting
end)

add("get", { 1000 }, function(n)
  local a = counting_array(n)
  return function()
    local total = 0
    for i = 1, n do
      total = total + a[i]
    end
    return total
  end, function(total)
    suite.expect(n * (n - 1) / 2, total)
  end
end)

add("set", { 1000 }, function(n)
  local a = ka.zeros(n)
  return function()
    for i = 1, n do
      a[i] = i % 1000
    end
    return a
  end,
    check_counting
end)

add("slice", { 1e6 }, function(n)
  local a = counting_array(n)
  return function()
    return a:slice { 1, -1, 2 }
  end, function(view)
    suite.expect(3, view[2])
  end
end)

add("tostring", { 1e6 }, function(n)
  local a = counting_array(n):reshape { 1000, -1 }
  return function()
    return tostring(a)
  end, function(text)
    return text:find("998, 999,   0}}", 1, true) ~= nil
  end
end)
