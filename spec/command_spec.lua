local ka = require "kalua"
local support = require "spec.support"

local NO_DRIVER = { env = { OCL_ICD_VENDORS = support.folder() } }

local FAULT = [==[
local ka = require "kalua"
ka.kernel [=[kernel void peek(global int *x) { for (int i = 0; i < x[0]; i++) x[0] -= x[i + 1]; }]=](ka.ones(1, "i32"))
]==]

local function output(result)
  assert.same({ 0, "" }, { result.status, result.stderr })
  return result.stdout
end

local function failure(result)
  assert.equal(1, result.status)
  return result.stderr
end

describe("the command #once", function()
  local folder = support.folder {
    ["args.lua"] = "for i = -4, #arg do io.write(tostring(arg[i]), ' ') end print(...)",
    ["greet.lua"] = "greeting = 'hello'",
    ["app/main.lua"] = "print(require 'near', (require 'nested'))",
    ["app/near.lua"] = "return 1",
    ["app/nested/init.lua"] = "return 2",
    ["closed.lua"] = "local a = 1\nreturn [[\n  z = x[y[i]] + 1;\n]]",
  }

  describe("behaves as luajit does", function()
    for _, case in ipairs {
      { "-e", "x = 1", "-e", "print(x)" },
      { "-eprint(#arg)" },
      { "-l", "greet", "-e", "print(greeting)" },
      { "-e", "", "-e", "", "args.lua", "a b", "-e", "" },
      { "-e", "", "-O3", "--", "args.lua", "--devices" },
      { "-joff", "-e", "print((jit.status()))" },
      { "-", "one", "two", input = "print(arg[0], ...)" },
      { "-e", "os.exit(3)" },
      { "-e", "error 'boom'" },
      { "-e", "error {}" },
      { "-e", "error()" },
      { "-e", "x = = 1" },
      { "-e", "print(pcall(debug.getlocal, 4, 1), coroutine.running())" },
      { "-e", "keep = newproxy(true) getmetatable(keep).__gc = function() print 'closed' end" },
      { "-e", "print(x)", env = { LUA_INIT = "x = 5" } },
      { "missing.lua" },
      { "-e" },
      { "-z" },
    } do
      it("given " .. table.concat(case, " "), function()
        local options = { cwd = folder, input = case.input, env = case.env }
        local ours, theirs =
          support.run(case, options), support.shell({ "luajit", unpack(case) }, options)
        assert.same({ theirs.status, theirs.stdout }, { ours.status, ours.stdout })
        assert.equal(theirs.stderr == "", ours.stderr == "")
      end)
    end
  end)

  it("runs a script by its shebang, with CRLF, accents and no final newline", function()
    local script = support.folder {
      run = ("#!%s\nprint(...) -- é\r\nprint 'b'"):format(support.kalua),
    } .. "/run"
    assert.equal("a\nb\n", output(support.shell(("chmod +x %s && %s a"):format(script, script))))
    assert.equal("1\n", output(support.script "\xEF\xBB\xBFprint(1)\r\n"))
  end)

  it("finds the modules beside the script, also through a link", function()
    assert.equal("1\t2\n", output(support.run { folder .. "/app/main.lua" }))
    require("lfs").link(folder .. "/app/main.lua", folder .. "/link.lua", true)
    assert.equal("1\t2\n", output(support.run { folder .. "/link.lua" }))
  end)

  it("gives a traceback of the user's frames alone", function()
    local message =
      failure(support.script "local function f()\n  require('kalua').load(1)\nend\nf()")
    assert.matches("^kalua: [^\n]*script.lua:2: load: .*script.lua:4: in main chunk\n$", message)
    assert.not_matches("\tkalua/", message)
  end)

  it("says when a subscript has closed a long string", function()
    local note = "the %]%] on line 3, as in x%[y%[i%]%], ends the string that %[%[ began on line 2"
    assert.matches(note, failure(support.run({ "closed.lua" }, { cwd = folder })))
    assert.matches(note, failure(support.run({ "-l", "closed" }, { cwd = folder })))
    assert.not_matches("note", failure(support.run { "-e", "a = [[x[i] ]] b = = 1" }))
  end)

  it("sets no globals in a script", function()
    assert.equal("nil\tnil\n", output(support.run { "-e", "require 'kalua' print(ka, help)" }))
  end)

  it("fails when a kernel's fault is still unreported at the end", function()
    assert.matches("peek.*out of", failure(support.script(FAULT)))
  end)

  it("shows its help and version, and loads the library, with no driver", function()
    assert.matches("%-%-devices", output(support.run({ "--help" }, NO_DRIVER)))
    assert.matches("^kalua %d+%.%d+%.%d+ %(LuaJIT", output(support.run({ "-v" }, NO_DRIVER)))
    assert.matches("install", failure(support.run({ "--devices" }, NO_DRIVER)))
  end)

  it("loads no driver and no large library until it needs one", function()
    local maps =
      output(support.run { "-e", "require 'kalua' print(io.open('/proc/self/maps'):read '*a')" })
    for _, library in ipairs { "libpocl", "libedit", "libzip", "libpng" } do
      assert.not_matches(library, maps)
    end
  end)

  it("lists the devices, and chooses one", function()
    local device = ka.devices()[1]
    local listing = output(support.run { "--device=1", "--devices" })
    assert.matches("%* 1 | " .. device.name:gsub("%p", "%%%0") .. " +| " .. device.type, listing)
    assert.matches("no such thing", failure(support.run { "--device", "no such thing", "-e", "" }))
  end)

  it("reports a profile and writes a trace, also on os.exit", function()
    local trace = support.folder() .. "/trace.json"
    local script = "require('kalua').ones(9):cumsum() print 'out' os.exit(3)"
    local result = support.run { "--profile", "--trace", trace, "-e", script }
    assert.same({ 3, "out\n" }, { result.status, result.stdout })
    assert.matches("cumsum", result.stderr)
    assert.is_table(require("dkjson").decode(support.read(trace)))
    assert.matches("cannot write", failure(support.run { "--trace", trace .. "/x", "-e", "" }))
  end)

  it("has each option in its man page", function()
    local page = support.read(support.root .. "/docs/kalua.1"):gsub("\\", "")
    for option in output(support.run { "--help" }):gmatch " (%-%-?%a+)" do
      assert.matches(" " .. option .. " ", page:gsub("\n", " "), 1, true)
    end
  end)
end)
