-- Plain Lua references and awkward inputs for the specs of sorting, searching and products.

local ka = require "kalua"

local sorting = {}

sorting.TYPES =
  { "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64" }

local function element_size(dtype)
  return dtype == "bool" and 1 or dtype:sub(2) / 8
end

local function random_element(random, dtype)
  if dtype == "bool" then return string.char(random.integer(0, 1)) end
  return string.char(unpack(random.integers(element_size(dtype), 0, 255)))
end

-- Both zeros, both infinities, NaNs of either sign, and the extremes of the integer types.
local function edge_elements(dtype)
  if dtype == "bool" then return { "\0", "\1" } end
  local size = element_size(dtype)
  local zeros, ones = ("\0"):rep(size - 1), ("\255"):rep(size - 1)
  local edges = { zeros .. "\0", zeros .. "\128", ones .. "\127", ones .. "\255", "\1" .. zeros }
  for _, value in ipairs(dtype:sub(1, 1) == "f" and { 1 / 0, -1 / 0, 0 / 0, 1, -1 } or {}) do
    edges[#edges + 1] = ka.array({ value }, dtype):bytes()
  end
  return edges
end

-- An array of random bit patterns, in which a quarter are edge cases and a quarter repeat others.
function sorting.awkward(random, shape, dtype)
  local count, edges, elements = 1, edge_elements(dtype), {}
  for _, length in ipairs(type(shape) == "number" and { shape } or shape) do
    count = count * length
  end
  for i = 1, count do
    local kind = random.integer(1, 4)
    elements[i] = kind == 1 and random.choice(edges)
      or kind == 2 and i > 1 and random.choice(elements)
      or random_element(random, dtype)
  end
  return ka.from_bytes(table.concat(elements), dtype, shape)
end

-- Whether `a` comes before `b` in the natural order, rising or falling.
function sorting.natural(descending)
  return function(a, b)
    if a ~= a or b ~= b then return a == a end
    if descending then
      a, b = b, a
    end
    if type(a) == "boolean" then return b and not a end
    return a < b
  end
end

-- The positions of a list's values in stable order.
function sorting.order(values, before)
  local order = {}
  for i = 1, #values do
    order[i] = i
  end
  table.sort(order, function(i, j)
    return before(values[i], values[j]) or i < j and not before(values[j], values[i])
  end)
  return order
end

-- What sorting along an axis must give: the keys and their indices, as arrays.
function sorting.expected(a, axis, before)
  local shape, bytes = a.shape, a:bytes()
  local values = ka.from_bytes(bytes, a.dtype):table()
  local length, size, inner = shape[axis], #bytes / a.size, 1
  for d = axis + 1, #shape do
    inner = inner * shape[d]
  end
  local keys, indices = {}, {}
  for line = 0, a.size / length - 1 do
    local first, row = (line - line % inner) * length + line % inner, {}
    for i = 1, length do
      row[i] = values[first + (i - 1) * inner + 1]
    end
    for i, from in ipairs(sorting.order(row, before)) do
      local to, offset = first + (i - 1) * inner + 1, (first + (from - 1) * inner) * size
      keys[to], indices[to] = bytes:sub(offset + 1, offset + size), from
    end
  end
  return ka.from_bytes(table.concat(keys), a.dtype, shape), ka.array(indices, "i64"):reshape(shape)
end

-- Runs `check` with the work planned as for other CPUs: more cores, and narrower vectors.
function sorting.on_other_cpus(check)
  local machine = require("kalua.internal.tiles").machine(ka.empty(0))
  local units, vector_bytes = machine.units, machine.vector_bytes
  local ok, fault = pcall(function()
    for _, other in ipairs { { 3, 32 }, { 7, 16 } } do
      machine.units, machine.vector_bytes = unpack(other)
      check()
    end
  end)
  machine.units, machine.vector_bytes = units, vector_bytes
  if not ok then error(fault, 0) end
end

return sorting
