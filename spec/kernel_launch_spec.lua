local ka = require "kalua"
local kernels = require "spec.support.kernels"
local support = require "spec.support"
require "kalua.busted"

local list, refuses = kernels.list, kernels.refuses

local COUNT = "kernel void count(global int *hits) { ka_atomic_add(&hits[ka_index()], 1); }"

describe("a launch", function()
  it("runs each item of a ragged range once, and none past it", function()
    for _, group in ipairs { 1, 7, 256 } do
      local count = ka.kernel(
        "kernel void count(global int *hits) { hits[ka_group(0) * KA_GROUP_SIZE + ka_local(0)] += 1; }",
        { group = group }
      )
      for _, n in ipairs { 1, 5, 255, 257 } do
        local hits = ka.zeros(600, "i32")
        count:over(n, hits)
        assert.array_equal(
          list(600, function(i)
            return i <= n and 1 or 0
          end),
          hits
        )
      end
    end
  end)

  it("runs nothing over an empty range", function()
    local hits = ka.zeros(3, "i32")
    ka.kernel(COUNT, { range = 0 })(hits)
    ka.kernel(COUNT, { range = { 3, 0 } })(hits)
    ka.kernel(COUNT)(ka.zeros({ 0, 4 }, "i32"))
    assert.array_equal({ 0, 0, 0 }, hits)
  end)

  it("needs one shape of the arrays that ka_index() subscripts", function()
    local histogram =
      ka.kernel "kernel void histogram(global int *bins, global const int *data) { ka_atomic_add(&bins[data[ka_index()] ], 1); }"
    local bins, data = ka.zeros(2, "i32"), ka.array({ 0, 1, 1 }, "i32")
    refuses(function()
      histogram(bins, data)
    end, "data", "{3}", "{2}", "`range`")
    histogram:with { range = 3 }(bins, data)
    assert.array_equal({ 1, 2 }, bins)
  end)

  it("sees ka_index() through a cast", function()
    local count = ka.kernel [[
      kernel void k(global int *bins, global const int *x) {
        const int i = (int)ka_index();
        ka_atomic_add(&bins[x[(size_t)i] ], 1);
      }]]
    refuses(function()
      count(ka.zeros(4, "i32"), ka.zeros(100, "i32"))
    end, "`range`")
  end)

  it("has no global offset", function()
    local x = ka.ones(5, "i32")
    ka.kernel "kernel void k(global int *x) { x[get_global_id(0)] = get_global_offset(0); }"(x)
    assert.array_equal({ 0, 0, 0, 0, 0 }, x)
  end)

  it("needs a range where no array gives a clear one", function()
    refuses(function()
      ka.kernel "kernel void k(int n) {}"(1)
    end, "`range`")
    local k = ka.kernel "kernel void k(global int *x) { x[get_global_id(0)] = get_global_size(0); }"
    local x = ka.zeros({ 2, 3 }, "i32")
    refuses(function()
      k(x)
    end, "get_global_id", "{2, 3}", "`range`")
    k:with { range = 5 }(x)
    assert.array_equal({ { 5, 5, 5 }, { 5, 5, 0 } }, x)
  end)

  it("refuses a group or local memory past the limit, with both numbers", function()
    local x = ka.zeros(4, "u8")
    local k =
      ka.kernel "kernel void k(global uchar *x, local uchar *tmp) { tmp[ka_len(tmp) - 1] = 9; x[ka_local(0)] = tmp[ka_len(tmp) - 1]; }"
    local info, memory = k:info(x, ka.scratch(0)), ka.device().local_memory
    local limit = info.max_group_size
    refuses(function()
      k:with { group = limit + 1 }(x, ka.scratch(1))
    end, tostring(limit + 1), tostring(limit))
    refuses(function()
      k(x, ka.scratch(memory + 1))
    end, tostring(memory + 1), tostring(memory))
    refuses(function()
      k(x, ka.scratch(2 ^ 62))
    end, "local memory")
    k:with { range = 1 }(x, ka.scratch(memory - info.local_memory))
    assert.equal(9, x[1])
  end)

  it("may fill local memory with a checked array, but not one byte more", function()
    local k = ka.kernel(
      "kernel void k(global int *x, int at) { local char t[N]; t[at] = 3; ka_barrier(); x[0] = t[at]; }",
      { group = 1 }
    )
    local limit, x = ka.device().local_memory, ka.zeros(1, "i32")
    local full = k:with { defines = { N = limit } }
    full(x, limit - 1)
    assert.equal(3, x[1])
    refuses(function()
      full(x, limit)
      ka.sync()
    end, "out of bounds for 't'")
    refuses(function()
      k:with { defines = { N = limit + 1 } }(x, 0)
    end, "needs " .. limit + 1, "has " .. limit)
  end)

  it("refuses a 32-bit index that would not fit", function()
    local k = ka.kernel(
      "kernel void k(global int *x) { if (ka_index() == 0) x[0] = sizeof(ka_int); }",
      { index = "i32" }
    )
    local x = ka.zeros(1, "i32")
    k(x)
    assert.equal(4, x[1])
    refuses(function()
      k:over(2 ^ 31, x)
    end, "2147483648", '"i32"')
    refuses(function()
      k:over({ 2 ^ 32, 2 ^ 32 }, x)
    end, "over the limit")
  end)

  it("reaches items past 2^32 #slow", function()
    local last = ka.zeros(1, "i64")
    ka.kernel "kernel void k(global long *last) { if (ka_index() == ka_range(0) - 1) last[0] = ka_index(); }"
      :over(2 ^ 32 + 5, last)
    assert.equal(2 ^ 32 + 4, last[1])
  end)

  it("is split where the device limits a launch", function()
    local result = support.script(
      [=[
      local ka = require "kalua"
      local count = ka.kernel [[
        kernel void count(global int *hits) { hits[ka_index()] += 1 + ka_group_index() * 0; }]]
      for _, case in ipairs { { { 1001 }, { 8 } }, { { 70, 45 }, { 1, 4 } }, { { 5, 9, 3, 7 }, { 1, 1, 2, 2 } } } do
        local hits = ka.zeros(case[1], "i32")
        local k = count:with { group = case[2] }
        k(hits)
        assert(hits:bytes() == ("\1\0\0\0"):rep(hits.size))
        print(k:info(hits).layout)
      end]=],
      { env = { KALUA_MAX_LAUNCH = "20" } }
    )
    assert.same({ status = 0, stdout = "folded\nfolded\nfolded\n", stderr = "" }, result)
  end)

  it("survives an integer division by zero, small or large", function()
    local divide =
      ka.kernel "kernel void k(global int *x, int by) { x[ka_index()] = 7 / by + 7 % by; }"
    for _, n in ipairs { 3, 1000000 } do
      local x = ka.zeros(n, "i32")
      divide(x, 0)
      divide(x, 2)
      assert.equal(4, x[n])
    end
  end)

  it("keeps its order, however small and large ones mix", function()
    local add =
      ka.kernel "kernel void k(global uint *x, uint v) { x[ka_index()] = x[ka_index()] * 3 + v; }"
    local x, random, expected = ka.zeros(500000, "u32"), support.random(1), 0
    local head = x:slice { 1, 10 }
    for v = 1, 600 do
      add(random.float() < 0.1 and x or head, v)
      expected = (expected * 3 + v) % 2 ^ 32
    end
    assert.equal(expected, x[10])
  end)

  it("within the call takes every size of argument, at any position", function()
    local pair = ka.struct("odd_pair", { { "a", "u8" }, { "b", "i16" }, { "c", "u8" } })
    local k = ka.kernel(
      [=[
      kernel void k(char a, global float *out, float3 v, odd_pair p, half h, long16 w, short s) {
        out[ka_index()] = a + v.z + p.b + p.c + (float)h + w.sf + s;
      }]=],
      { types = { pair }, inline = true }
    )
    local out, wide = ka.zeros(3), ka.arange(1, 16):table()
    k(-1, out, { 0, 0, 20 }, { a = 9, b = 300, c = 4 }, 0.5, wide, 5000)
    assert.equal(5339.5, out[3])
  end)

  it("within the call may do nothing", function()
    local x = ka.ones(5)
    ka.kernel(
      "kernel void k(global float *x) { if (DEBUG) x[0] = 0; }",
      { defines = { DEBUG = 0 } }
    )(x)
    assert.equal(5, x:sum())
  end)

  it("within the call may print", function()
    local result = support.script [=[
      local k = [[kernel void k(int n) { printf("%d\n", n); }]]
      require("kalua").kernel(k, { range = 1, inline = true })(7)]=]
    assert.same({ 0, "7\n" }, { result.status, result.stdout })
  end)

  it("makes no garbage when warm", function()
    local saxpy, x, z = ka.kernel(kernels.SAXPY), ka.zeros(64), ka.zeros(64)
    local function launch(times)
      for _ = 1, times do
        saxpy(z, 2, x, x)
        saxpy:over(64, z, 2, x, x)
      end
    end
    jit.off(launch)
    collectgarbage "stop"
    launch(1000)
    local before = collectgarbage "count"
    launch(1000)
    local after = collectgarbage "count"
    collectgarbage "restart"
    assert.is_true(after - before < 8, "garbage in KiB: " .. after - before)
  end)

  it("holds no more memory after a million without a wait #slow", function()
    local result = support.script [=[
      local ka = require "kalua"
      local k = ka.kernel "kernel void k(global int *x) { x[ka_index()] += 1; }"
      local function resident() return tonumber(io.open("/proc/self/statm"):read("*a"):match " (%d+)") * 4096 end
      local x = ka.zeros(64, "i32")
      for _, form in ipairs { { k, 1e6 }, { k:with { inline = false }, 2e5 } } do
        for _ = 1, 5000 do form[1](x) end
        local before = resident()
        for _ = 1, form[2] do form[1](x) end
        assert(resident() - before < 8e6, resident() - before)
      end
      print(x[1])]=]
    assert.same({ status = 0, stdout = "1210000\n", stderr = "" }, result)
  end)

  for ending, status in pairs { [""] = 0, ["error 'stop'"] = 1, ["os.exit(3)"] = 3 } do
    it("prints before a script ends with '" .. ending .. "' on a cold cache #once", function()
      local result = support.script(
        [[
        io.write "before\n"
        require("kalua").kernel('kernel void k(int n) { printf("item %d\\n", n); }', { range = 1 })(7)
      ]] .. ending,
        { env = { KALUA_CACHE_DIR = support.folder(), POCL_CACHE_DIR = support.folder() } }
      )
      assert.same({ status, "before\nitem 7\n" }, { result.status, result.stdout })
    end)
  end
end)

describe("a kernel's options", function()
  it("suggest the nearest name, and refuse bad values", function()
    refuses(function()
      ka.kernel(COUNT, { grup = 4 })
    end, "'grup'", "'group'")
    refuses(function()
      ka.kernel(COUNT):with { inbound = true }
    end, "'inbounds'")
    for _, options in ipairs {
      { range = -1 },
      { range = 1.5 },
      { range = 0 / 0 },
      { range = "3" },
      { group = 0 },
      { group = {} },
      { group = { "NONE" } },
      { index = "i16" },
      { subgroup = 24 },
      { inbounds = 1 },
      { name = 3 },
      { defines = 3 },
      { include = { 3 } },
      { types = { "f32" } },
    } do
      refuses(function()
        ka.kernel(COUNT, options)
      end, (next(options)))
    end
    refuses(function()
      ka.kernel "kernels/saxpy.cl"
    end, "file =")
    refuses(function()
      ka.kernel(COUNT).with { range = 1 }
    end, "colon")
  end)

  it("choose among several kernels by name", function()
    local both = ka.kernel [[
      kernel void one(global int *x) { x[0] = 1; }
      void twice(global U *x) { x[0] = 2; }
      kernel void two(global U *x) { twice(x); }]]
    local x = ka.zeros(1, "i32")
    refuses(function()
      both(x)
    end, "one, two", "`name`")
    refuses(function()
      both:with { name = "three" }(x)
    end, "'three'", "one, two")
    both:with { name = "two" }(x)
    assert.equal(2, x[1])
    both:with { name = "one" }(x)
    assert.equal(1, x[1])
  end)

  it("define integers, exact floats and text", function()
    local k = ka.kernel(
      [[
      constant float table[] = {F};
      kernel void k(global double *out) {
        out[0] = table[0]; out[1] = D; out[2] = 7 / N; out[3] = OP(2, 1-M); out[4] = BIG - 9007199254740992; out[5] = INF;
      }]],
      {
        range = 1,
        defines = {
          F = ka.f32(0.1),
          D = ka.f64(0.1),
          N = 2,
          M = -4,
          OP = "max",
          BIG = 9007199254740993LL,
          INF = ka.f32(-1 / 0),
        },
      }
    )
    local out, tenth = ka.zeros(6, "f64"), ka.array({ 0.1 }, "f32")[1]
    k(out)
    assert.same({ tenth, 0.1, 3, 5, 1, -1 / 0 }, out:table())
    k:with { defines = { N = ka.f32(2) } }(out)
    assert.equal(3.5, out[3])
    assert.equal(2, k.options.defines.N)
    refuses(function()
      k:with { defines = { F = 0.1 } }
    end, "F", "ka.f32(0.1)")
    refuses(function()
      k:with { defines = { ["A B"] = 1 } }
    end, "A B")
  end)

  it("take a group from defines, macros or the source's attribute", function()
    local body =
      "void k(global int *x) { x[ka_index()] = ka_group_size(0) * 10 + ka_group_size(1); }"
    local x = ka.zeros({ 1, 1 }, "i32")
    local k = ka.kernel(
      "#define WIDE (TILE * 2)\nkernel " .. body,
      { defines = { TILE = 2 }, group = { "TILE", "WIDE" } }
    )
    k(x)
    assert.equal(24, x:get(1, 1))
    k:with { defines = { TILE = 4 } }(x)
    assert.equal(48, x:get(1, 1))
    ka.kernel("kernel __attribute__((reqd_work_group_size(5, 3, 1))) " .. body)(x)
    assert.equal(35, x:get(1, 1))
    refuses(function()
      k:with { group = 4 }(x)
    end, "{4}", "{1, 1}", "dimensions")
  end)
end)

describe("a kernel with a loop, launched again and again", function()
  it("stays in order with other work as its cost changes", function()
    local count = ka.kernel [=[
      kernel void count(global int *total, global const int *turns) {
        for (int k = 0; k < turns[0]; k++) total[ka_index()] += k % 2;
      }]=]
    local total, turns, expected = ka.zeros(1003, "i32"), ka.zeros(1, "i32"), 0
    for launch = 1, 500 do
      local loops = launch % 100 == 0 and 20000 or 2
      count(total, turns:fill(loops))
      expected = expected + loops / 2
      if launch % 7 ~= 0 then assert.equal(expected, total[launch % 2 == 0 and 1 or 1003]) end
    end
    assert.same({ expected, expected }, { total:min(), total:max() })
  end)
end)
