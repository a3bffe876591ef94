-- Every index query, against its definition.
local ka = require "kalua"
require "kalua.busted"

local PER_DIMENSION, PER_ITEM = 6, 4

local QUERIES = [[
  void record(KA_CONTEXT, global long *row, int d) {
    row[0] = ka_global(d); row[1] = ka_range(d); row[2] = ka_local(d);
    row[3] = ka_group(d); row[4] = ka_group_size(d); row[5] = ka_num_groups(d);
  }
  bool agrees_with_opencl(int d) {
    const int e = KA_NDIMS - 1 - d;
    return get_global_id(e) == ka_global(d) && get_global_size(e) == ka_range(d) && get_local_id(e) == ka_local(d) &&
           get_group_id(e) == ka_group(d) && get_local_size(e) == ka_group_size(d) && get_num_groups(e) == ka_num_groups(d);
  }
  kernel void queries(global long *out) {
    global long *row = out + ka_index() * (4 + 6 * KA_NDIMS);
    row[0] = ka_local_index(); row[1] = ka_group_index(); row[2] = KA_GROUP_SIZE; row[3] = get_work_dim() == KA_NDIMS;
    for (int d = 0; d < KA_NDIMS; d++) {
      record(ka_context, row + 4 + 6 * d, d);
      row[3] &= agrees_with_opencl(d);
    }
  }]]

local COORDINATES = [[
  kernel void coordinates(global long *out) {
    long index = 0;
    for (int d = 0; d < KA_NDIMS; d++) index = index * ka_range(d) + ka_global(d);
    out[ka_index()] += index + 1;
  }]]

local function product(sizes)
  local count = 1
  for _, size in ipairs(sizes) do
    count = count * size
  end
  return count
end

local function expected_row(index, range, group)
  local row, place = { 0, 0, product(group), 1 }, {}
  for d = #range, 1, -1 do
    place[d], index = index % range[d], math.floor(index / range[d])
  end
  for d = 1, #range do
    local inside, which, groups =
      place[d] % group[d], math.floor(place[d] / group[d]), math.ceil(range[d] / group[d])
    row[1], row[2] = row[1] * group[d] + inside, row[2] * groups + which
    for _, value in ipairs { place[d], range[d], inside, which, group[d], groups } do
      row[#row + 1] = value
    end
  end
  return row
end

local GEOMETRIES = {
  { range = { 37 }, group = { 8 } },
  { range = { 5, 11 }, group = { 2, 3 } },
  { range = { 4, 7, 5 }, group = { 3, 2, 4 } },
  { range = { 3, 5, 2, 7 }, group = { 2, 3, 1, 4 } },
  { range = { 3, 2, 5, 3, 4 }, group = { 2, 1, 2, 3, 3 } },
}

describe("the index queries", function()
  for _, index in ipairs { "i64", "i32" } do
    for _, geometry in ipairs(GEOMETRIES) do
      local range, group = geometry.range, geometry.group
      it(("hold in %d dimensions with %s indices #grind"):format(#range, index), function()
        local out = ka.zeros({ product(range), PER_ITEM + PER_DIMENSION * #range }, "i64")
        ka.kernel(QUERIES, { range = range, group = group, index = index })(out)
        local expected = {}
        for item = 1, product(range) do
          expected[item] = expected_row(item - 1, range, group)
        end
        assert.array_equal(expected, out)
      end)
    end

    it("return ka_int, which is " .. index .. " #grind", function()
      local out = ka.zeros(1, "i32")
      ka.kernel(
        [[
        #define IS(type, value) _Generic(value, type: 1, default: 0)
        kernel void types(global int *out) {
          out[0] = sizeof(ka_int) * ((ka_int)-1 < 0) * IS(ka_int, ka_index()) * IS(ka_int, ka_global(0)) * IS(ka_int, ka_range(0)) *
                   IS(ka_int, ka_local(0)) * IS(ka_int, ka_local_index()) * IS(ka_int, ka_group(0)) * IS(ka_int, ka_group_index()) *
                   IS(ka_int, ka_group_size(0)) * IS(ka_int, ka_num_groups(0)) * IS(ka_int, ka_len(out)) * IS(ka_int, ka_dim(out, 0)) *
                   IS(bool, ka_active()) * IS(int, ka_lane()) * IS(int, ka_subgroup_id()) * IS(int, ka_subgroup_size()) *
                   IS(int, ka_num_subgroups()) * IS(size_t, get_global_id(0));
        }]],
        { index = index }
      )(out)
      assert.equal(index == "i64" and 8 or 4, out[1])
    end)
  end

  for _, shape in ipairs {
    { 100003 },
    { 331, 307 },
    { 20011, 1, 5 },
    { 3, 41, 29, 33 },
    { 7, 6, 9, 11, 25 },
    { 2, 3, 2, 3, 2, 3, 2, 3, 79 },
  } do
    it(("visit each item once in %d dimensions with the default group"):format(#shape), function()
      local out, expected = ka.zeros(shape, "i64"), {}
      ka.kernel(COORDINATES, { inline = false })(out)
      for i = 1, out.size do
        expected[i] = i
      end
      assert.array_equal(expected, out:reshape(out.size))
    end)
  end

  it("put an inactive item past the range's end #grind", function()
    local counts = ka.zeros(3, "i32")
    ka.kernel(
      [[
      kernel void k(global int *counts) { ka_atomic_add(&counts[ka_active() ? 0 : ka_index() >= 15 ? 1 : 2], 1); }
    ]],
      { range = { 3, 5 }, group = { 2, 4 } }
    )(counts)
    assert.array_equal({ 15, 17, 0 }, counts)
  end)
end)
