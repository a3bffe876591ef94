local ka = require "kalua"
local kernels = require "spec.support.kernels"
require "kalua.busted"

local list, refuses = kernels.list, kernels.refuses

describe("a kernel's arguments", function()
  local saxpy = ka.kernel(kernels.SAXPY)

  for _, dtype in ipairs { "f16", "f32", "f64", "i32" } do
    it("give a capital letter the type " .. dtype .. ", at any size", function()
      for _, n in ipairs { 1, 63, 257, 4099, 300007 } do
        local function small(i)
          return i % 97
        end
        local x, z = ka.array(list(n, small), dtype), ka.zeros(n, dtype)
        saxpy(z, 3, x, x)
        assert.array_equal(
          list(n, function(i)
            return 4 * small(i)
          end),
          z
        )
      end
    end)
  end

  it("must agree on a capital letter", function()
    refuses(function()
      saxpy(ka.zeros(2), 1, ka.zeros(2, "f64"), ka.zeros(2))
    end, "argument 3", "f64", "f32", "'z'")
  end)

  it("take a capital letter from a typed number when no array has it", function()
    local k = ka.kernel "kernel void k(global int *out, U u) { out[0] = sizeof(U) + u; }"
    local out = ka.zeros(1, "i32")
    k(out, ka.i16(10))
    assert.equal(12, out[1])
    refuses(function()
      k(out, 10)
    end, "what U is")
  end)

  it("compute f16 with the maths functions", function()
    local x = ka.array({ 0, 4, 9 }, "f16")
    ka.kernel "kernel void k(global T *x) { const T v = x[ka_index()]; x[ka_index()] = fmax(sqrt(v), (T)1) + exp(v - v); }"(
      x
    )
    assert.array_equal({ 2, 3, 4 }, x)
    ka.kernel "kernel void k(global half *x, half a) { x[ka_index()] *= a; }"(x, 0.5)
    assert.array_equal({ 1, 1.5, 2 }, x)
    ka.kernel "kernel void k(global half *x) { vstore_half(vload_half(ka_index(), x) + 1, ka_index(), x); }"(
      x
    )
    assert.array_equal({ 2, 2.5, 3 }, x)
  end)

  local DECLARATIONS = {
    plainly = "kernel void k(global float *out, float f, int i, uint u)",
    ["through typedefs"] = [[
      typedef float real; typedef global real *reals; typedef signed whole; typedef unsigned int natural;
      kernel void k(const reals out, const real f, whole i, natural u)]],
    ["through macros"] = "#define P(t, n) t n\nkernel void k(P(__global float, out[]), P(float, f), P(int, i), P(unsigned, u))",
  }
  for how, declaration in pairs(DECLARATIONS) do
    it("are converted to types declared " .. how, function()
      local k = ka.kernel(declaration .. " { out[0] = f + i + u; }")
      local out = ka.zeros(1)
      k(out, 5, 2, 1)
      assert.equal(8, out[1])
      refuses(function()
        k(out, 5, 1.5, 1)
      end, "argument 3", " i)", "1.5", "i32")
      refuses(function()
        k(out, 5, 2 ^ 31, 1)
      end, "argument 3", "2147483648", "i32")
      refuses(function()
        k(out, 5, 1, -1)
      end, "argument 4", " u)", "-1", "u32")
      refuses(function()
        k(ka.zeros(1, "f64"), 5, 1, 1)
      end, "out", "f32", "f64", "float", "double")
      refuses(function()
        k(7, 5, 1, 1)
      end, "argument 1", "needs an array", "7")
      refuses(function()
        k(out, out, 1, 1)
      end, "argument 2", "array")
      refuses(function()
        k(out, 5)
      end, "takes 4 arguments (out, f, i, u), not 2")
    end)
  end

  it("keep all 64 bits", function()
    local out = ka.zeros(2, "i64")
    ka.kernel(
      "kernel void k(global long *out, long a, ulong b) { out[0] = a; out[1] = b >> 1; }",
      { range = 1 }
    )(out, 9007199254740993LL, 0xffffffffffffffffULL)
    assert.is_true(out[1] == 9007199254740993LL and out[2] == 0x7fffffffffffffffLL)
  end)

  it("include vectors, bools and scratch #grind", function()
    local k = ka.kernel(
      [[
      kernel void k(global float4 *v, float4 add, int3 w, global const uchar *flags, local float4 *tmp) {
        tmp[ka_local(0)] = v[ka_index()] + add;
        v[ka_index()] = tmp[ka_local(0)] + (float4)(ka_len(v), ka_len(tmp), w.z, flags[ka_index()]);
      }]],
      { group = 2 }
    )
    local v, flags = ka.zeros { 3, 4 }, ka.array({ true, false, true }, "bool")
    k(v, { 1, 2, 3, 4 }, { 0, 0, 7 }, flags, ka.scratch(2))
    assert.array_equal({ { 4, 4, 10, 5 }, { 4, 4, 10, 4 }, { 4, 4, 10, 5 } }, v)
    refuses(function()
      k(ka.zeros(12), { 1, 2, 3, 4 }, { 0, 0, 7 }, flags, ka.scratch(2))
    end, "last dimension is 4")
    refuses(function()
      k(v, { 1, 2 }, { 0, 0, 7 }, flags, ka.scratch(2))
    end, "a list of 4 numbers")
    refuses(function()
      k(v, { 1, 2, 3, 4 }, { 0, 0, 7 }, flags, 2)
    end, "ka.scratch")
    local shifted = ka.zeros(13):slice({ 2, 13 }):reshape { 3, 4 }
    refuses(function()
      k(shifted, { 1, 2, 3, 4 }, { 0, 0, 7 }, flags, ka.scratch(2))
    end, "whole vectors")
  end)

  it("include scratch, which prints as it was made", function()
    assert.equal("ka.scratch(3)", tostring(ka.scratch(3)))
  end)

  it("include f16 in conversions and comparisons", function()
    local x, y = ka.full(1, 2.75, "f16"), ka.zeros(1, "i32")
    ka.kernel "kernel void k(global int *y, global T *x) { y[0] = convert_int_rte(x[0]) + isless(-x[0], x[0]); }"(
      y,
      x
    )
    assert.equal(4, y[1])
  end)

  it("include structs, by name or by a capital letter #grind", function()
    local inner = ka.struct("inner", { { "tag", "u8" }, { "mass", "f64" } })
    local particle = ka.struct("particle", { { "x", "f32" }, { "inner", inner }, { "id", "i16" } })
    local p = ka.zeros(2, particle)
    local step = { x = 1.5, inner = { tag = 7, mass = 0.25 }, id = -3 }
    ka.kernel(
      "kernel void k(global particle *p, struct particle step) { p[ka_index()] = step; p[ka_index()].id += ka_index(); }",
      { types = { particle } }
    )(p, step)
    ka.kernel "kernel void k(global T *p) { p[ka_index()].inner.mass *= 2; }"(p)
    assert.same({ x = 1.5, inner = { tag = 7, mass = 0.5 }, id = -2 }, p[2])
    refuses(function()
      ka.kernel "typedef struct { int a; } own; kernel void k(global own *p) {}"(p)
    end, "'p'", "ka.struct", "types")
  end)

  it("include structs that the source defines too, if the layouts agree #grind", function()
    local body =
      ka.struct("body", { { "x", "f32" }, { "y", "f32" }, { "id", "i32" }, { "m", "f32" } })
    local function launch(definition, name)
      local text = "%s\nkernel void k(global %s *p, const %s by) { p[ka_index()].id += by.id; }"
      local bodies = ka.zeros(2, body)
      ka.kernel(text:format(definition, name, name), { types = { body } })(
        bodies,
        { x = 0, y = 0, id = 7, m = 0 }
      )
      return bodies[2].id
    end
    assert.equal(7, launch("typedef struct { float x, y; int id; float m; } body;", "body"))
    assert.equal(7, launch("struct body { float2 at; int id; float m; };", "struct body"))
    assert.equal(
      7,
      launch("typedef struct body body; struct body { float at[2]; int id, n; };", "body")
    )
    for members, complaint in pairs {
      ["float x, y; int id;"] = "where it has 16 bytes",
      ["int id; float x, y, m;"] = "where it is i32 at byte 8",
      ["float x, y, id, m;"] = "'id' differs",
    } do
      refuses(function()
        launch("typedef struct {" .. members .. "} body;", "body")
      end, complaint)
    end
  end)

  it("may be contiguous views, and views of those #grind", function()
    local double = ka.kernel "kernel void k(global float *x) { x[ka_index()] *= 2; }"
    local a = ka.array({ 1, 2, 3, 4 }, "f32")
    double(a:slice { 2, 3 })
    assert.array_equal({ 1, 4, 6, 4 }, a)
    double(a:slice({ 2, 3 }):slice { 2, 2 })
    assert.array_equal({ 1, 4, 12, 4 }, a)
    refuses(function()
      double(a:slice { 1, 4, 2 })
    end, "strided", "a:contiguous()", "ka_at(x")
  end)

  it("may be strided views where ka_at follows them #grind", function()
    local copy = ka.kernel [[
      kernel void copy(global int *to, global const int *from) {
        const ka_int i = ka_global(0), j = ka_global(1);
        ka_at(to, i, j) = ka_at(from, i, j) + 100 * ka_dim(from, 1) + 1000 * ka_len(from);
      }]]
    local from, to = ka.array({ { 1, 2, 3 }, { 4, 5, 6 } }, "i32"), ka.zeros({ 3, 2 }, "i32")
    copy(to, from:transpose())
    assert.array_equal({ { 6201, 6204 }, { 6202, 6205 }, { 6203, 6206 } }, to)
    copy(to:transpose(), from:slice({}, { 3, 1, -1 }))
    assert.array_equal({ { 6303, 6306 }, { 6302, 6305 }, { 6301, 6304 } }, to)
    refuses(function()
      copy(to, ka.zeros(6, "i32"))
    end, "2 indices", "{6}")
  end)

  it("may overlap only where each item keeps to its own element", function()
    local x = ka.array({ 1, 2, 3 }, "f32")
    saxpy(x, 2, x, x)
    assert.array_equal({ 3, 6, 9 }, x)
    refuses(function()
      saxpy(x:slice { 1, 2 }, 2, x:slice { 2, 3 }, x:slice { 2, 3 })
    end, "'z' is written and overlaps 'x'")
    local step =
      ka.kernel "kernel void step(global float *new, global float *old) { new[ka_index()] = old[2 - ka_index()]; }"
    refuses(function()
      step(x, x)
    end, "'new' is written and overlaps 'old'", "alias = true")
    step:with { alias = true, range = 1 }(x, x)
    assert.array_equal({ 9, 6, 9 }, x)
  end)

  it("see each other's writes when they are the same array", function()
    local x, seen = ka.zeros(100), ka.zeros(100)
    ka.kernel [[
      kernel void k(global float *seen, global float *a, global const float *b) {
        const ka_int i = ka_index();
        const float before = b[i];
        a[i] = 5;
        seen[i] = b[i] - before;
      }]](seen, x, x)
    assert.array_equal(ka.full(100, 5), seen)
  end)

  it("stay alive while the kernel runs, and are refused once freed", function()
    local n = 400000
    local z = ka.zeros(n)
    local function temporary(value)
      collectgarbage()
      return ka.full(n, value)
    end
    saxpy(z, 2, temporary(3), temporary(4))
    temporary(-1)
    temporary(-1)
    assert.array_equal(ka.full(n, 10), z)
    local freed = ka.zeros(n)
    freed:free()
    refuses(function()
      saxpy(z, 2, freed, z)
    end, "argument 3", "freed")
  end)

  it("raise errors at the caller's line", function()
    local line = debug.getinfo(1, "l").currentline
    refuses(function()
      saxpy(1, 2, 3, 4)
    end, "kernel_arguments_spec.lua:" .. line + 2 .. ":")
  end)
end)
