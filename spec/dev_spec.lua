-- The project's own checks must notice what they are there for.
local support = require "spec.support"

describe("the leak check #once", function()
  it("fails a spec that keeps an array, and passes one that drops it", function()
    local folder = support.folder {
      ["leak_spec.lua"] = [[
        local ka, kept = require "kalua", {}
        it("drops", function() ka.zeros(1000) end)
        it("keeps", function() kept[1] = ka.zeros(1000) end)
        it("follows", function() assert(kept[1]) end)]],
    }
    local result = support.run { "--spec", folder }
    assert.equal(1, result.status)
    assert.matches(" / 1 error / .*'keeps' leaked %d+ bytes", result.stdout)
  end)
end)

describe("the check of the layers #once", function()
  local function complaints(path, header)
    local folder = support.folder { [path] = "// A file.\n#include " .. header }
    local result = support.run({ support.root .. "/.ci/layers.lua", path }, { cwd = folder })
    assert.equal(result.stderr == "", result.status == 0)
    return result.stderr
  end

  it("allows includes that point down", function()
    assert.equal("", complaints("host/formats/a.c", '"runtime/array.h"'))
    assert.equal("", complaints("host/runtime/a.h", "<CL/cl.h>"))
    assert.equal("", complaints("host/bind/a.c", "<lauxlib.h>"))
    assert.equal("", complaints("host/support/a.c", "<sys/stat.h>"))
  end)

  it("refuses those that point up, OpenCL below the runtime, and Lua below the bindings", function()
    assert.equal(
      "host/runtime/a.c:2: runtime/ may not include bind/bind.h\n",
      complaints("host/runtime/a.c", '"bind/bind.h"')
    )
    assert.matches("may not", complaints("host/support/a.c", '"../compiler/plan.h"'))
    assert.matches("may not", complaints("host/compiler/a.c", "<CL/cl.h>"))
    assert.matches("may not", complaints("host/formats/a.c", "<luajit.h>"))
    assert.matches("no place for extra/", complaints("host/extra/a.c", "<stdio.h>"))
  end)
end)
