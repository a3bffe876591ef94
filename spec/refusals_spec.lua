-- Rarer mistakes, and input past each limit: all get an error in words, and none a compile.
local ka = require "kalua"
local kernels = require "spec.support.kernels"
local refuses = require "spec.support.refusal_by_text"
local support = require "spec.support"

local EMPTY = "\nkernel void f(global int *x) {}"

local function body(statements)
  return "kernel void f(global int *x) {\n" .. statements .. "\n}"
end

local function numbered(count, format, separator)
  local parts = kernels.list(count, function(i)
    return format:format(i, i - 1, i)
  end)
  return table.concat(parts, separator)
end

local function generated(source)
  return ka.kernel(source):source(ka.zeros(4, "i32"))
end

local function each_refused(cases)
  for _, case in ipairs(cases) do
    it(case[1], function()
      refuses(case[1], generated, case[2])
    end)
  end
end

describe("the preprocessor says #once", function()
  each_refused {
    { "expected a whole number, not 1.5", "#if 1.5\n#endif" .. EMPTY },
    { "'defined' needs a name", "#if defined 3\n#endif" .. EMPTY },
    { "unexpected '2' in this expression", "#if 1 2\n#endif" .. EMPTY },
    { "#ifdef needs a name", "#ifdef\n#endif" .. EMPTY },
    { "#define needs a name", "#define 3 4" .. EMPTY },
    { "the parameter list of the macro 'F' is malformed", "#define F(a b) a" .. EMPTY },
    { "'##' cannot begin or end a macro", "#define F(a) a ##" .. EMPTY },
    { "'+' and '/' cannot be pasted", "#define F(a, b) a ## b\nF(+, /)" .. EMPTY },
    { "#include needs a file name in quotes", "#define NAME 3\n#include NAME" .. EMPTY },
    { "cannot read the directive #import", "#import x" .. EMPTY },
    { "stray '#'", body "x[0] = 1 # 2;" },
    { "#if nests deeper than the limit", ("#if 1\n"):rep(1000) .. ("#endif\n"):rep(1000) .. EMPTY },
    { "takes the source past the limit", (" "):rep(2 ^ 25) .. EMPTY },
  }

  it("what each operator of #if gives, as C does", function()
    for _, truth in ipairs {
      "~0 == -1 && +1 == 1 && 1 != 2",
      "-8 >> 1 == -4 && -1u >> 63 == 1",
      "2 > 1 && 2 >= 2 && !(2 > 2) && -1 > 0u",
      "(6 | 3) == 7 && (6 ^ 3) == 5 && (6 & 3) == 2 && 6 + 3 == 9",
    } do
      local source = ("#if %s\n#error holds\n#else\n#error fails\n#endif"):format(truth)
      refuses("holds", generated, source .. EMPTY)
    end
  end)
end)

describe("the reader of kernels says #once", function()
  each_refused {
    { "this '{' is never closed", "kernel void f(global int *x) {" },
    { "expected '(' after this keyword", body "if x[0] = 1;" },
    { "needs a type and a name", "kernel void f(global int *x, 3) {}" },
    { "parameters", "kernel void f(" .. numbered(1000, "int a%d", ", ") .. ") {}" },
    { "needs one index for each dimension of 'x'", body "ka_at(x, 0) = ka_at(x, 0, 0);" },
    { "'x' is reassigned, so ka_at cannot follow it", body "x++; ka_at(x, 0) = 1;" },
    { "checked accesses", body(("x[x[0]] = 1;"):rep(40000)) },
    { "needs three positive numbers", "__attribute__((reqd_work_group_size(0, 1, 1)))" .. EMPTY },
    {
      "calls nest deeper than the limit",
      numbered(1000, "void g%d(void); void g%d(void) { g%d(); }", "\n") .. body "g0();",
    },
  }
end)

describe("the API refuses #once", function()
  it("options that are not a table of names", function()
    refuses("options must be a table, not a number", ka.bench, print, 5)
    refuses("options are given by name, as in {seconds = ...}", ka.bench, print, { 5 })
  end)

  it("a list that counts from 0, and scratch of no whole size", function()
    refuses("this table has the key 0", ka.array, { [0] = 2, 3 })
    refuses("the count must be a whole number from 0, not -1", ka.scratch, -1)
  end)

  it("structs that are too large or too deep", function()
    local fields = kernels.list(32, function(i)
      return { "f" .. i, "f64" }
    end)
    local wide = ka.struct("wide", fields)
    for _, field in ipairs(fields) do
      field[2] = wide
    end
    refuses("huge takes 8192 bytes, and the limit is", ka.struct, "huge", fields)
    refuses("structs nest at most", function()
      local inner = "u8"
      for depth = 1, 100 do
        inner = ka.struct("level" .. depth, { { "inner", inner } })
      end
    end)
  end)

  it("to save a freed array, or to a path that is too long", function()
    local freed, folder = ka.zeros(1), support.folder()
    freed:free()
    refuses("freed", ka.save, folder .. "/a.npz", { a = freed })
    refuses("is too long", ka.save, folder .. ("/a"):rep(3000) .. ".npy", ka.zeros(1))
  end)

  it("a plain launch against the kernel's required group, or its struct's size", function()
    local program = ka.program [=[
      typedef struct { int a, b; } pair;
      __attribute__((reqd_work_group_size(4, 1, 1))) kernel void f(global pair *p) {}]=]
    local pair = ka.struct("two_ints", { { "a", "i32" }, { "b", "i32" } })
    local single = ka.struct("one_int", { { "a", "i32" } })
    refuses(
      "requires group = {4, 1, 1}",
      program.f:with { global = 8, group = 2 },
      ka.zeros(8, pair)
    )
    refuses("structs of 8 bytes", program.f:with { global = 8 }, ka.zeros(8, single))
  end)
end)

describe("a launch #once", function()
  it("refuses ka_len of what is not an array parameter", function()
    local k = ka.kernel(body "int n = 3; x[0] = ka_len(n);")
    refuses(
      "ka_len takes the name of one of the kernel's own array parameters",
      k,
      ka.zeros(1, "i32")
    )
  end)

  it("refuses an array past the device's constant memory", function()
    local k = ka.kernel "kernel void f(global int *x, constant uchar *table) { x[0] = table[0]; }"
    refuses("of constant memory", k, ka.zeros(1, "i32"), ka.empty(2 ^ 26, "u8"))
  end)

  it('refuses an array too long for index = "i32"', function()
    if ka.device().max_allocation <= 2 ^ 31 then return pending "the device has no such array" end
    local k =
      ka.kernel("kernel void f(global uchar *x) { x[0] = 1; }", { index = "i32", range = 1 })
    refuses('too many for index = "i32"', k, ka.empty(2 ^ 31 + 1, "u8"))
  end)

  it("refuses scratch whose size overflows", function()
    local k =
      ka.kernel("kernel void f(local double16 *a, local double16 *b) {}", { range = 1, group = 1 })
    refuses("bytes of local memory", k, ka.scratch(2 ^ 53), ka.scratch(2 ^ 53))
  end)

  it("refuses structs passed by value past their room", function()
    local fields = kernels.list(256, function(i)
      return { "f" .. i, "i64" }
    end)
    local value = {}
    for _, field in ipairs(fields) do
      value[field[1]] = 0
    end
    local text = "kernel void f(" .. numbered(40, "wide p%d", ", ") .. ") {}"
    local k = ka.kernel(text, { types = { ka.struct("wide", fields) }, range = 1 })
    refuses(
      "the values passed are too large",
      k,
      unpack(kernels.list(40, function()
        return value
      end))
    )
  end)
end)

describe("a plain program's launch #once", function()
  local SOURCE = [[
    typedef struct { int a, b; } pair;
    kernel void add(global int *to, global const int *from) { to[get_global_id(0)] += from[get_global_id(0)]; }
    kernel void take(pair p) {}]]

  it("refuses a struct that it was not told of", function()
    refuses(
      "list it in the `types` option",
      ka.program(SOURCE).take:with { global = 1 },
      { a = 1, b = 2 }
    )
  end)

  it("refuses more items than one launch may have", function()
    local a = ka.zeros(4, "i32")
    refuses("too large for one launch", ka.program(SOURCE).add:with { global = 2 ^ 32 }, a, a)
  end)

  it("refuses views that overlap in part, and takes the same view twice", function()
    local add, a = ka.program(SOURCE).add:with { global = 2 }, ka.array({ 1, 2, 3, 4 }, "i32")
    refuses("overlap", add, a:slice { 2, 3 }, a:slice { 3, 4 })
    add(a:slice { 2, 3 }, a:slice { 2, 3 })
    assert.same({ 1, 4, 6, 4 }, a:table())
  end)
end)
