local open_terminal = require "spec.support.terminal"
local support = require "spec.support"

local LONG_KERNEL = "spin = ka.kernel 'kernel void spin(global uint *x, long n) {"
  .. " for (long i = 0; i < n; i++) x[0] ^= (x[0] << 13 ^ x[0] >> 7) + i; }'"

describe("the prompt, in a pipe #once", function()
  local function printed(input)
    local result = support.run({}, { input = input })
    assert.same({ 0, "" }, { result.status, result.stderr })
    return result.stdout
  end

  it("prints the values of expressions and nothing else", function()
    assert.equal(
      "3\n1\tnil\ttext\n4\nout",
      printed '1 + 2\nx = 4\n1, nil, "text"\n=x\nx;\nio.write "out"'
    )
  end)

  it("reads on until an entry is complete", function()
    assert.equal(
      "6\n3\na\nb\n",
      printed "function f(x)\n  return 2 * x\nend\nf(3)\n1 +\n2\n[[a\nb]]\n"
    )
  end)

  it("keeps locals, apart from the globals", function()
    local input = "local a, type = 1, 2 local function f() return a end\nlocal a = a + 10\n"
      .. "do local b = 5 end\na = a + 1\na, type, f(), b, _G.a, _G.type(1)\n"
    assert.equal("12\t2\t1\tnil\tnil\tnumber\n", printed(input))
  end)

  it("shares each local with the functions that captured it, as a script would", function()
    local input = [[
      local n = 0 local function add() n = n + 1 end
      add()
      n
      function get() return n end
      local n = 10
      n, get()
      shadowed = 5
      local shadowed
      shadowed, _G.shadowed
      local step = 1 function total() local sum = 0 for _ = 1, 1000 do sum = sum + step end return sum end
      total()
      step = 2
      total()]]
    assert.equal("1\n10\t1\nnil\t5\n1000\n2000\n", printed(input))
  end)

  it("takes `help` alone for a call of it", function()
    assert.equal(printed "help()", printed "help")
  end)

  it("works on when the standard globals are overwritten", function()
    assert.equal("{a = 1}\n2\n", printed "next, type, table = 1, 2, 3\n{a = 1}\nka.ones(2):sum()")
  end)

  it("takes a byte-order mark, a shebang and CRLF", function()
    assert.equal("2\n", printed "\xEF\xBB\xBF#!/usr/bin/env kalua\r\nx = 1 -- café\r\nx + 1\r\n")
  end)

  it("shows tables in Lua's syntax, with cycles and long lists cut short", function()
    assert.equal('{1, "a\\n", [true] = {}, x = {2}}\n', printed '{1, "a\\n", x = {2}, [true] = {}}')
    assert.equal("{t = <cycle>}\n", printed "t = {} t.t = t\nt")
    assert.matches(
      "100, ... 900 more",
      printed "ka.arange(1, 1000):table()":gsub("%s+", " "),
      1,
      true
    )
  end)

  it("shows arrays, devices and kernels", function()
    assert.matches("1, 2, 3.*i32", printed "ka.arange(1, 3)")
    assert.matches("x =.*1, 2, 3", printed "{x = ka.arange(1, 3)}")
    assert.equal("true\n", printed "tostring(ka.device()):find(ka.device().name, 1, true) ~= nil")
    assert.matches("spin", printed(LONG_KERNEL .. "\nspin"))
  end)

  it("goes on after an error, and ends with status 1", function()
    local result = support.run({}, { input = "error 'boom'\nx = = 1\n'after'\nf(" })
    assert.same({ 1, "after\n" }, { result.status, result.stdout })
    assert.matches("^kalua: stdin:1: boom\n[^\n]*near '='\n[^\n]*near '<eof>'\n$", result.stderr)
  end)
end)

describe("the prompt, on a terminal #once", function()
  local terminal, state

  local function start(...)
    terminal = open_terminal(
      { ... },
      { XDG_STATE_HOME = state, KALUA_CACHE_DIR = state .. "/cache" }
    )
    terminal:expect "\n>$"
  end

  -- Interrupts the line once it is running.
  local function interrupt(line)
    terminal:enter(('print("run" .. "ning %d") %s'):format(#line, line))
    terminal:expect(("running %d$"):format(#line))
    terminal:press "C-c"
    terminal:expect(("running %d\n[^\n]*interrupted\n>$"):format(#line))
  end

  before_each(function()
    state = support.folder()
    start()
  end)

  after_each(function()
    terminal:close()
  end)

  it("takes entries of several lines, and leaves on Ctrl-D", function()
    terminal:enter "for _, word in ipairs { 'né' } do"
    terminal:expect "\n>>$"
    terminal:enter "print(word .. #word) end"
    terminal:expect "\nné3\n>$"
    terminal:press "C-d"
    terminal:expect "exit status 0"
  end)

  it("remembers lines from one run to the next", function()
    terminal:enter "6 * 7"
    terminal:expect "\n42\n>$"
    terminal:close()
    start()
    terminal:press("Up", "Enter")
    terminal:expect "> 6 %* 7\n42\n>$"
  end)

  it("completes globals, locals, fields and methods", function()
    terminal:enter "local samples = ka.zer\t({2, 3})"
    terminal:expect "ka.zeros%({2, 3}%)\n>$"
    terminal:enter "tostr\t(samp\t:resh\t(6).nd\t)"
    terminal:expect "tostring%(samples:reshape%(6%).nd%)\nnil\n>$"
    terminal:enter "samples.nd\t"
    terminal:expect "samples.ndim\n2\n>$"
    terminal:type "ka.empty\t"
    terminal:expect "\nempty +empty_like\n> ka.empty$"
  end)

  it("drops a half-typed entry on Ctrl-C", function()
    terminal:enter "do"
    terminal:type "nonsense"
    terminal:expect ">> nonsense$"
    terminal:press "C-c"
    terminal:expect "\n>$"
    terminal:enter "1 + 1"
    terminal:expect "\n2\n>$"
  end)

  it("comes back from loops on Ctrl-C, compiled ones too, with its variables", function()
    local module = support.folder { ["m.lua"] = "local n = 0 while true do n = n + 1 end" }
      .. "/m.lua"
    terminal:enter "kept = 41"
    interrupt "while true do end"
    interrupt(("dofile %q"):format(module))
    interrupt "repeat pcall(function() while true do end end) until false"
    interrupt "coroutine.wrap(function() for _ = 1, math.huge do end end)()"
    interrupt "ka.bench(function() end, {seconds = 1000})"
    terminal:enter "kept + 1, (jit.status())"
    terminal:expect "\n42%s+true\n>$"
  end)

  it("comes back from a wait on Ctrl-C", function()
    terminal:enter(LONG_KERNEL)
    terminal:enter "x = ka.ones(1, 'u32') spin(x, 1) ka.sync() kept = 41"
    interrupt "spin(x, 2^50) ka.sync()"
    terminal:enter "kept + 1"
    terminal:expect "\n42\n>$"
    terminal:press "C-d"
    terminal:expect "exit status 0"
  end)

  it("survives a division by zero in a kernel after a Ctrl-C", function()
    terminal:enter "divide = ka.kernel 'kernel void d(global int *x) { x[1] = 7 / x[0]; }'"
    terminal:enter "x = ka.zeros(100000, 'i32')"
    interrupt "while true do end"
    terminal:enter "divide(x) ka.sync() print(#x)"
    terminal:expect "\n100000\n>$"
  end)

  it("survives Ctrl-C during compiles", function()
    terminal:enter "x, n = ka.zeros(100000), 0"
    terminal:enter "function step() n = n + 1 x = ka.map('x + ' .. n .. os.time(), {x = x}) end"
    for round = 1, 12 do
      terminal:enter(("print(%d) while true do step() end"):format(round))
      terminal:expect(("\n%d%%f[%%D]"):format(round))
      support.shell { "sleep", 0.05 * round }
      terminal:press "C-c"
      assert.equal("interrupted", terminal:expect(("\n%d\n[^\n]*: ([^\n]*)\n"):format(round)))
    end
  end)

  it("says that it is compiling, and takes that back", function()
    local recorded = terminal:record()
    terminal:enter(LONG_KERNEL)
    terminal:enter "spin(ka.ones(1, 'u32'), 1) ka.sync() print(6 * 7)"
    terminal:expect "\n42\n>$"
    assert.matches("compiling spin", recorded())
    assert.not_matches("compiling", terminal:screen())
  end)

  it("opens after a script with -i", function()
    terminal:close()
    start("-i", support.folder { ["s.lua"] = "answer = 42" } .. "/s.lua")
    terminal:enter "answer"
    terminal:expect "\n42\n>$"
  end)
end)

describe("a script on a terminal #once", function()
  for name, work in pairs {
    ["a loop"] = "print 'running' while true do end",
    ["a wait"] = LONG_KERNEL
      .. " x = ka.ones(1, 'u32') spin(x, 1) ka.sync() spin(x, 2^50) print 'running' ka.sync()",
  } do
    it("ends on Ctrl-C during " .. name, function()
      local terminal = open_terminal { "-e", "ka = require 'kalua' " .. work }
      finally(function()
        terminal:close()
      end)
      terminal:expect "running"
      terminal:press "C-c"
      terminal:expect "exit status 130"
    end)
  end
end)
