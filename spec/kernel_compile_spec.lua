local ka = require "kalua"
local kernels = require "spec.support.kernels"
local lfs = require "lfs"
local support = require "spec.support"
require "kalua.busted"

local refuses = kernels.refuses

local function first_value(k)
  local x = ka.zeros(1, "i32")
  k(x)
  return x[1]
end

-- What the preprocessor makes of `text`, without its white space. Nothing is compiled.
local function expand(definitions, text)
  local k = ka.kernel(definitions .. "\nkernel void k() { FROM " .. text .. " TO; }", { range = 1 })
  return (k:source():match("FROM(.*)TO;"):gsub("%s", ""))
end

local function refuses_source(text, ...)
  return refuses(function()
    ka.kernel(text, { range = 1 }):source()
  end, ...)
end

describe("the preprocessor", function()
  local CASES = {
    { "#ifndef M_PI_F\n#define M_PI_F 3\n#endif", "M_PI_F", "M_PI_F" },
    { "#if FLT_MANT_DIG == 24 && INT_MIN < 0 && defined NAN\n#define R 1\n#endif", "R", "1" },
    { "#if defined(__has_builtin) && __has_builtin(x)\n#define Q 1\n#endif", "Q", "Q" },
    { "#define A B\n#define B A", "A B", "AB" },
    { "#define f(a) a*g\n#define g(a) f(a)", "f(2)(9)", "2*9*g" },
    {
      "#define S(x) #x\n#define X(x) S(x)\n#define N 4",
      'S(N) X(N) S("a\\n")',
      '"N""4""\\"a\\\\n\\""',
    },
    { "#define P(a, b, c) a##b##c", "P(1,2,3) P(,4,5) P(6,,7) P(,,)", "1234567" },
    { "#define L(f, ...) g(f, ##__VA_ARGS__)", "L(1) L(1, 2, (3, 4))", "g(1)g(1,2,(3,4))" },
    { "#define L(rest...) [rest]", "L() L(1, 2)", "[][1,2]" },
    { "#define F() 1\n#define G (2)", "F F() G", "F1(2)" },
    { "#define LONG 1 + \\\n 2 /* a\nb */ + 3 // c", "LONG", "1+2+3" },
    { "#define F(a) a", "F(1\n#if 0\n2\n#else\n3\n#endif\n)", "13" },
    { "#define A 1\n#undef A\n#ifndef A\n#define B 2\n#endif", "A B", "A2" },
    {
      "#if 0\ndon't\n#if 1\n#error no\n#endif\n#elif -1 < 0u\n#define R 1\n#elif 1 || 1 / 0\n#define R 2\n#endif",
      "R",
      "2",
    },
    {
      "#define D 3\n#if defined(D) && !defined E && (D << 2) % 5 == 2 ? 1 : 0\n#define R 1\n#endif",
      "R",
      "1",
    },
    {
      "#if (-9223372036854775807 - 1) / -1 && __OPENCL_C_VERSION__ >= CL_VERSION_1_2\n#define R 1\n#endif",
      "R",
      "1",
    },
    {
      '#define N 4\n#define HINT _Pragma("unroll N")',
      "\n#pragma unroll N\nHINT",
      "#pragmaunroll4#pragmaunroll4",
    },
  }
  for _, case in ipairs(CASES) do
    it("expands " .. case[2]:gsub("%s+", " "), function()
      assert.equal(case[3], expand(case[1], case[2]))
    end)
  end

  it("keeps apart tokens that macros put side by side", function()
    assert.equal(
      3,
      first_value(
        ka.kernel "#define NEG -1\n#define ID(a) a\nkernel void k(global int *x) { ID(int)ID(y) = 2-NEG; x[0] = y; }"
      )
    )
  end)

  it("knows the device's extensions", function()
    assert.equal(
      ka.device().fp64 and "yes" or "no",
      expand("#ifdef cl_khr_fp64\n#define R yes\n#else\n#define R no\n#endif", "R")
    )
  end)

  it("names each mistake and its line", function()
    refuses_source("\n#error too " .. "old", ":2: #error too old")
    refuses_source("#if 1\n", "no #endif")
    refuses_source("#else\n", "no #if")
    refuses_source("#if 1 / 0\n#endif", "divides by zero")
    refuses_source("#if KA_GROUP_SIZE > 4\n#endif", "KA_GROUP_SIZE", "plain `if`")
    refuses_source("#define F(a, b) a\nF(1)", "takes 2 arguments, not 1")
    refuses_source("#define F(a) a\nF(1", "never closed")
    refuses_source("/* open", "never closed")
    refuses_source('#include "absent.h"', "absent.h", "`include`")
    refuses_source("k\0e\0r\0", "UTF-16")
    refuses_source("", "no kernel")
    refuses_source("kernel void k() { f(1; }", "'('")
    refuses_source("kernel void k(float *x) {}", "global float *x")
    refuses_source(
      "int f(int n) { return g(n); } int g(int n) { return f(n); } kernel void k() { f(1); }",
      "calls itself"
    )
  end)

  it("refuses input past its limits at once", function()
    local doubling = "#define A0 x x\n"
    for i = 1, 40 do
      doubling = doubling .. ("#define A%d A%d A%d\n"):format(i, i - 1, i - 1)
    end
    refuses_source(doubling .. "A40", "limit", "tokens")
    refuses_source((" "):rep(2 ^ 24 + 1), "limit")
    refuses_source("kernel void k() {" .. ("("):rep(1e5) .. (")"):rep(1e5) .. ";}", "limit of 200")
    refuses_source("kernel void k() {" .. ("if (1) "):rep(1e5) .. ";}", "limit of 200")
    refuses_source("#define F(a) a\n" .. ("F("):rep(1e3) .. (")"):rep(1e3), "limit of 200")
    refuses_source("#if " .. ("!"):rep(1e5) .. "1\n#endif", "limit of 200")
    local folder = support.folder { ["k.cl"] = '#include "k.cl"' }
    refuses(function()
      first_value(ka.kernel { file = folder .. "/k.cl" })
    end, "limit of 64")
  end)

  it("takes a table of 50,000 numbers on one line", function()
    local text = "constant uchar t[] = {"
      .. ("1,"):rep(5e4)
      .. "7}; kernel void k(global int *x) { x[0] = t[50000]; }"
    assert.equal(7, first_value(ka.kernel(text)))
  end)
end)

describe("a kernel's files", function()
  local KERNEL =
    '#include "a.h"\n#include "a.h"\nkernel void k(global int *x) {\n  x[0] = value();\n}\n'
  local function files(b)
    return {
      ["k.cl"] = KERNEL,
      ["a.h"] = "#pragma once\n#include <b.h>\nint value(void) { return B; }\n",
      ["more/b.h"] = b,
    }
  end

  it("are read afresh when a nested header changes, whatever its size and time", function()
    local folder = support.folder(files "#define B 1\n")
    local options, header =
      { file = folder .. "/k.cl", include = { folder .. "/more" } }, folder .. "/more/b.h"
    local script = ('local ka = require "kalua"; local x = ka.zeros(1, "i32"); ka.kernel{file = %q, include = %q}(x); print(x[1])'):format(
      options.file,
      options.include[1]
    )
    assert.equal(1, first_value(ka.kernel(options)))
    local time = lfs.attributes(header, "modification")
    lfs.touch(support.write(header, "#define B 2\n"), time, time)
    assert.equal("2\n", support.script(script).stdout)
    assert.equal(2, first_value(ka.kernel(options)))
  end)

  it("may have a byte-order mark, CRLF, accents and no final newline", function()
    local saved = {}
    for name, text in pairs(files "#define B \\\n 1 // d\195\169j\195\160 \233\n") do
      saved[name] = "\239\187\191" .. text:gsub("\n$", ""):gsub("\n", "\r\n")
    end
    local folder = support.folder(saved)
    assert.equal(
      1,
      first_value(ka.kernel { file = folder .. "/k.cl", include = folder .. "/more" })
    )
  end)

  it("are found beside the script #once", function()
    local folder = support.folder {
      ["main.lua"] = 'local ka = require "kalua"; local x = ka.zeros(1, "i32"); ka.kernel{file = "k.cl"}(x); print(x[1])',
      ["k.cl"] = KERNEL,
      ["a.h"] = "#define value() 1",
    }
    assert.equal("1\n", support.run({ folder .. "/main.lua" }, { cwd = "/" }).stdout)
    refuses(function()
      ka.kernel { file = folder .. "/none.cl" }
    end, "none.cl", "No such file")
  end)
end)

describe("a build error", function()
  it("shows the line of a file, or of a header", function()
    local folder = support.folder {
      ["k.cl"] = "kernel void k(global int *x) {\n  x[0] = missing;\n}",
      ["uses.cl"] = '#include "a.h"\nkernel void k(global int *x) {}',
      ["a.h"] = "int unused(void) {\n  return absent;\n}",
    }
    refuses(function()
      first_value(ka.kernel { file = folder .. "/k.cl" })
    end, "k.cl:2:", "'missing'", "x[0] = missing;")
    refuses(function()
      first_value(ka.kernel { file = folder .. "/uses.cl" })
    end, "a.h:2:", "return absent;")
  end)

  it("shows the line of the script that holds the string", function()
    local line = debug.getinfo(1, "l").currentline
    local text = [[
      kernel void k(global int *x) {
        x[0] = nowhere;
      }]]
    local message = refuses(function()
      first_value(ka.kernel(text))
    end, "kernel_compile_spec.lua:" .. line + 3 .. ":", "x[0] = nowhere;")
    assert.not_matches("KA_", message)
  end)

  it("counts the lines of a string that was put together", function()
    refuses(function()
      first_value(ka.kernel("kernel void k(global int *x) {" .. "\n x[0] = no" .. "body; }"))
    end, "kernel string at", "]:2:", "nobody")
  end)

  it("comes of a pointer to the wrong type", function()
    refuses(function()
      ka.kernel "kernel void k(global short *x) { ka_atomic_add(&x[0], 1); }"(ka.zeros(1, "i16"))
    end, "does not compile", "ka_atomic_add(&x[0], 1)")
  end)

  it("names a built-in function as the user did", function()
    refuses(function()
      first_value(ka.kernel "kernel void k(global int *x) { x[0] = sqrt(x); }")
    end, "'sqrt'")
  end)

  it("names a function that is declared but never defined", function()
    refuses_source("int f(int);\nkernel void k() { f(1); }", ":2:", "'f' is declared but")
  end)

  it("refuses private data that would overflow a CPU's stack", function()
    local calls = ka.kernel(kernels.SAXPY):source(ka.ones(1), 1, ka.ones(1), ka.ones(1))
    if not ka.device().platform:find "Portable" and not calls:find "define KA_CALLABLE 1" then
      return pending "private arrays lie on a thread's stack only on PoCL and in a called sweep"
    end
    for _, body in ipairs {
      "volatile int big[1 << 24];",
      "typedef struct { int a[1 << 24]; } block; volatile block big;",
      "volatile int first[3 << 18]; { volatile int small, big[3 << 18]; }",
    } do
      refuses(function()
        first_value(ka.kernel("kernel void k(global int *x) {" .. body .. "}"))
      end, "'big' takes private memory past the limit")
    end
    local apart = "{ int a[3 << 18]; } { int b[3 << 18]; } int c[2] = {4, 5}; x[0] = c[1];"
    assert.equal(
      5,
      first_value(ka.kernel("kernel void k(global int *x) {" .. apart .. "}", { group = 1 }))
    )
  end)
end)
