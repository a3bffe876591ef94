local ka = require "kalua"
local kernels = require "spec.support.kernels"
local support = require "spec.support"
require "kalua.busted"

local refuses = kernels.refuses

-- Launches a body on elements 5..8 of twelve zeros, and returns the error with what became of them.
local function run(body, options)
  local all = ka.zeros(12, "i32")
  local k =
    ka.kernel("kernel void probe(global int *x, int at, local int *tmp) {" .. body .. "}", options)
  local plain = ka.kernel("kernel void probe(global int *x, int at) {" .. body .. "}", options)
  return function(at)
    local ok, message = pcall(function()
      if body:find "tmp" then
        k(all:slice { 5, 8 }, at, ka.scratch(4))
      else
        plain(all:slice { 5, 8 }, at)
      end
      ka.sync()
    end)
    return not ok and message or nil, all:table()
  end
end

describe("bounds checks", function()
  it(
    "name the kernel, line, array, index and length, and leave the device usable #grind",
    function()
      local line = debug.getinfo(1, "l").currentline
      local read = ka.kernel [[
      kernel void peek(global float *out, global const float *one, int at) {
        out[0] = one[at];
      }]]
      local out, one = ka.zeros(1), ka.array({ 5 }, "f32")
      refuses(
        function()
          read(out, one, 1)
          return out[1]
        end,
        "kernel_bounds_spec.lua:" .. line + 3 .. ": kernel 'peek'",
        "index 1 ",
        "'one', of length 1",
        "out[0] = one[at];"
      )
      read(out, one, 0)
      assert.equal(5, out[1])
    end
  )

  local ACCESSES = {
    ["a store"] = "x[at] = 1;",
    ["an update in parentheses"] = "(x[at])++;",
    ["a store hidden in a macro"] = "\n#define PUT(a, i) a[i] = 1\nPUT(x, at);",
    ["a store whose array a macro wraps"] = "\n#define AT(a, i) ((a)[(i)])\nif (at) AT((x), at) = 1;",
    ["an atomic"] = "ka_atomic_max(&x[at], 1);",
    ["an atomic with a cast"] = "atomic_max((volatile global int *)&x[at], 1);",
    ["ka_at"] = "ka_at(x, at) = 1;",
    ["a subscript within a subscript"] = "x[x[0] * 0 + at] = 1;",
    ["a loop's condition"] = "for (int i = 0; x[at] < 1; i++) x[at] = 1;",
    ["a store in a grouped kernel"] = "if (ka_local(0) == 0) x[at] = 1;",
    ["a store after a barrier"] = "ka_barrier(); if (ka_active()) x[at] = 1;",
    ["scratch"] = "tmp[at] = 1; ka_barrier(); if (ka_active() && at >= 0 && at < 4) x[at] = tmp[at];",
    ["a local array"] = "local int own[2][4]; own[1][at] = 1; ka_barrier(); if (ka_active() && at >= 0 && at < 4) x[at] = own[1][at];",
  }
  for name, body in pairs(ACCESSES) do
    it("guard " .. name .. " #grind", function()
      local launch = run(body, { range = 1, group = 1 })
      for _, at in ipairs { -1, 4, 2 ^ 31 - 1, -2 ^ 31 } do
        local message, all = launch(at)
        assert.matches("index " .. ("%d"):format(at) .. " is out of bounds", message, 1, true)
        assert.matches("of length 4", message)
        assert.same({ 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }, all)
      end
      local message, all = launch(3)
      assert.is_nil(message)
      assert.same({ 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0 }, all)
    end)
  end

  it("test each axis of ka_at, not only the whole", function()
    local k = ka.kernel("kernel void k(global int *x) { ka_at(x, 0, 3) = 1; }", { range = 1 })
    local x = ka.zeros({ 2, 3 }, "i32")
    refuses(function()
      k(x)
      ka.sync()
    end, "index 3", "dimension 1 of 'x', of length 3")
    assert.array_equal(ka.zeros({ 2, 3 }, "i32"), x)
  end)

  it("find one bad item among many, and let the others run", function()
    local shift =
      ka.kernel "kernel void k(global int *y, global const int *x) { const ka_int i = ka_index(); y[i] = x[i + 1] + 1; }"
    local x, y = ka.zeros(1000003, "i32"), ka.zeros(1000003, "i32")
    refuses(function()
      shift(y, x)
      ka.sync()
    end, "index 1000003 ")
    assert.same({ 1, 0 }, { y[1000002], y[1000003] })
  end)

  it("report an index of any size", function()
    local k = ka.kernel "kernel void k(global int *x, long at) { x[at] = 1; }"
    for _, at in ipairs { 0x4000000000000001LL, -0x4000000000000001LL } do
      refuses(function()
        k(ka.zeros(1, "i32"), at)
        ka.sync()
      end, "out of bounds for 'x'", at < 0 and "index -" or "index ")
    end
  end)

  it("cost nothing where the host has proved the index", function()
    local saxpy, x = ka.kernel(kernels.SAXPY), ka.zeros(10)
    assert.equal(0, saxpy:info(x, 1, x, x).checks)
    local longer = saxpy:with { range = 11 }
    assert.equal(3, longer:info(x, 1, x, x).checks)
    refuses(function()
      longer(x, 1, x, x)
      ka.sync()
    end, "index 10 ")
  end)

  it("do not trust an index that is changed, shadowed or narrowed", function()
    for _, body in ipairs {
      "ka_int i = ka_index(); i += at; x[i] = 1;",
      "ka_int i = ka_index(), *p = &i; *p = at; x[i] = 1;",
      "const ka_int i = ka_index(); { const int i = at; x[i] = 1; }",
      "const ka_int i = ka_index() + at; x[i] = 1;",
      "ka_int i = ka_index(); for (int n = 0; n < 2; n++) { x[i] = 0; (i) = at; }",
    } do
      assert.matches("index 4 ", (run(body, { range = 1 })(4)))
    end
    local narrow = ka.kernel "kernel void k(global int *x) { const char i = ka_index(); x[i] = 1; }"
    refuses(function()
      narrow(ka.zeros(200, "i32"))
      ka.sync()
    end, "out of bounds")
  end)

  it("leave alone members, sizeof and names that shadow an array", function()
    local message, all = run(
      [[
      struct { int x[9]; } s; s.x[8] = sizeof x[100] + sizeof(x[at + 100]);
      { int x[20]; x[at] = 2; s.x[8] += x[at]; }
      x[0] = s.x[8] & x[1] + 15;]],
      { range = 1 }
    )(19)
    assert.is_nil(message)
    assert.equal(10, all[5])
  end)

  it("list the pointers that they cannot follow", function()
    local k = ka.kernel [[
      float first(global const float *p) { return p[0]; }
      kernel void k(global float *a, global float *b, global float *c, global float *d) {
        global float *end = &b[ka_len(b)];
        c += 1;
        d[0] = first(a) + end[-1] + c[-1];
      }]]
    local a, b, c, d = ka.full(1, 1), ka.full(1, 2), ka.full(1, 4), ka.zeros(1)
    k(a, b, c, d)
    assert.equal(7, d[1])
    assert.same({ "a", "b", "c" }, k:info(a, b, c, d).unchecked)
  end)

  it("are dropped by inbounds", function()
    local k = ka.kernel("kernel void k(global int *x) { x[1] = 1; }", { inbounds = true })
    local all = ka.zeros(2, "i32")
    k(all:slice { 1, 1 })
    assert.array_equal({ 0, 1 }, all)
  end)

  it("blame the right kernel after it has been collected", function()
    ka.kernel "kernel void guilty(global int *x) { x[9] = 1; }"(ka.zeros(1, "i32"))
    collectgarbage()
    refuses(function()
      ka.kernel "kernel void innocent(global int *x) { x[0] = 1; }"(ka.empty(1, "i32"))
      ka.sync()
    end, "guilty")
  end)

  it("fail a script that never waits #once", function()
    local result =
      support.script 'local ka = require "kalua"; ka.kernel "kernel void k(global int *x) { x[9] = 1; }"(ka.zeros(1, "i32"))'
    assert.equal(1, result.status)
    assert.matches("index 9", result.stderr)
  end)
end)

describe("ka_assert", function()
  it("stops its item and quotes the condition #grind", function()
    local launch = run("ka_assert(at < 2 && at > -2); x[0] = 1;", { range = 1 })
    local message, all = launch(2)
    assert.matches("kernel 'probe': assertion failed: at < 2 && at > -2", message, 1, true)
    assert.equal(0, all[5])
    assert.is_nil((launch(1)))
  end)

  it("works in helpers, with inbounds too", function()
    local k = ka.kernel(
      [[
      void positive(KA_CONTEXT, int v) { ka_assert(v > 0); }
      kernel void k(global int *x) { positive(ka_context, x[0]); }]],
      { inbounds = true }
    )
    refuses(function()
      k(ka.zeros(1, "i32"))
      ka.sync()
    end, "assertion failed: v > 0")
  end)
end)

describe("a subscript within short loops", function()
  local BLUR = [=[
    kernel void blur(global int *out, global const int *a, int shift) {
      const ka_int i = ka_global(0), j = ka_global(1);
      int sum = 0;
      for (int y = -1; y <= 1; ++y) {
        const ka_int row = i + y + 1;
        for (int x = 0; x < 2 * 2 - 1; x += 1) sum += (y + 2 * x) * ka_at(a, row, j + x * x + shift);
      }
      ka_at(out, i, j) = sum + ka_at(a, i, j);
    }]=]

  it("reads what plain loops read #grind", function()
    local a, out = ka.randint({ 5, 41 }, 0, 99), ka.empty({ 3, 37 }, "i32")
    ka.kernel(BLUR)(out, a, 0)
    local rows, expected = a:table(), {}
    for i = 1, 3 do
      expected[i] = {}
      for j = 1, 37 do
        local sum = rows[i][j]
        for y = -1, 1 do
          for x = 0, 2 do
            sum = sum + (y + 2 * x) * rows[i + y + 1][j + x * x]
          end
        end
        expected[i][j] = sum
      end
    end
    assert.same(expected, out:table())
  end)

  it("is reported when only one turn of one item is out of bounds", function()
    for _, case in ipairs { { { 5, 41 }, 1, 41 }, { { 5, 41 }, -1, -1 }, { { 4, 41 }, 0, 4 } } do
      assert.error_matches(function()
        ka.kernel(BLUR)(ka.empty({ 3, 37 }, "i32"), ka.zeros(case[1], "i32"), case[2])
        ka.sync()
      end, ("index %d is out of bounds"):format(case[3]), 1, true)
    end
  end)

  it("may stand within one axis of ka_at", function()
    local out = ka.zeros(100, "i32")
    ka.kernel [=[
      kernel void f(global int *out, global const int *a, global const int *b) {
        const ka_int i = ka_index();
        out[i] = ka_at(a, ({ int t = 0; for (int k = 0; k < 2; k++) t += b[i + k]; t; }), i);
      }]=](out, ka.arange(1, 300):reshape { 3, 100 }, ka.ones(101, "i32"))
    assert.array_equal(ka.arange(201, 300), out)
  end)

  it("is still checked when the body moves the counter, or the counter wraps", function()
    for _, loop in ipairs {
      "for (int k = 0; k < 2; k++) { k += 2; sum += a[ka_index() + k]; }",
      "for (int k = 0; k < 2; k++) { int *p = &k; *p = 2; sum += a[ka_index() + k]; }",
      "for (ulong k = -1; k <= -1; k++) sum += a[ka_index() + k + 1];",
    } do
      local text =
        "kernel void f(global int *out, global const int *a) { int sum = 0; %s out[ka_index()] = sum; }"
      assert.error_matches(function()
        ka.kernel(text:format(loop), { range = 100 })(ka.empty(100, "i32"), ka.zeros(101, "i32"))
        ka.sync()
      end, "index 101 is out of bounds", 1, true)
    end
  end)
end)

describe("a subscript that is a loop's counter", function()
  -- The loop stores in `x`, the middle four of twelve zeros; `ends` holds its bounds.
  local function launch(loop, first, last)
    local all = ka.zeros(12, "i32")
    local text = "kernel void f(global int *x, global int *ends, global const int *ones) { %s }"
    local ok, message = pcall(function()
      local ends = ka.array({ first, last }, "i32")
      ka.kernel(text:format(loop)):over(1, all:slice { 5, 8 }, ends, ka.ones(9, "i32"))
      ka.sync()
    end)
    assert.equal(0, all:slice({ 1, 4 }):count() + all:slice({ 9, 12 }):count(), loop)
    return ok and all:slice({ 5, 8 }):table() or message:match "index (%S+) is out of bounds"
  end

  local function plain(type, bound)
    return ("for (%s k = ends[0]; k < %s; k++) x[k] = ones[k];"):format(type, bound or "ends[1]")
  end

  it("reaches both ends of the shortest array, and no further #grind", function()
    for _, type in ipairs { "int", "long", "uint", "size_t" } do
      assert.same({ 1, 1, 1, 1 }, launch(plain(type), 0, 4))
      assert.same({ 0, 1, 1, 0 }, launch(plain(type), 1, 3))
      assert.same({ 0, 0, 0, 0 }, launch(plain(type), 7, 7))
      assert.equal("4", launch(plain(type), 0, 5))
    end
    assert.equal("-1", launch(plain "int", -1, 3))
  end)

  it("may be left early by a loop whose bound is too large", function()
    local loop = "for (int k = ends[0]; k < ends[1]; k++) { if (k == 3) break; x[k] = 1; }"
    assert.same({ 1, 1, 1, 0 }, launch(loop, 0, 100))
  end)

  it("evaluates the bound once a turn", function()
    assert.same({ 1, 1, 0, 0 }, launch(plain("int", "ends[1]--"), 0, 4))
  end)

  local HEAD = "for (int k = ends[0]; k < ends[1]; k++) "
  for name, loop in pairs {
    ["the body raises the bound"] = HEAD .. "{ x[k] = 1; ends[1]++; }",
    ["the body raises the counter"] = HEAD .. "{ k += 4; x[k] = 1; }",
    ["it does so through a pointer"] = HEAD .. "{ int *p = &k; *p += 4; x[k] = 1; }",
    ["it does so through _Generic"] = HEAD .. "{ _Generic(0, int: k) += 4; x[k] = 1; }",
    ["or through a choice's address"] = HEAD
      .. "{ *&(__builtin_choose_expr(1, k, k)) = 4; x[k] = 1; }",
    ["or as its real part"] = HEAD .. "{ __real__(k) = 3; ++__extension__ k; x[k] = 1; }",
    ["a statement starts with __extension__"] = HEAD .. "{ __extension__ x[k + 4] = 1; }",
    ["or with __real__"] = HEAD .. "{ __real__ k += 4; x[k] = 1; }",
    ["the bound moves the counter"] = plain("int", "(k += 4, 4) + 1"),
    ["another variable hides the counter"] = HEAD .. "{ int k = 4; x[k] = 1; }",
    ["a constant hides it"] = HEAD .. "{ enum { k = 4 }; x[k] = 1; }",
    ["the test goes on after the bound"] = plain("int", "ends[1] || k < 6"),
    ["the test takes in the bound"] = "for (int k = ends[0]; k <= ends[1] + 1; k++) x[k] = 1;",
    ["a negative bound turns unsigned"] = plain("uint", "-ends[1]"),
    ["the bound is wider than the counter"] = plain("int", "(1L << 32) + ends[1]"),
    ["the bound is a fraction"] = plain("int", "ends[1] + 1.5f"),
  } do
    it("is reported when " .. name, function()
      assert.equal("4", launch(loop, 0, 3))
    end)
  end

  -- The counter then has no set value, so there is no outcome to test.
  it("keeps its checks where a jump may enter the loop", function()
    local function is_counted(loop)
      local k = ka.kernel("kernel void f(global int *x, global int *ends) {" .. loop .. "}")
      return k:source(ka.zeros(4, "i32"), ka.zeros(4, "i32")):find ", !ka_covered," ~= nil
    end
    assert.is_false(is_counted("if (ends[2]) goto in;" .. HEAD .. "if (k) in: x[k] = 1;"))
    assert.is_false(is_counted("switch (ends[2]) { case 0:" .. HEAD .. "{ case 1: x[k] = 1; } }"))
    local sweeps = require("kalua.core").traits(ka.device()).sweeps
    assert.equal(sweeps, is_counted(HEAD .. "x[k] = 1;"))
  end)
end)

describe("a subscript that only seems to be in bounds", function()
  local ITEMS = 100000 -- so that a sweep's stretches are long, whatever the kernel

  local function launch(body, ...)
    local text = [[
      kernel void f(global int *out, global const int *a, int p, long q) {
        const ka_int i = ka_index();
        int sum = 0, j = i;
        %s
        out[i] = sum;
      }]]
    local out = ka.zeros(ITEMS, "i32")
    ka.kernel(text:format(body), { range = ITEMS })(out, ka.ones(ITEMS + 1, "i32"), ...)
    return out:sum()
  end

  for name, body in pairs {
    ["an int overflows before it is widened"] = "sum = a[p * p + q + i];",
    ["a long starts as an int that overflowed"] = "long k = p * p; sum = a[k + q + i];",
    ["a cast hides the taking of an address"] = "int *r = (int *)(size_t)&j; *r += 2; sum = a[j];",
    ["a cast to a const pointer does"] = "int *r = (int *const)&j; *r += 2; sum = a[j];",
    ["an enum's constant hides a variable"] = "{ enum { one = 1, j = 100001 }; sum = a[j]; }",
    ["a goto returns to a finished loop"] = [[
      for (int k = 0; k < 2; k++) { again: sum += a[i + k]; }
      if (sum < 3) goto again;]],
  } do
    it("is reported when " .. name, function()
      refuses(function()
        launch(body, 65536, -2 ^ 32)
      end, "out of bounds")
    end)
  end

  it("may have large parts that cancel", function()
    assert.equal(ITEMS, launch("sum = a[q + i + p - q];", 1, 2 ^ 40))
  end)
end)
