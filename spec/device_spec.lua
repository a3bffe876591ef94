-- Finding and choosing devices, and what starting a driver leaves behind.

local ka = require "kalua"
local support = require "spec.support"

local function run(source, env)
  return support.script('local ka = require "kalua"; ' .. source, { env = env })
end

local function is_pocl_cpu()
  return ka.device().platform == "Portable Computing Language" and ka.device().type == "cpu"
end

describe("devices", function()
  it("describe themselves", function()
    for position, device in ipairs(ka.devices()) do
      assert.equal(position, device.position)
      assert.is_truthy(({ cpu = 1, gpu = 1, accelerator = 1 })[device.type])
      assert.is_truthy(({ native = 1, emulated = 1 })[device.subgroups])
      assert.is_true(#device.name > 0 and #device.platform > 0 and #device.driver > 0)
      assert.is_true(device.compute_units >= 1 and device.max_group_size >= 1)
      assert.is_true(device.local_memory > 0 and device.max_allocation <= device.global_memory)
      assert.same({ "boolean", "boolean" }, { type(device.fp64), type(device.spirv) })
      assert.matches(device.name, tostring(device), 1, true)
    end
  end)

  it("are chosen by object, position, type or part of a name", function()
    local device = ka.device()
    finally(function()
      ka.use(device)
    end)
    assert.equal(device, ka.use(device))
    assert.equal(device, ka.use(device.position))
    assert.equal(device.type, ka.use(device.type).type)
    assert.equal(device.name, ka.use(device.name:sub(2):upper()).name)
  end)

  it("are listed when none matches, and the current one stays", function()
    local device = ka.device()
    for _, which in ipairs { "no such thing", "", 0, #ka.devices() + 1 } do
      assert.error_matches(function()
        ka.use(which)
      end, "use: no device matches.*\n  1: ")
    end
    assert.error_matches(ka.use, "nil is not a device")
    assert.equal(device, ka.device())
  end)

  it("take copies of arrays and views", function()
    local a = ka.array({ { 1, 2 }, { 3, 4 } }, "i16")
    for _, device in ipairs(ka.devices()) do
      local copy = a:transpose():to(device)
      copy:set(9, 1, 1)
      assert.equal(device, copy.device)
      assert.same({ { { 9, 3 }, { 2, 4 } }, 1 }, { copy:table(), a:get(1, 1) })
    end
  end)

  it("have a clock that moves forward", function()
    local start = ka.clock()
    ka.ones(1000)
    ka.sync()
    assert.is_true(ka.clock() > start)
  end)
end)

describe("starting the drivers", function()
  it("leaves no variable of its own to child processes", function()
    local list = [[io.write(io.popen("env | grep -E '^(POCL|OCL|HWLOC)_' | sort"):read("*a"), "|")]]
    local result = run(list .. "; ka.rand(10):sum(); " .. list, { POCL_AFFINITY = "0" })
    local before, after = result.stdout:match("^(.-)|(.-)|$")
    assert.matches("POCL_AFFINITY=0", before)
    assert.equal(before, after)
  end)

  it("leaves signals as they were, but for PoCL's SIGFPE", function()
    local result = run [[
      local function caught()
        local mask = io.open("/proc/self/status"):read("*a"):match("SigCgt:%s*%x*(%x%x%x%x%x%x%x%x)")
        return bit.bor(tonumber(mask, 16), 0x80)
      end
      local before = caught()
      ka.kernel("kernel void k(global int *x) { x[0] = 1; }")(ka.zeros(1, "i32"))
      ka.sync()
      print(before == caught())]]
    assert.equal("true\n", result.stdout)
  end)

  it("keeps PoCL's workers on the CPUs that the process may use", function()
    if not is_pocl_cpu() then return pending "only PoCL's workers are placed by kalua" end
    local cpu = support.read("/proc/self/status"):match("Cpus_allowed_list:[^\n]-(%d+)\n")
    local result = support.shell {
      "taskset",
      "-c",
      cpu,
      support.kalua,
      "-e",
      [[print(require("kalua").device().compute_units); io.flush()
        os.execute("cat /proc/$PPID/task/*/status | grep Cpus_allowed_list | cut -f2 | sort -u")]],
    }
    assert.equal(("1\n%s\n"):format(cpu), result.stdout)
  end)

  it("works when the home folder cannot be written, and leaves nothing behind", function()
    local scratch = support.folder {}
    local result = run("print(ka.ones(3):sum())", {
      HOME = "/dev/null",
      TMPDIR = scratch,
      XDG_CACHE_HOME = false,
      KALUA_CACHE_DIR = false,
      POCL_CACHE_DIR = false,
    })
    assert.same({ "3\n", "" }, { result.stdout, result.stderr })
    assert.equal("", support.shell({ "ls", "-A", scratch }).stdout)
  end)
end)

describe("the environment #once", function()
  it("needs no driver until an array does, which says what to install", function()
    local result = run("ka.sync(); print(ka.memory().live); ka.zeros(1)", {
      OCL_ICD_VENDORS = support.folder {},
      OCL_ICD_FILENAMES = false,
    })
    assert.same({ 1, "0\n" }, { result.status, result.stdout })
    assert.matches("zeros: no OpenCL driver.*pocl%-opencl%-icd", result.stderr)
  end)

  it("names the device in KALUA_DEVICE", function()
    local last = #ka.devices()
    local chosen = run("print(ka.device().position)", { KALUA_DEVICE = tostring(last) })
    assert.equal(last, tonumber(chosen.stdout))
    local missing = run("ka.zeros(1)", { KALUA_DEVICE = "abacus" })
    assert.matches("KALUA_DEVICE: no device matches 'abacus'", missing.stderr)
  end)

  it("can take f64 away, which leaves f32 working", function()
    local source = 'print(ka.device().fp64, (ka.ones(2) * 0.5)[1]); ka.zeros(1, "f64")'
    local result = run(source, { KALUA_TRAITS = "no-fp64" })
    assert.equal("false\t0.5\n", result.stdout)
    assert.matches("zeros: .* lacks f64", result.stderr)
  end)

  it("is refused when it makes no sense", function()
    assert.matches("KALUA_TRAITS is 'fast'", run("ka.device()", { KALUA_TRAITS = "fast" }).stderr)
    assert.matches("KALUA_MAX_LAUNCH is '0'", run("ka.device()", { KALUA_MAX_LAUNCH = "0" }).stderr)
  end)

  it("may give two devices, whose arrays are separate", function()
    if not is_pocl_cpu() then return pending "it takes PoCL to make a second device" end
    local source = [[
      local a = ka.array{1, 2}
      ka.use(2)
      print(#ka.devices(), a.device.position, ka.zeros(1).device.position, a:to(2)[2])]]
    assert.equal("2\t1\t2\t2\n", run(source, { POCL_DEVICES = "pthread pthread" }).stdout)
  end)

  it("may give two devices, whose arrays no call will mix", function()
    if not is_pocl_cpu() then return pending "it takes PoCL to make a second device" end
    local source = [[
      local here = ka.array({ 1, 2 }, "i32")
      local there = here:to(2)
      local TEXT = "kernel void k(global int *x, global const int *y) { x[0] = y[0]; }"
      for _, call in ipairs {
        ka.kernel(TEXT), ka.program(TEXT).k:with { global = 1 },
        ka.add, ka.dot, ka.take, ka.searchsorted, ka.sort_by_key, here.assign,
        function(a, b) ka.concat { a, b } end,
        function(a, b) a:sort { out = b } end,
        function(a, b) a:cumsum { out = b } end,
      } do
        local _, message = pcall(call, here, there)
        assert(message:find ":to%(" and message:find " 1 %(" and message:find " 2 %(", message)
      end
      print((there * there):sum())]]
    local result = run(source, { POCL_DEVICES = "pthread pthread" })
    assert.equal("5\n", result.stdout, result.stderr)
  end)
end)
