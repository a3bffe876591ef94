-- How a file is replaced, whatever writes it.
local ka = require "kalua"
local lfs = require "lfs"
local refuses = require("spec.support.kernels").refuses
local support = require "spec.support"

describe("a file being replaced #once", function()
  it("is reached through links, even if it is not there yet", function()
    local folder = support.folder { ["data/other"] = "" }
    assert(lfs.link("data/next.npy", folder .. "/first.npy", true))
    assert(lfs.link("real.npy", folder .. "/data/next.npy", true))
    for size = 1, 2 do
      ka.save(folder .. "/first.npy", ka.ones(size))
      assert.equal(size, ka.load(folder .. "/data/real.npy").size)
      assert.equal("link", lfs.symlinkattributes(folder .. "/first.npy", "mode"))
    end
  end)

  it("is refused if its links form a loop", function()
    local path = support.folder() .. "/loop.npy"
    assert(lfs.link("loop.npy", path, true))
    refuses(function()
      ka.save(path, ka.ones(1))
    end, "cannot write", "symbolic links")
  end)

  it("is refused if it is read-only", function()
    local path = support.folder { ["kept.npy"] = "old" } .. "/kept.npy"
    support.shell { "chmod", "444", path }
    if support.shell({ "test", "-w", path }).status == 0 then
      return pending "root may write any file"
    end
    refuses(function()
      ka.save(path, ka.ones(1))
    end, "cannot write", "Permission denied")
    assert.equal("old", support.read(path))
  end)

  it("leaves nothing behind when the process is killed", function()
    local folder = support.folder()
    -- The limit on a file's size ends the process by a signal, halfway through.
    local line =
      'ulimit -c 0; ulimit -f 64; %s -e \'local ka = require "kalua"; ka.save("a.npy", ka.empty(2^20))\''
    assert.are_not.equal(
      0,
      support.shell(line:format(support.quote(support.kalua)), { cwd = folder }).status
    )
    assert.equal("", support.shell({ "ls", "-A", folder }).stdout)
  end)
end)
