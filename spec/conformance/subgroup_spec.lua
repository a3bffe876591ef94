-- Shuffles, votes, reductions and scans, against plain loops over each span.
local ka = require "kalua"
local kernels = require "spec.support.kernels"
local support = require "spec.support"
require "kalua.busted"

local list, refuses = kernels.list, kernels.refuses

local TYPES = { "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64" }

-- Each runs as one group, in which the item with local index i has value i + 1 of a list.
local GEOMETRIES = {
  { group = { 64 } },
  { group = { 48 } },
  { group = { 1 }, subgroup = 32 },
  { group = { 33 }, subgroup = 32 },
  { group = { 100 }, subgroup = 16 },
  { group = { 3, 14 }, subgroup = 8 },
  { group = { 7, 6 } },
}
local PARTIAL = { group = { 3, 14 }, subgroup = 32 }

local function name_of(geometry)
  return ("a group of %s with %s sub-groups"):format(
    table.concat(geometry.group, "x"),
    geometry.subgroup or "default"
  )
end

local function size_of(geometry)
  return geometry.group[1] * (geometry.group[2] or 1)
end

-- Returns the first `rows` rows that the body writes with PUT, and the sub-group width.
local function run(body, geometry, values, dtype, rows)
  local k = ka.kernel(
    [[
    #define PUT(row, value) ka_at(out, row, ka_local_index()) = value
    kernel void k(global T *out, global const T *values, int n) { const T v = values[ka_local_index()]; ]]
      .. body
      .. "}",
    { range = geometry.group, group = geometry.group, subgroup = geometry.subgroup }
  )
  local input, out = ka.array(values, dtype), ka.zeros({ rows, #values }, dtype)
  local width = k:info(out, input, 0).subgroup_size
  return function(n)
    k(out, input, n or 0)
    return out
  end, width
end

-- The row f(lane, values of the item's span) for spans of `width`.
local function by_span(values, width, f)
  return list(#values, function(i)
    local first = i - (i - 1) % width
    return f(i - first, { unpack(values, first, math.min(first + width - 1, #values)) })
  end)
end

local function skip_without_half(dtype)
  if dtype == "f16" and ka.device().name:find "Oclgrind" then
    pending "Oclgrind cannot compute with half"
  end
end

local SHUFFLES =
  "PUT(0, ka_shfl(v, n)); PUT(1, ka_shfl_down(v, n)); PUT(2, ka_shfl_up(v, n)); PUT(3, ka_shfl_xor(v, n));"
local SOURCES = {
  function(_, n)
    return n
  end,
  function(lane, n)
    return lane + n
  end,
  function(lane, n)
    return lane - n
  end,
  bit.bxor,
}

local function check_shuffles(geometry, dtype)
  local spread = dtype:find "[iu]64" and 2 ^ 40 + 1 or dtype == "f64" and 1 / 3 or 1
  local values = list(size_of(geometry), function(i)
    return i * spread
  end)
  local launch, width = run(SHUFFLES, geometry, values, dtype, #SOURCES)
  for _, n in ipairs { 0, 1, 5, 16, 31, 32, 70, -1 } do
    local expected = list(#SOURCES, function(row)
      return by_span(values, width, function(lane, span)
        return span[SOURCES[row](lane, n) + 1] or span[lane + 1]
      end)
    end)
    assert.array_equal(expected, launch(n), "n = " .. n)
  end
end

local OPERATORS = {
  add = function(a, b)
    return a + b
  end,
  mul = function(a, b)
    return a * b
  end,
  min = function(a, b)
    return (a ~= a or a < b) and a or b
  end,
  max = function(a, b)
    return (a ~= a or a > b) and a or b
  end,
}

local function fold(op, span, count, neutral)
  local result = count > 0 and span[1] or neutral
  for i = 2, count do
    result = OPERATORS[op](result, span[i])
  end
  return result
end

local function check_collectives(geometry, op, values, dtype, neutral)
  local body = [[
    PUT(0, ka_subgroup_reduce(OP, v)); PUT(1, ka_subgroup_scan(OP, v)); PUT(2, ka_group_reduce(OP, v));
    PUT(3, ka_group_scan(OP, v)); PUT(4, ka_group_scan_exclusive(OP, v)); PUT(5, ka_group_broadcast(v, n));]]
  local launch, width = run(body:gsub("OP", op), geometry, values, dtype, 6)
  local function whole(_, span)
    return fold(op, span, #span)
  end
  local function inclusive(lane, span)
    return fold(op, span, lane + 1)
  end
  assert.array_equal({
    by_span(values, width, whole),
    by_span(values, width, inclusive),
    by_span(values, #values, whole),
    by_span(values, #values, inclusive),
    by_span(values, #values, function(lane, span)
      return fold(op, span, lane, neutral)
    end),
    by_span(values, #values, function(_, span)
      return span[#span]
    end),
  }, launch(#values - 1))
end

describe("sub-groups", function()
  for _, dtype in ipairs(TYPES) do
    it("shuffle " .. dtype .. " in " .. name_of(PARTIAL) .. " #grind", function()
      skip_without_half(dtype)
      check_shuffles(PARTIAL, dtype)
    end)
  end

  for _, geometry in ipairs(GEOMETRIES) do
    local size = size_of(geometry)

    it("shuffle in " .. name_of(geometry) .. " #grind", function()
      check_shuffles(geometry, "i64")
    end)

    it("reduce and scan in " .. name_of(geometry) .. " #grind", function()
      check_collectives(geometry, "add", support.random(size).integers(size, -50, 50), "i32", 0)
    end)

    it("know their lanes and vote in " .. name_of(geometry) .. " #grind", function()
      local values = list(size, function(i)
        return (i % 7 == 3 or i > 32) and 2 or 0
      end)
      local launch, width = run(
        [[
        PUT(0, ka_lane()); PUT(1, ka_subgroup_size()); PUT(2, ka_any(v)); PUT(3, ka_all(v));
        ka_subgroup_barrier();
        const ulong votes = ka_ballot(v);
        PUT(4, popcount(votes) * 2 + (votes >> ka_lane() & 1));
        PUT(5, ka_subgroup_id() * KA_SUBGROUP_SIZE + ka_lane() + 1);
        PUT(6, ka_num_subgroups() + KA_NUM_SUBGROUPS);]],
        geometry,
        values,
        "i32",
        7
      )
      local function count(span)
        return fold("add", span, #span) / 2
      end
      assert.equal(geometry.subgroup or width, width)
      assert.is_true(geometry.subgroup ~= nil or width * width >= size)
      assert.array_equal({
        by_span(values, width, function(lane)
          return lane
        end),
        by_span(values, width, function(_, span)
          return #span
        end),
        by_span(values, width, function(_, span)
          return count(span) > 0 and 1 or 0
        end),
        by_span(values, width, function(_, span)
          return count(span) == #span and 1 or 0
        end),
        by_span(values, width, function(lane, span)
          return count(span) * 2 + span[lane + 1] / 2
        end),
        list(size),
        list(size, function()
          return 2 * math.ceil(size / width)
        end),
      }, launch())
    end)
  end

  for _, case in ipairs {
    {
      "mul",
      "f64",
      1,
      function(i)
        return i % 5 == 0 and -2 or 1
      end,
    },
    {
      "min",
      "u8",
      255,
      function(i)
        return 200 - i * 37 % 101
      end,
    },
    {
      "max",
      "i64",
      -0x7fffffffffffffffLL - 1,
      function(i)
        return -2 ^ 40 - i * 37 % 101
      end,
    },
    {
      "min",
      "f32",
      1 / 0,
      function(i)
        return i == 36 and 0 / 0 or i * 37 % 101
      end,
    },
    {
      "max",
      "f32",
      -1 / 0,
      function(i)
        return i == 7 and 0 / 0 or -(i * 37 % 101)
      end,
    },
    {
      "add",
      "f16",
      0,
      function(i)
        return i % 4 / 2
      end,
    },
  } do
    it(("take the %s of %s, with any NaN #grind"):format(case[1], case[2]), function()
      skip_without_half(case[2])
      check_collectives(PARTIAL, case[1], list(size_of(PARTIAL), case[4]), case[2], case[3])
    end)
  end

  local TWO_STAGES = [[
    kernel void total(global int *out) {
      local int partial[KA_NUM_SUBGROUPS];
      int v = ka_subgroup_reduce(add, (int)ka_index() + 1);
      if (ka_lane() == 0) partial[ka_subgroup_id()] = v;
      ka_barrier();
      const int subgroup = ka_subgroup_id();
      if (subgroup == 0) {
        v = ka_subgroup_reduce(add, ka_lane() < ka_num_subgroups() ? partial[ka_lane()] : 0);
        if (ka_lane() == 0) out[0] = v;
      }
    }]]

  it("sum in two stages, the second in one sub-group #grind", function()
    local out = ka.zeros(1, "i32")
    ka.kernel(TWO_STAGES, { range = 128, group = 128 })(out)
    assert.equal(8256, out[1])
  end)

  it("refuse that second stage where a fixed width is emulated", function()
    local out, k =
      ka.zeros(1, "i32"), ka.kernel(TWO_STAGES, { range = 128, group = 128, subgroup = 32 })
    if ka.device().subgroups == "emulated" then
      refuses(function()
        k(out)
      end, "emulated", "branch", "`subgroup`", "v = ka_subgroup_reduce(add, ka_lane() <")
      refuses(function()
        ka.kernel(
          "kernel void k(global int *x) { x[0] = ka_lane() < 2 ? ka_shfl(1, 0) : 0; }",
          { group = 4, range = 4 }
        )(out)
      end, "emulated", "branch on the lane")
    else
      k(out)
      assert.same({ 8256, "native" }, { out[1], k:info(out).subgroups })
    end
  end)

  it(
    "need no test in a branch on the sub-group, and are refused in an emulated choice on data",
    function()
      local out = ka.zeros(4, "i32")
      local function kernel_of(body)
        return ka.kernel(
          "kernel void k(global int *x) { int v = x[ka_index()];" .. body .. "}",
          { group = 4 }
        )
      end
      local halving =
        "if (ka_subgroup_id() == 0) for (int by = 2; by; by /= 2) v += ka_shfl_down(v, by);"
      assert.equal(0, kernels.tested_conditions(kernel_of(halving), out))
      if ka.device().subgroups ~= "emulated" then return end
      refuses(function()
        kernel_of "v = v ? ka_shfl(v, 0) : 0;"(out)
      end, "emulated", "branch on the lane")
    end
  )

  for _, size in ipairs { 48, 100 } do
    it("sum by halving shuffles in a group of " .. size .. " #grind", function()
      local out = ka.zeros(1, "i32")
      ka.kernel(
        [[
        kernel void total(global int *out) {
          int v = 1;
          for (int step = KA_SUBGROUP_SIZE / 2; step > 0; step /= 2) {
            const int other = ka_shfl_down(v, step);
            if (ka_lane() + step < ka_subgroup_size()) v += other;
          }
          if (ka_lane() == 0) ka_atomic_add(&out[0], v);
        }]],
        { range = size, group = size }
      )(out)
      assert.equal(size, out[1])
    end)
  end

  it("keep a default group within a ballot, over a ragged range", function()
    local k = ka.kernel [[
      kernel void k(global int *total) {
        const int votes = popcount(ka_ballot(ka_active()));
        if (ka_lane() == 0) ka_atomic_add(&total[0], votes);
      }]]
    local total = ka.zeros(1, "i32")
    k:over(100003, total)
    assert.equal(100003, total[1])
    assert.is_true(k:info(total).group[1] <= 64)
    refuses(function()
      k:with { group = 128, subgroup = 128 }(total)
    end, "ka_ballot", "64", "128")
  end)
end)
