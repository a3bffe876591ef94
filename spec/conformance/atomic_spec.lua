local ka = require "kalua"
require "kalua.busted"

-- Every item updates the same few cells, directly or through its group's local copy.
local CONTEND = [[
  #define UPDATE(cells, add, least, most)                                                   \
    ka_atomic_add(&cells[0], add); ka_atomic_min(&cells[1], least); ka_atomic_max(&cells[2], most)
  kernel void contend(global T *cells, global T *staged, global T *swapped, T scale) {
    local T own[3];
    if (ka_local(0) == 0) { own[0] = 0; own[1] = 1000 * scale; own[2] = 0; }
    ka_barrier();
    const T v = (ka_index() * 37 % 101 + 1) * scale;
    UPDATE(cells, scale, v, v);
    UPDATE(own, scale, v, v);
    ka_atomic_add(&swapped[1], ka_atomic_exchange(&swapped[0], scale));
    if (ka_atomic_cas(&swapped[2], 0, v) == 0) ka_atomic_add(&swapped[3], scale);
    ka_barrier();
    if (ka_local(0) == 0) { UPDATE(staged, own[0], own[1], own[2]); }
  }]]

describe("atomics", function()
  local items = ka.device().name:find "Oclgrind" and 256 or 65536

  for _, dtype in ipairs { "i32", "u32", "i64", "u64", "f32", "f64" } do
    it("lose no update of " .. dtype .. " under contention #grind", function()
      local scale = dtype:find "64" and 2 ^ 33 or 1
      local start = { 0, 1000 * scale, 0 }
      local cells, staged, swapped =
        ka.array(start, dtype), ka.array(start, dtype), ka.zeros(4, dtype)
      ka.kernel(CONTEND, { range = items, group = 64 })(cells, staged, swapped, scale)
      assert.array_equal({ items * scale, scale, 101 * scale }, cells)
      assert.array_equal(cells, staged)
      assert.same({ scale, (items - 1) * scale, scale }, { swapped[1], swapped[2], swapped[4] })
    end)
  end

  for dtype, bits in pairs { u32 = 31, i64 = 50 } do
    it("set, clear and flip bits of " .. dtype .. " #grind", function()
      local cells = ka.array({ 0, 2 ^ (bits + 1) - 1, 0 }, dtype)
      ka.kernel(
        [[
        kernel void k(global T *cells, int bits) {
          const T bit = (T)1 << ka_index() % bits;
          ka_atomic_or(&cells[0], bit); ka_atomic_and(&cells[1], ~bit); ka_atomic_xor(&cells[2], bit);
        }]],
        { range = 3 * bits }
      )(cells, bits)
      assert.array_equal({ 2 ^ bits - 1, 2 ^ bits, 2 ^ bits - 1 }, cells)
    end)
  end

  it("carry a NaN through min and max", function()
    local cells = ka.zeros(2)
    ka.kernel(
      [[
      kernel void k(global float *cells) {
        const float v = ka_index() == 50 ? NAN : ka_index() - 50;
        ka_atomic_min(&cells[0], v); ka_atomic_max(&cells[1], v);
      }]],
      { range = 100 }
    )(cells)
    assert.array_equal({ 0 / 0, 0 / 0 }, cells)
  end)
end)
