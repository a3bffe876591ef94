local ka = require "kalua"
require "kalua.busted"

local function moments(values)
  local sum, squares, least, most = 0, 0, math.huge, -math.huge
  for _, v in ipairs(values) do
    sum, squares, least, most = sum + v, squares + v * v, math.min(least, v), math.max(most, v)
  end
  return sum / #values, squares / #values - (sum / #values) ^ 2, least, most
end

describe("random numbers in kernels", function()
  it("match the known answers published with Philox4x32-10 #grind", function()
    local philox =
      ka.kernel "kernel void k(global uint4 *out, uint4 counter, uint2 key) { out[0] = ka_philox4x32(counter, key); }"
    local out, ones = ka.zeros(4, "u32"), 0xffffffff
    philox(out, { 0, 0, 0, 0 }, { 0, 0 })
    assert.array_equal({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }, out)
    philox(out, { ones, ones, ones, ones }, { ones, ones })
    assert.array_equal({ 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd }, out)
    philox(out, { 0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344 }, { 0xa4093822, 0x299f31d0 })
    assert.array_equal({ 0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1 }, out)
  end)

  it("use the seed as the key and the counter as the first two words", function()
    local out = ka.zeros(2, "u32")
    ka.kernel [[
      kernel void k(global uint *out) {
        out[0] = ka_rand_bits(0, 0);
        out[1] = ka_rand_bits(0x200000001, 0x400000003) == ka_philox4x32((uint4)(3, 4, 0, 0), (uint2)(1, 2)).x;
      }]]:over(1, out)
    assert.array_equal({ 0x6627e8d5, 1 }, out)
  end)

  for suffix, dtype in pairs { [""] = "f32", _f64 = "f64" } do
    it("are uniform and normal in " .. dtype .. ", whatever the group", function()
      local text =
        "kernel void k(global T *u, global T *n) { const ka_int i = %s; u[i] = ka_rand%s(7, i); n[i] = ka_randn%s(7, i); }"
      local uniform, normal, again, again_normal =
        ka.zeros(1e5, dtype), ka.zeros(1e5, dtype), ka.zeros(1e5, dtype), ka.zeros(1e5, dtype)
      ka.kernel(text:format("ka_index()", suffix, suffix))(uniform, normal)
      ka.kernel(text:format("ka_group(0) * 24 + ka_local(0)", suffix, suffix), { group = 24 })(
        again,
        again_normal
      )
      assert.array_equal(uniform, again)
      assert.array_equal(normal, again_normal)
      local mean, variance, least, most = moments(uniform:table())
      assert.near(0.5, mean, 0.004)
      assert.near(1 / 12, variance, 0.001)
      assert.is_true(least > 0 and most < 1)
      mean, variance = moments(normal:table())
      assert.near(0, mean, 0.012)
      assert.near(1, variance, 0.02)
    end)
  end
end)
