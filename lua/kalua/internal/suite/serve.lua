-- A worker: the suite's script again, in a process of its own, timing rows on request. The other
-- end, and the protocol, are in worker.lua.

local ka = require "kalua"
local text = require "kalua.internal.text"
local timing = require "kalua.internal.timing"

-- Long enough to fill the memory pool and to settle how small launches are routed.
local FIRST_WARM_UP = 0.03

---@param row kalua.Row
---@param prepare kalua.Prepare
---@return fun(seconds: number): number[] sample
local function checked_sampler(row, prepare)
  local run, verify = prepare()
  assert(run and verify, "prepare must return the function to time, and one that checks its result")
  local result = run()
  ka.sync()
  assert(verify(result) ~= false, "the result is wrong")
  assert(not row.self_timed or type(result) == "number", "a self_timed row must return its seconds")
  local timer = (row.self_timed and timing.summing_timer or timing.timer)(run)
  timing.warm_up(timer, FIRST_WARM_UP)
  local estimate = timing.warm_up(timer, 0)
  return function(seconds)
    if estimate < seconds then estimate = timing.warm_up(timer, seconds / 4) end
    return timing.sample(timer, estimate, seconds, 1)
  end
end

---@param rows table<string, kalua.Row>
return function(rows)
  local replies = assert(io.open("/dev/fd/3", "w"))
  local samplers, requests = {}, {}

  local function reply(succeeded, word, detail)
    if not succeeded then
      word, detail = "failed", word
    end
    replies:write(word, "\t", text.printable(detail or ""), "\n")
    replies:flush()
  end

  function requests.prepare(name, part)
    local prepare = rows[name] and rows[name][part == "reference" and "reference" or "prepare"]
    if not prepare then return "none" end
    samplers[part] = checked_sampler(rows[name], prepare)
    return "ready"
  end

  function requests.time(seconds, part)
    return "samples", table.concat(samplers[part](tonumber(seconds)), " ")
  end

  function requests.release()
    samplers = {}
    collectgarbage()
    return "ready"
  end

  reply(pcall(function()
    return "ready", "kalua " .. require("kalua.core").version .. " on " .. ka.device().name
  end))
  for line in io.lines() do
    local request, value, part = line:match "^(%a+)\t?([^\t]*)\t?(.*)$"
    reply(pcall(requests[request], value, part))
  end
end
