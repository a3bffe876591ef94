-- What the prelude costs: its indices, bounds checks and collectives, beside code written without.

local ka = require "kalua"
local suite = require "kalua.suite"

local function product(sizes)
  local count = 1
  for _, size in ipairs(sizes) do
    count = count * size
  end
  return count
end

local function reversed(list)
  local result = {}
  for i, item in ipairs(list) do
    result[#list + 1 - i] = item
  end
  return result
end

-- Each item adds its first and last coordinates to its element.
local BY_PRELUDE = [[
kernel void add(global float *y, global const float *x) {
  y[ka_index()] = x[ka_index()] + (int)(ka_global(0) + ka_global(KA_NDIMS - 1));
}]]

local BY_HAND = [[
kernel void add(global float *restrict y, global const float *restrict x) {
  size_t i = get_global_id(NDIMS - 1);
  if (NDIMS > 1) i = i * get_global_size(NDIMS - 2) + get_global_id(NDIMS - 2);
  if (NDIMS > 2) i = i * get_global_size(0) + get_global_id(0);
  y[i] = x[i] + (int)(get_global_id(NDIMS - 1) + get_global_id(0));
}]]

local function indexing(shape, make)
  return function()
    local add, x, y = make(shape), ka.rand(shape), ka.zeros(shape)
    local function run()
      add(y, x)
    end
    local function check()
      local n = x.size
      suite.expect(x:reshape(n)[n] + shape[1] + shape[#shape] - 2, y:reshape(n)[n], 1e-6)
    end
    return run, check
  end
end

local function by_prelude()
  return ka.kernel(BY_PRELUDE, { inbounds = true })
end

local function by_hand(shape)
  local add = ka.program(BY_HAND, { defines = { NDIMS = #shape } }).add
  return add:with { global = reversed(shape) }
end

for _, shape in ipairs { { 2 ^ 22 }, { 2048, 2048 }, { 128, 128, 256 } } do
  suite.add {
    name = ("prelude/index/%dd/%d"):format(#shape, product(shape)),
    bytes = 8 * product(shape),
    prepare = indexing(shape, by_prelude),
    reference = indexing(shape, by_hand),
    targets = { reference = 1 / 1.05 },
  }
end

for _, shape in ipairs { { 45, 47, 43, 46 }, { 16, 16, 16, 32, 32 }, { 21, 20, 23, 19, 22 } } do
  suite.add {
    name = ("prelude/index/%dd/%d"):format(#shape, product(shape)),
    bytes = 8 * product(shape),
    prepare = indexing(shape, by_prelude),
    reference = indexing({ product(shape) }, by_prelude),
    targets = { reference = 1 / 1.5 },
  }
end

local STENCILS = {
  subscripts = [[
kernel void smooth(global float *new, global const float *old) {
  const ka_int i = ka_global(0), j = ka_global(1), n = ka_range(1), at = ka_index();
  if (i > 0 && j > 0 && i < ka_range(0) - 1 && j < n - 1)
    new[at] = 0.2f * (old[at] + old[at - 1] + old[at + 1] + old[at - n] + old[at + n]);
}]],
  ka_at = [[
kernel void smooth(global float *new, global const float *old) {
  const ka_int i = ka_global(0), j = ka_global(1);
  if (i > 0 && j > 0 && i < ka_range(0) - 1 && j < ka_range(1) - 1)
    ka_at(new, i, j) = 0.2f * (ka_at(old, i, j) + ka_at(old, i, j - 1) + ka_at(old, i, j + 1) +
                               ka_at(old, i - 1, j) + ka_at(old, i + 1, j));
}]],
}

local function stencil(text, side, inbounds)
  return function()
    local smooth = ka.kernel(text, { inbounds = inbounds })
    local old, new = ka.rand { side, side }, ka.zeros { side, side }
    local function run()
      smooth(new, old)
    end
    local function check()
      local cross = old:get(9, 9) + old:get(8, 9) + old:get(10, 9) + old:get(9, 8) + old:get(9, 10)
      suite.expect(0.2 * cross, new:get(9, 9), 1e-6)
    end
    return run, check
  end
end

for _, form in ipairs { "subscripts", "ka_at" } do
  for _, side in ipairs { 1000, 4096 } do
    suite.add {
      name = ("prelude/checked_stencil/%s/%d"):format(form, side * side),
      bytes = 8 * side * side,
      prepare = stencil(STENCILS[form], side, false),
      reference = stencil(STENCILS[form], side, true),
      targets = { reference = 1 / 2 },
    }
  end
end

local PRELUDE_SUMS = [[
kernel void sums(global const float *x, global float *sums) {
  const float sum = ka_group_reduce(add, x[ka_index()]);
  if (ka_local(0) == 0) sums[ka_group(0)] = sum;
}]]

local TREE_SUMS = [[
kernel void sums(global const float *x, global float *sums) {
  local float tree[GROUP];
  const int own = get_local_id(0);
  tree[own] = x[get_global_id(0)];
  for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < step) tree[own] += tree[own + step];
  }
  if (own == 0) sums[get_group_id(0)] = tree[0];
}]]

local function sums_by_prelude(_, group)
  return ka.kernel(PRELUDE_SUMS, { group = group, inbounds = true })
end

local function sums_by_tree(n, group)
  return ka.program(TREE_SUMS, { defines = { GROUP = group } }).sums
    :with { global = n, group = group }
end

local function group_sums(make, n, group)
  return function()
    local sum = make(n, group)
    local x, sums = ka.rand(n), ka.zeros(n / group)
    local function run()
      sum(x, sums)
    end
    local function check()
      suite.expect(x:slice({ -group, -1 }):sum(), sums[#sums], 1e-5)
    end
    return run, check
  end
end

for _, group in ipairs { 64, 256, 1024 } do
  local n = 2 ^ 22
  suite.add {
    name = ("prelude/group_reduce/group%d/%d"):format(group, n),
    bytes = 4 * n,
    prepare = group_sums(sums_by_prelude, n, group),
    reference = group_sums(sums_by_tree, n, group),
    targets = { reference = ka.device().platform:find "Portable" and 2 or 1 },
  }
end

local CONVOLUTION = [[
kernel void convolve(global float *out, global const float *a, global const float *weights) {
  const ka_int i = ka_global(0), j = ka_global(1);
  float sum = 0;
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++) sum += ka_at(weights, y, x) * ka_at(a, i + y, j + x);
  ka_at(out, i, j) = sum;
}]]

local function convolution(side, inbounds)
  return function()
    local convolve = ka.kernel(CONVOLUTION, { defines = { SIDE = side }, inbounds = inbounds })
    local a, weights = ka.rand { 999 + side, 999 + side }, ka.rand { side, side }
    local out = ka.empty { 1000, 1000 }
    local function check()
      suite.expect((a:slice({ -side, -1 }, { -side, -1 }) * weights):sum(), out[1000][1000], 1e-5)
    end
    return function()
      convolve(out, a, weights)
    end, check
  end
end

suite.add {
  name = "prelude/checked_convolution/5x5/1000000",
  flops = 2 * 25 * 1000 ^ 2,
  prepare = convolution(5, false),
  reference = convolution(5, true),
}
