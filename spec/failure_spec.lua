-- What happens when the driver fails, or the process is killed, halfway through.
local support = require "spec.support"

-- Does its work twice. The first time may fail, but neither may give a wrong result or leak.
local WORK = [=[
  local ka = require "kalua"
  local shift = ka.kernel "kernel void shift(global int *y, global const int *x, int by) { y[ka_index()] = x[ka_index() / 2] + by; }"
  local function work()
    local x, y = ka.array({ 1, 2, 3, 4 }, "i32"), ka.zeros(300000, "i32")
    shift:over(8, y, x, 10)
    shift:with { inline = false }(y:slice { 9, 16 }, x, 20)
    local z = ka.full(300000, 5, "i32")
    shift(y:slice { 1001, -1 }, z, 1)
    y:host(function(data) data[16] = 7 end)
    if arg[1] then ka.program("kernel void k(global int *y) { y[0] += 1; }").k:with { global = 1 }(y:slice { 17, 17 }) end
    return table.concat(y:slice({ 1, 17, 4 }):table(), " ") .. " " .. y[300000]
  end
  for _ = 1, 2 do
    print(select(2, pcall(work)))
    for _ = 1, 3 do collectgarbage() end
    assert(ka.memory().live == 0, "leak")
  end]=]

describe("when each OpenCL call fails in turn #once", function()
  local folder, shim

  setup(function()
    folder = support.folder { ["work.lua"] = WORK }
    shim = support.shim "failing_driver"
  end)

  for _, case in ipairs {
    { "shared memory", "" },
    { "a GPU's transfers and a plain program", "gpu", "plain" },
  } do
    it(
      "work with " .. case[1] .. " ends in an error or the right result, and fails only once",
      function()
        local right = ("11 13 21 23 %d 6"):format(case[3] and 8 or 7)
        local function run(call)
          local env = { LD_PRELOAD = shim, FAIL_CALL = call or false, KALUA_TRAITS = case[2] }
          return support.run({ folder .. "/work.lua", case[3] }, { env = env, timeout = 60 })
        end
        run()
        local whole = run()
        assert.equal(right .. "\n" .. right .. "\n", whole.stdout)
        for call = 1, tonumber(whole.stderr:match "calls (%d+)") do
          local result = run(call)
          local story = ("call %d: %s%s"):format(call, result.stderr, result.stdout)
          local first, second = result.stdout:match "^(.-)\n([^\n]*)\n$"
          assert.is_true(result.status == 0 or result.status == 1 and second == right, story)
          for _, outcome in ipairs { first, second } do
            assert.is_true(outcome == right or outcome:find "work.lua:%d+: .*%a" ~= nil, story)
          end
          -- Devices are listed once in a process.
          assert.is_true(
            first == right
              or second == right
              or second:find "listing the OpenCL devices failed" ~= nil,
            story
          )
        end
      end
    )
  end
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
end)
