local core = require "kalua.core"
local help = require "kalua.internal.help"
local ka = require "kalua"
local support = require "spec.support"

describe("help #once", function()
  it("explains a function, with its options", function()
    local text = support.run({}, { input = "help(ka.save)" }).stdout
    assert.matches("^ka.save%(path, value, options%?%)\n\nWrites an array", text)
    assert.matches("\n    compress%?: boolean +Deflate", text)
  end)

  it("knows every public function and method", function()
    for owner, members in pairs { ka = ka, Array = core.Array, Kernel = core.Kernel } do
      for name, member in pairs(members) do
        local text = type(member) == "function" and help.text(member) or help.text(name)
        assert.matches(
          "[.:]" .. name .. "%f[%W]",
          text,
          1,
          false,
          owner .. "." .. name .. " has no doc comment"
        )
      end
    end
  end)

  it("finds names, topics and objects", function()
    assert.equal(help.text(ka.save), help.text "save")
    assert.equal(help.text(ka.save), help.text "ka.save")
    assert.matches("ka.image%(path, a, options%?%) +Writes", help.text "files")
    assert.matches("^kalua.Array.*Methods:.* reshape", help.text(ka.zeros(1)))
    assert.matches("^kalua.Device", help.text(ka.device()))
    assert.matches("\nfiles +ka.save", help.text())
  end)

  it("says when it has nothing", function()
    for _, subject in ipairs { print, "nonsense", 5, {}, io.stdout, false } do
      assert.matches("^kalua has no help on", help.text(subject))
    end
  end)

  it("is built with annotations that declare every function", function()
    local declared = dofile(support.build .. "/generated/annotations/kalua.lua")
    local source = support.read(support.build .. "/generated/annotations/kalua.lua")
    assert.is_function(declared.save)
    for name in pairs(ka) do
      assert.is_truthy(
        source:find("[ \n]kalua%." .. name .. "%f[^%w_]") or source:find("@field " .. name .. " "),
        name
      )
    end
  end)
end)
