local ranks = require "spec.support.ranks"
local support = require "spec.support"

local MODULE_PATH = { LUA_CPATH = support.build .. "/?.so;;" }

local function succeeded(result)
  assert.equal(0, result.status, result.stdout .. result.stderr)
  return result.stdout
end

describe("kalua.mpi without its module #once", function()
  it("says what to install, and the rest works", function()
    local folder = support.folder()
    succeeded(support.shell { "cp", support.kalua, folder })
    local source = 'print(require("kalua").ones(2)[1]) require "kalua.mpi"'
    local result = support.shell({ folder .. "/kalua", "-e", source }, { env = { LUA_CPATH = "" } })
    assert.same({ 1, "1\n" }, { result.status, result.stdout })
    assert.matches("apt install libopenmpi-dev openmpi-bin", result.stderr, 1, true)
  end)
end)

if not ranks.available then return pending "kalua.mpi: kalua was built without MPI" end

describe("kalua.mpi's calls #once", function()
  local CALLS =
    { support.kalua, "--spec", "--no-keep-going", "-o", "plainTerminal", "spec/mpi/calls.lua" }

  it("pass without a launcher", function()
    assert.matches("^%++\n%d+ successes / 0 failures", succeeded(support.shell(CALLS)))
  end)

  for count = 1, 4 do
    it(("pass on %d ranks"):format(count), function()
      local report = succeeded(ranks.launch(count, CALLS))
      assert.equal(count, select(2, report:gsub("[1-9]%d* successes / 0 failures", "")))
    end)
  end

  it("pass through staged copies, as on a GPU", function()
    local staged = { support.kalua, "--spec", "--no-keep-going", "--filter=^with", CALLS[#CALLS] }
    succeeded(ranks.launch(3, staged, { env = { KALUA_TRAITS = "gpu" } }))
  end)

  it("work in a stock luajit", function()
    local source = [[
      local mpi = require "kalua.mpi"
      local whole = mpi.gather(require("kalua").array { mpi.rank })
      if whole then print(unpack(whole:table())) end]]
    assert.equal(
      "0\t1\n",
      succeeded(ranks.launch(2, { "luajit", "-e", source }, { env = MODULE_PATH }))
    )
  end)

  it("move more than 2^31 bytes #slow", function()
    local too_small = require("kalua").device().max_allocation < 2 ^ 32
    if too_small then return pending "the device's arrays are too small" end
    local source = [[
      local n = 2 ^ 31 + 5
      local a, marks = ka.zeros(n, "u8"), { 1, 2 ^ 30, 2 ^ 30 + 1, 2 ^ 31, 2 ^ 31 + 1, n }
      local function mark(base)
        for i, at in ipairs(marks) do a[at] = base + i end
      end
      local function check(base)
        for i, at in ipairs(marks) do assert(a[at] == base + i) end
      end
      if mpi.rank == 0 then mark(0) mpi.send(a, 1) else mpi.recv(0, { out = a }) end
      check(0)
      if mpi.rank == 1 then mark(10) end
      mpi.broadcast(a, { root = 1 })
      check(10)]]
    succeeded(ranks.script(2, source))
  end)
end)

describe("the MPI examples #once", function()
  it("solve for heat with the bits of a single process", function()
    local examples, alone = support.root .. "/examples/", support.folder()
    local source = [[local heat = require "heat"
      require("kalua").save("heat.npy", (heat.advance(heat.plate(203, 203), 3)))]]
    local env = { LUA_PATH = examples .. "?.lua" }
    succeeded(support.run({ "-e", source }, { cwd = alone, env = env }))
    for count = 1, 4 do
      local folder = support.folder()
      local command = { support.kalua, examples .. "mpi/heat.lua", "203", "3" }
      assert.matches("%d%d%d steps", succeeded(ranks.launch(count, command, { cwd = folder })))
      assert.is_true(support.read(alone .. "/heat.npy") == support.read(folder .. "/heat.npy"))
    end
  end)

  it("sort into even parts, though half the keys are one", function()
    for count = 1, 4 do
      local command = { support.kalua, "examples/mpi/sample_sort.lua", "120000" }
      local printed, lines, greatest = succeeded(ranks.launch(count, command)), 0, 0
      for has, first, last in printed:gmatch "has (%d+), (%d+) to (%d+)" do
        assert.near(120000 / count, tonumber(has), 1200 / count)
        assert.is_true(tonumber(first) >= greatest)
        lines, greatest = lines + 1, tonumber(last)
      end
      assert.same({ count, 1000 }, { lines, greatest })
    end
  end)
end)

describe("a job #once", function()
  local TIMED_OUT = 124

  local function failure(source)
    local result = ranks.script(3, source, { timeout = 60 })
    assert.is_true(result.status ~= 0 and result.status ~= TIMED_OUT, result.stderr)
    return result
  end

  it("ends when one rank has an uncaught error", function()
    local result = failure 'if mpi.rank == 1 then error "no fuel" end while true do end'
    assert.matches("script.lua:1: no fuel", result.stderr, 1, true)
  end)

  it("ends with the status of a rank that exits with one", function()
    assert.equal(7, failure("if mpi.rank == 2 then os.exit(7) end mpi.barrier()").status)
  end)

  it("ends when a rank returns before a collective call", function()
    local result = failure 'if mpi.rank == 1 then return end mpi.allgather(("x"):rep(999))'
    assert.matches("script.lua:1: mpi.allgather: rank 1 has ended", result.stderr, 1, true)
  end)

  it("ends when a rank exits before it sends", function()
    local result = failure "if mpi.rank == 1 then os.exit(0) end mpi.recv(1)"
    assert.matches("mpi.recv: rank 1 has ended without sending", result.stderr, 1, true)
  end)

  it("ends when a message is never received", function()
    for _, length in ipairs { 1, 10 ^ 6 } do
      local result = failure(("if mpi.rank == 0 then mpi.send(ka.zeros(%d), 2) end"):format(length))
      assert.matches("rank 2 ends the job: .* without receiving what rank 0 sent", result.stderr)
    end
  end)

  it("ends when a rank has no room for what it is sent, even under pcall", function()
    local result = failure [[
      if mpi.rank == 0 then require("kalua.core").empty_beside = function() error "full" end end
      pcall(mpi.gather, ka.zeros(10 ^ 6))]]
    assert.matches("rank 0 ends the job: .*full", result.stderr)
  end)

  it("lets some ranks finish before the others, with their messages delivered", function()
    local printed = succeeded(ranks.script(
      3,
      [[
      if mpi.rank == 0 then return mpi.send("bye", 1) end
      assert(not pcall(mpi.barrier))
      if mpi.rank == 2 then return mpi.send(mpi.recv(1) .. "!", 1) end
      mpi.send(mpi.recv(0), 2)
      assert(not pcall(mpi.recv, 0) and not pcall(mpi.recv, 0))
      print(mpi.recv(2))]]
    ))
    assert.equal("bye!\n", printed)
  end)

  it("leaves drivers free to load their own C++ library", function()
    local source = [[
      assert(not io.open("/proc/self/maps"):read("*a"):find "/hwloc/hwloc_")
      assert(not os.getenv "HWLOC_PLUGINS_PATH")]]
    local command =
      { "env", "-u", "HWLOC_PLUGINS_PATH", support.kalua, "-lkalua.mpi", "-e", source }
    succeeded(ranks.launch(2, command, { bind = "none" }))
  end)

  it("gives each rank its own profile and trace", function()
    local folder = support.folder()
    local command = { support.kalua, "--profile", "--trace", "t.json", "-l", "kalua.mpi", "-e", "" }
    local result = ranks.launch(2, command, { cwd = folder })
    for rank = 0, 1 do
      assert.matches(("Rank %d. Profile of"):format(rank), result.stderr, 1, true)
      assert.matches("traceEvents", support.read(("%s/t.%d.json"):format(folder, rank)))
    end
  end)

  it("fills one cold kernel cache from every rank at once", function()
    local folder = support.folder()
    local options = { env = { KALUA_CACHE_DIR = folder, POCL_CACHE_DIR = folder .. "/pocl" } }
    local source = "assert((ka.ones(9) + mpi.rank)[9] == 1 + mpi.rank)"
    succeeded(ranks.script(4, source, options))
    assert.matches("%.bin\n", succeeded(support.shell { "ls", folder }))
    assert.not_matches("%.tmp", succeeded(support.shell { "ls", "-A", folder }))
    succeeded(ranks.script(4, source, options))
  end)
end)

describe("ranks on one machine #once", function()
  local ON_CPU = { KALUA_DEVICE = "cpu" }
  local cpus = tonumber(support.shell("nproc").stdout)

  -- For each rank: its workers, and the CPUs that any of its threads may use, as a set.
  local function placement(count, bind, first_line)
    local path = support.folder {
      ["place.lua"] = (first_line or "")
        .. [[

      local ka, mpi, ffi = require "kalua", require "kalua.mpi", require "ffi"
      ffi.cdef "int sched_getaffinity(int thread, size_t size, uint8_t *mask); int getpid(void);"
      local place, mask = { workers = ka.device().compute_units, cpus = {} }, ffi.new "uint8_t[128]"
      for thread in io.popen("ls /proc/" .. ffi.C.getpid() .. "/task"):lines() do
        assert(ffi.C.sched_getaffinity(tonumber(thread), 128, mask) == 0)
        for cpu = 0, 1023 do
          if bit.band(mask[math.floor(cpu / 8)], 2 ^ (cpu % 8)) ~= 0 then place.cpus[cpu] = true end
        end
      end
      local all = mpi.gather(place)
      if all then io.write(require("string.buffer").encode(all)) end]],
    } .. "/place.lua"
    local printed =
      succeeded(ranks.launch(count, { support.kalua, path }, { bind = bind, env = ON_CPU }))
    return require("string.buffer").decode(printed)
  end

  local function count_apart(places)
    local owners, count = {}, 0
    for rank, place in ipairs(places) do
      for cpu in pairs(place.cpus) do
        assert.is_nil(owners[cpu], "two ranks may use CPU " .. cpu)
        owners[cpu], count = rank, count + 1
      end
    end
    return count
  end

  if cpus < 2 then return pending "sharing cores needs two of them" end

  it("keep to the launcher's binding", function()
    local places = placement(2)
    assert.equal(places[1].workers + places[2].workers, count_apart(places))
  end)

  it("share out the cores that they were given together", function()
    local places = placement(2, "none")
    assert.equal(cpus, count_apart(places))
    assert.equal(cpus, places[1].workers + places[2].workers)
  end)

  it("move apart even if their drivers have started", function()
    assert.equal(cpus, count_apart(placement(2, "none", 'require("kalua").ones(1)')))
  end)

  it("have one unpinned worker each when they outnumber the cores", function()
    if cpus > 8 then return pending "it would take too many ranks" end
    for _, place in ipairs(placement(cpus + 1, "none")) do
      assert.same({ 1, cpus }, { place.workers, count_apart { place } })
    end
  end)

  it("take several devices of one type in turn", function()
    local source = [[
      local all = mpi.gather(ka.device().position)
      if all then print(all[2] - all[1], all[3] - all[1]) end]]
    local env = { POCL_DEVICES = "pthread pthread", KALUA_DEVICE = "cpu" }
    assert.equal("1\t0\n", succeeded(ranks.script(3, source, { env = env })))
  end)
end)
