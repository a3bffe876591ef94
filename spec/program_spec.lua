local ffi = require "ffi"
local ka = require "kalua"
local kernels = require "spec.support.kernels"
local support = require "spec.support"
require "kalua.busted"

local refuses = kernels.refuses

local SOURCE = [[
  kernel void scale(global float *x, float by, uint skip) {
    if (get_global_id(0) != skip) x[get_global_id(0)] *= by;
  }
  kernel void step(global int *out, local int *tmp) {
    tmp[get_local_id(0)] = get_global_id(0) + 10 * get_global_id(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = tmp[get_local_id(0) ^ 1];
  }]]

local function check_kernels(program)
  local x, out = ka.array({ 1, 2, 3, 4 }, "f32"), ka.zeros({ 2, 4 }, "i32")
  program.scale:with { global = 4 }(x, 2, 2 ^ 32 - 1)
  assert.array_equal({ 2, 4, 6, 8 }, x)
  refuses(function()
    program.scale:with { global = 4 }(out, 2, 0)
  end, "argument 1", "f32", "i32")
  refuses(function()
    program.scale:with { global = 4 }(x, 2, 1.5)
  end, "argument 3", "1.5")
end

describe("a plain program", function()
  it("runs as it is, in OpenCL's order of dimensions #grind", function()
    local program, out = ka.program(SOURCE), ka.zeros({ 2, 4 }, "i32")
    check_kernels(program)
    program.step:with { global = { 4, 2 }, group = { 2, 1 } }(out, ka.scratch(2))
    assert.array_equal({ { 1, 0, 3, 2 }, { 11, 10, 13, 12 } }, out)
  end)

  it("takes views at any offset #grind", function()
    local a, scale = ka.array({ 1, 2, 3, 4 }, "f32"), ka.program(SOURCE).scale:with { global = 2 }
    scale(a:slice { 2, 3 }, 2, 9)
    assert.array_equal({ 1, 4, 6, 4 }, a)
    refuses(function()
      scale(a:slice { 1, 4, 2 }, 2, 9)
    end, "strided")
  end)

  it("refuses launches that would fail or crash in the driver", function()
    local program, out, device = ka.program(SOURCE), ka.zeros(8, "i32"), ka.device()
    local step, too_many = program.step, device.max_group_size + 1
    refuses(function()
      return program.scael
    end, "'scael'", "scale")
    refuses(function()
      step(out, ka.scratch(2))
    end, "global")
    refuses(function()
      step:with { range = 4 }
    end, "'range'")
    refuses(function()
      step:with { global = 7, group = 2 }(out, ka.scratch(2))
    end, "7", "multiple")
    refuses(function()
      step:with { global = { 4, 2 }, group = 2 }(out, ka.scratch(2))
    end, "same number")
    refuses(function()
      step:with { global = too_many, group = too_many }(out, ka.scratch(2))
    end, tostring(too_many))
    refuses(function()
      step:with { global = 2 }(out, ka.scratch(device.local_memory))
    end, "local memory")
    refuses(function()
      step:with { global = 2 }(12345, ka.scratch(2))
    end, "needs an array")
    step:with { global = 0 }(out, ka.scratch(2))
    assert.array_equal(ka.zeros(8, "i32"), out)
  end)

  it("has its typedefs and structs resolved by the driver #grind", function()
    local pair = ka.struct("pair", { { "a", "i32" }, { "b", "f32" } })
    local text = [[
      typedef REAL real; typedef global const real *reals; typedef uint2 sizes;
      typedef struct { int a; float b; } pair;
      kernel void k(global pair *out, reals x, real by, sizes s, pair p) { out->a = s.y + p.a; out->b = x[0] * by + p.b; }]]
    local k = ka.program(
      text,
      { defines = { REAL = "float" }, types = { pair }, flags = "-cl-mad-enable" }
    ).k
      :with { global = 1 }
    local out, x = ka.zeros(1, pair), ka.full(1, 3)
    k(out, x, 2, { 0, 5 }, { a = 1, b = 0.5 })
    assert.same({ a = 6, b = 6.5 }, out[1])
    refuses(function()
      k(out, ka.zeros(1, "f64"), 2, { 0, 5 }, out[1])
    end, "argument 2", "f32", "f64")
    refuses(function()
      k(out, x, 2, { 0, -5 }, out[1])
    end, "sizes s", "-5")
    local untyped = ka.program(text, { defines = { REAL = "float" } }).k:with { global = 1 }
    refuses(function()
      untyped(out, x, 2, { 0, 5 }, out[1])
    end, "pair p", "`types`")
    refuses(function()
      ka.program(
        text,
        { defines = { REAL = "float" }, types = { ka.struct("pair", { { "a", "u8" } }) } }
      )
    end, "8 bytes")
  end)

  it("reads files with headers as editors save them, and names the line of an error", function()
    local folder = support.folder {
      ["my kernels/k.cl"] = '\239\187\191#include "a.h"\r\nkernel void k(global int *x) { x[0] = A; }',
      ["my kernels/a.h"] = "#define A 1\n",
      ["bad.cl"] = "kernel void k(global int *x) {\n  x[0] = missing;\n}",
    }
    local x = ka.zeros(1, "i32")
    for value = 1, 2 do
      support.write(folder .. "/my kernels/a.h", "#define A " .. value .. "\n")
      ka.program({ file = folder .. "/my kernels/k.cl" }).k:with { global = 1 }(x)
      assert.equal(value, x[1])
    end
    refuses(function()
      ka.program { file = folder .. "/bad.cl", defines = { N = 1 } }
    end, "bad.cl:2:", "x[0] = missing;")
    refuses(function()
      ka.program(SOURCE, { flags = "-no-such-flag" })
    end, "ka.program")
  end)
end)

describe("a SPIR-V module", function()
  local path

  setup(function()
    path = kernels.spirv(SOURCE)
  end)

  it("runs, or the error names a driver that can run it", function()
    if ka.device().spirv then
      check_kernels(ka.program { spirv = path })
    else
      refuses(function()
        ka.program { spirv = path }
      end, "cannot load SPIR-V", "PoCL 7")
    end
  end)

  it("is refused when it is cut short or something else", function()
    local whole = support.read(path)
    for _, bytes in ipairs { "", SOURCE, whole:sub(1, 400), whole:sub(1, -5) } do
      refuses(function()
        ka.program { spirv = support.folder { ["bad.spv"] = bytes } .. "/bad.spv" }
      end, "bad.spv", "SPIR-V")
    end
  end)
end)

describe("ka.handles", function()
  it("lets CLBlast work on arrays, in order with kalua's own launches #once", function()
    if not pcall(ffi.load, "libclblast.so.1") then return pending "CLBlast is not installed" end
    local result = support.script(([=[
      local ffi, ka = require "ffi", require "kalua"
      ffi.cdef "int CLBlastSaxpy(size_t, float, void *, size_t, size_t, void *, size_t, size_t, void **, void *);"
      local saxpy = ka.kernel %q
      local x, all = ka.array({ 1, 2, 3 }, "f32"), ka.zeros(4)
      local y = all:slice { 2, 4 }
      saxpy(y, 1, x, y)
      local hx, hy = ka.handles(x), ka.handles(y)
      local queue = ffi.new("void *[1]", hx.queue)
      assert(ffi.load("libclblast.so.1").CLBlastSaxpy(3, 10, hx.buffer, hx.offset, 1, hy.buffer, hy.offset, 1, queue, nil) == 0)
      saxpy(y, 100, x, y)
      print(table.concat(all:table(), " "))]=]):format(kernels.SAXPY))
    assert.same({ 0, "0 111 222 333\n" }, { result.status, result.stdout })
  end)

  it("refuses a strided view", function()
    refuses(function()
      ka.handles(ka.zeros(4):slice { 1, 4, 2 })
    end, "strided")
  end)
end)
