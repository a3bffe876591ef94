-- The kernel cache on disk: its use, its size, and writes to it that go wrong.
local lfs = require "lfs"
local support = require "spec.support"

local SCRIPT = [[
  local ka = require "kalua"
  local x = ka.zeros(1, "i32")
  ka.kernel "kernel void k(global int *x) { x[0] = 42; }"(x)
  print(x[1])]]
local SUCCESS = { status = 0, stdout = "42\n", stderr = "" }
local DAY, MIB = 24 * 60 * 60, 2 ^ 20

---@param folder string
---@param pattern string
---@return string[] names in order
local function files_in(folder, pattern)
  local found = {}
  for name in lfs.dir(folder) do
    if name:find "[^.]" and name:find(pattern) then found[#found + 1] = name end
  end
  table.sort(found)
  return found
end

---Asserts that the script works with this cache.
---@param folder string
---@param prefix? string code that comes first
local function run(folder, prefix)
  local options = { env = { KALUA_CACHE_DIR = folder } }
  assert.same(SUCCESS, support.script((prefix or "") .. SCRIPT, options))
end

describe("the driver's own cache #once", function()
  -- PoCL adds to a program's log each time that it really compiles it.
  it("is filled by one of the processes that want a program at once", function()
    if not require("kalua").device().platform:find "Portable" then
      return pending "only PoCL's cache is guarded"
    end
    local source = [["#warning compiled\nkernel void k(global int *x) { x[0] = 1; }"]]
    local folder = support.folder { ["script.lua"] = "require('kalua').program " .. source }
    local function outcome_of(processes)
      local line =
        "for _ in $(seq %d); do %s script.lua & done; wait; cat $POCL_CACHE_DIR/*/*/build.log"
      local options = { cwd = folder, env = { POCL_CACHE_DIR = support.folder() } }
      return support.shell(line:format(processes, support.quote(support.kalua)), options)
    end
    local alone = outcome_of(1)
    assert.matches("compiled", alone.stdout)
    assert.same(alone, outcome_of(4))
  end)
end)

describe("the disk cache #once", function()
  it("serves a kernel that has moved in its script, and replaces a damaged file", function()
    local folder = support.folder()
    local function file_after(prefix)
      run(folder, prefix)
      assert.equal(1, #files_in(folder, ""))
      return folder .. "/" .. files_in(folder, "")[1]
    end
    local path = file_after ""
    local inode, whole = lfs.attributes(path, "ino"), support.read(path)
    assert.equal(inode, lfs.attributes(file_after "\n\n", "ino"))
    for _, damaged in ipairs { "", whole:sub(1, 500), whole:sub(1, 99) .. "????" .. whole:sub(104) } do
      support.write(path, damaged)
      assert.not_equal(damaged, support.read(file_after ""))
    end
  end)

  it("is done without when its folder cannot be made", function()
    run "/dev/null/cache"
  end)
end)

describe("the cache's size #once", function()
  ---A file with a hole in it, which takes no room on the disk.
  ---@param path string
  ---@param bytes integer
  ---@param written number days ago
  ---@param read? number days ago
  local function plant(path, bytes, written, read)
    local file = assert(io.open(path, "wb"))
    assert(file:seek("set", bytes - 1) and file:write "\0" and file:close())
    assert(lfs.touch(path, os.time() - (read or written) * DAY, os.time() - written * DAY))
  end

  ---@param number integer
  ---@return string
  local function name_of(number)
    return ("%032x.bin"):format(number)
  end

  ---Plants files of 100 MiB, numbered from 1, the first written longest ago.
  ---@param folder string
  ---@param count integer
  local function fill(folder, count)
    for number = 1, count do
      plant(folder .. "/" .. name_of(number), 100 * MIB, 50 - number)
    end
  end

  ---@param folder string
  ---@return string numbers of the planted files that are left
  local function left_in(folder)
    local numbers = {}
    for i, name in ipairs(files_in(folder, "^00000000")) do
      numbers[i] = tonumber(name:sub(1, 32), 16)
    end
    return table.concat(numbers, " ")
  end

  it("is left as it is within 1 GiB", function()
    local folder = support.folder()
    fill(folder, 10)
    run(folder)
    assert.equal("1 2 3 4 5 6 7 8 9 10", left_in(folder))
  end)

  it("is trimmed to 896 MiB, from the file that was used least recently", function()
    local folder = support.folder()
    fill(folder, 11)
    plant(folder .. "/" .. name_of(2), 100 * MIB, 48, 3)
    run(folder)
    assert.equal("2 5 6 7 8 9 10 11", left_in(folder))
    assert.equal(9, #files_in(folder, ""))
  end)

  it("is trimmed again by a process that goes on to fill it", function()
    local folder = support.folder()
    fill(folder, 10)
    run(
      folder,
      [[for key = 1, 3 do require("kalua.core").store_record(key, ("x"):rep(9 * 2 ^ 20)) end]]
    )
    assert.equal("3 4 5 6 7 8 9 10", left_in(folder))
  end)

  it("is not looked at by a run that compiles nothing", function()
    local folder = support.folder()
    run(folder)
    fill(folder, 11)
    run(folder)
    assert.equal("1 2 3 4 5 6 7 8 9 10 11", left_in(folder))
  end)

  it("loses old drafts, but no young one and no file of another name", function()
    local folder = support.folder()
    local kept = { ".kalua-2-0.tmp", ".kalua-notes.tmp", name_of(1) .. ".old", "weights.bin" }
    for i, name in ipairs(kept) do
      plant(folder .. "/" .. name, 2048 * MIB, i == 1 and 0.5 or 99)
    end
    plant(folder .. "/.kalua-1-0.tmp", 1, 2)
    run(folder)
    assert.equal(#kept + 1, #files_in(folder, ""))
    for _, name in ipairs(kept) do
      assert.equal("file", lfs.attributes(folder .. "/" .. name, "mode"), name)
    end
  end)
end)

describe("a write to the cache #once", function()
  local shim

  setup(function()
    shim = support.shim "failing_disk"
  end)

  for _, case in ipairs {
    { "nameless", "open write write write link close rename", strays = "close rename" },
    { "named", "open write write write close rename", strays = "write close rename" },
  } do
    for _, kills in ipairs { true, false } do
      local ending = kills and "SIGKILL" or "a full disk"
      it(
        ("that meets %s at any step of a %s draft spoils nothing"):format(ending, case[1]),
        function()
          local step = 0
          for name in case[2]:gmatch "%S+" do
            step = step + 1
            local folder = support.folder()
            local env = {
              KALUA_CACHE_DIR = folder,
              LD_PRELOAD = shim,
              FAIL_STEP = step,
              KILL = kills and "1",
              NO_TMPFILE = case[1] == "named" and "1",
            }
            local result = support.script(SCRIPT, { env = env })
            assert.same(kills and { 137, "" } or { 0, "42\n" }, { result.status, result.stdout })
            assert.equal(name, result.stderr:match "%l*")
            local strays = kills and case.strays:find(name) and 1 or 0
            assert.same({ strays, strays }, { #files_in(folder, ""), #files_in(folder, "%.tmp$") })

            for _, stray in ipairs(files_in(folder, "")) do
              assert(lfs.touch(folder .. "/" .. stray, os.time() - 2 * DAY))
            end
            run(folder)
            assert.matches("^%x+%.bin$", table.concat(files_in(folder, ""), " "))
          end
        end
      )
    end
  end

  it("on a real disk that fills, shared with the driver's own cache, leaves nothing", function()
    local folder = support.folder { ["script.lua"] = SCRIPT, ["disk/mount point"] = "" }
    local function on_small_disk(line)
      local env =
        { XDG_CACHE_HOME = folder .. "/disk", KALUA_CACHE_DIR = false, POCL_CACHE_DIR = false }
      line = "mount -t tmpfs -o size=16k none disk && " .. line
      return support.shell({ "unshare", "-rm", "sh", "-c", line }, { cwd = folder, env = env })
    end
    if on_small_disk("true").status ~= 0 then
      return pending "this user may not mount a small disk"
    end
    local line = support.quote(support.kalua) .. " script.lua && ls -A disk/kalua"
    assert.same(SUCCESS, on_small_disk(line))
  end)
end)
