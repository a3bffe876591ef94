-- What happens when the driver fails, or the process is killed, halfway through.
local ka = require "kalua"
local kernels = require "spec.support.kernels"
local support = require "spec.support"

-- Does some work twice. The first time may fail, but neither may give a wrong result or leak.
local FRAME = [[
  local ka = require "kalua"
  local function work() %s end
  for _ = 1, 2 do
    print((tostring(select(2, pcall(work))):gsub("\n", " ")))
    jit.flush() -- compiled code may hold a closure, and so its arrays
    for _ = 1, 3 do collectgarbage() end
    assert(ka.memory().live == 0, "leak")
  end]]

local LAUNCHES = [=[
  shift = shift or ka.kernel "kernel void shift(global int *y, global const int *x, int by) { y[ka_index()] = x[ka_index() / 2] + by; }"
  local x, y = ka.array({ 1, 2, 3, 4 }, "i32"), ka.zeros(300000, "i32")
  shift:over(8, y, x, 10)
  shift:with { inline = false }(y:slice { 9, 16 }, x, 20)
  local z = ka.full(300000, 5, "i32")
  shift(y:slice { 1001, -1 }, z, 1)
  y:host(function(data) data[16] = 7 end)
  if arg[1] then ka.program("kernel void k(global int *y) { y[0] += 1; }").k:with { global = 1 }(y:slice { 17, 17 }) end
  return table.concat(y:slice({ 1, 17, 4 }):table(), " ") .. " " .. y[300000]
]=]

-- Every launch must be in the profile, or among those that it says are not.
local PROFILE = [=[
  local step = ka.kernel("kernel void step(global int *x) { x[0] += 1; }", { inline = false })
  local x = ka.zeros(1, "i32")
  step(x)
  local profile = ka.profile(function() step(x); step(x) end)
  local is_told = tostring(profile):find("could not time 1 ") ~= nil
  return x[1] .. " " .. profile[1].calls + profile.untimed .. " " .. tostring(is_told == (profile.untimed == 1))]=]

-- The right result is the compiler's complaint, for a kernel and for a plain program.
local MISTAKES = [=[
  local source = "kernel void k(global int *x) { x[0] = missing; }"
  for _, build in ipairs { function() ka.kernel(source)(ka.zeros(1, "i32")) end, function() ka.program(source) end } do
    local _, message = pcall(build)
    if not message:find "undeclared identifier 'missing'" then error(message, 0) end
  end
  return "refused"]=]

-- A SPIR-V module, or a source with a type that a kernel must be run to learn.
local PROGRAM = [=[
  local source = "typedef int whole; kernel void k(global whole *x) { x[0] += 1; }"
  local x = ka.ones(1, "i32")
  ka.program(arg[1] and { spirv = arg[1] } or source).k:with { global = 1 }(x)
  return x[1]
]=]

local PROGRAM_CALLS = "clBuildProgram clCreateKernel clCreateProgramWithIL clCreateProgramWithSource "
  .. "clGetProgramBuildInfo clReleaseKernel clReleaseProgram"

describe("when each OpenCL call fails in turn", function()
  local shim

  ---Asserts that the work ends in an error or the right result, fails only once, and leaves nothing.
  ---@param work string the body of a function
  ---@param right string what it returns
  ---@param options {traits: string?, argument: string?, among: string?, reaches: string}
  local function check(work, right, options)
    shim = shim or support.shim "failing_driver"
    local path = support.folder { ["work.lua"] = FRAME:format(work) } .. "/work.lua"
    local function run(call)
      local env = {
        LD_PRELOAD = shim,
        FAIL_CALL = call or false,
        FAIL_AMONG = options.among or false,
        KALUA_TRAITS = options.traits or "",
      }
      return support.run({ path, options.argument }, { env = env, timeout = 60 })
    end
    run()
    local whole, failed = run(), {}
    assert.equal(right .. "\n" .. right .. "\n", whole.stdout)
    assert.not_matches("references", whole.stderr)
    for call = 1, tonumber(whole.stderr:match "calls (%d+)") do
      local result = run(call)
      local story = ("call %d: %s%s"):format(call, result.stderr, result.stdout)
      local first, second = result.stdout:match "^([^\n]*)\n([^\n]*)\n$"
      failed[result.stderr:match "failing (%a+)" or ""] = true
      assert.is_true(result.status == 0 or result.status == 1 and second == right, story)
      assert.is_nil(result.stderr:find "references", story)
      for _, outcome in ipairs { first, second } do
        assert.is_true(outcome == right or outcome:find "work.lua:%d+: .*CL_%u" ~= nil, story)
      end
      -- Devices are listed once in a process.
      assert.is_true(
        first == right or second == right or second:find "listing the OpenCL devices failed" ~= nil,
        story
      )
    end
    for name in options.reaches:gmatch "%a+" do
      assert.is_true(failed[name], name .. " was never called")
    end
  end

  it("work with shared memory survives #once", function()
    local releases = "clReleaseCommandQueue clReleaseContext clReleaseKernel clReleaseMemObject"
    check(LAUNCHES, "11 13 21 23 7 6", { reaches = releases })
  end)

  it("work with a GPU's transfers and a plain program survives #once", function()
    local reaches = "clEnqueueReadBuffer clReleaseProgram"
    check(LAUNCHES, "11 13 21 23 8 6", { traits = "gpu", argument = "plain", reaches = reaches })
  end)

  it("a profile accounts for every launch #once", function()
    local calls = "clCreateCommandQueue clEnqueueNDRangeKernel clFinish clGetEventProfilingInfo "
      .. "clReleaseCommandQueue clReleaseEvent clWaitForEvents"
    check(PROFILE, "3 2 true", { among = calls, reaches = calls })
  end)

  it("a source with a mistake is still refused #once", function()
    check(MISTAKES, "refused", { among = PROGRAM_CALLS, reaches = "clGetProgramBuildInfo" })
  end)

  it("a plain program with a typedef survives #once", function()
    check(PROGRAM, "2", { among = PROGRAM_CALLS .. " clSetKernelArg", reaches = "clSetKernelArg" })
  end)

  it("a SPIR-V module survives", function()
    if not ka.device().spirv then return pending "this driver cannot load SPIR-V" end
    local path = kernels.spirv "kernel void k(global int *x) { x[0] += 1; }"
    check(
      PROGRAM,
      "2",
      { argument = path, among = PROGRAM_CALLS, reaches = "clCreateProgramWithIL" }
    )
  end)
end)

describe("a process that is killed #once", function()
  it("leaves a saved file whole, old or new", function()
    local folder = support.folder {
      ["save.lua"] = [[
        local ka = require "kalua"
        for value = 1, math.huge do ka.save("a.npy", ka.full(2000000, value, "i32")) end]],
      ["check.lua"] = 'local a = require("kalua").load "a.npy"; print(a.size, a[1] == a[a.size])',
    }
    for turn = 1, 4 do
      local line =
        "%s save.lua & until [ -e a.npy ]; do sleep 0.01; done; sleep 0.0%d; kill -9 $!; wait"
      support.shell(line:format(support.quote(support.kalua), 2 * turn), { cwd = folder })
      assert.equal("2000000\ttrue\n", support.run({ "check.lua" }, { cwd = folder }).stdout)
    end
  end)
end)

describe("a process with a cap on its memory #once", function()
  it("gets an error for the array that does not fit, and carries on", function()
    local script = [[
      local ka = require "kalua"
      local kept = { ka.ones(10) }
      kept[1]:sum()
      print(select(2, pcall(function()
        while true do kept[#kept + 1] = ka.empty(2 ^ 26) end
      end)))
      kept = nil
      print(ka.ones(2 ^ 26):sum())]]
    local result = support.shell { "prlimit", "--as=" .. 6 * 2 ^ 30, support.kalua, "-e", script }
    assert.equal(0, result.status, result.stderr)
    assert.matches("^[^\n]*memory[^\n]*\n67108864\n$", result.stdout)
  end)

  it("gets back the arrays that only compiled Lua still holds", function()
    local script = [[
      local ka = require "kalua"
      local kept = {}
      do
        local held = {}
        pcall(function() while true do held[#held + 1] = ka.empty(2 ^ 26) end end)
        kept.count = function() return #held end
      end
      for _ = 1, 1000 do kept.count() end
      kept.count = nil
      local finalised = newproxy(true)
      getmetatable(finalised).__gc = function()
        collectgarbage "restart"
        print((select(2, pcall(ka.empty, 2 ^ 26)):match "out of memory"))
      end
      finalised = nil
      collectgarbage()
      collectgarbage "stop"
      print(ka.memory().live > 0, ka.empty(2 ^ 26).size)]]
    local result = support.shell { "prlimit", "--as=" .. 6 * 2 ^ 30, support.kalua, "-e", script }
    assert.same({ status = 0, stdout = "out of memory\ntrue\t67108864\n", stderr = "" }, result)
  end)
end)
