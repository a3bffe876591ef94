-- Running users' code from the command's coroutine, and reporting how that went.

local host = {}

---Has host/cli/main.c make a protected call, and gives what `xpcall` would.
---@type fun(fn: function, ...: any): boolean, ...
host.call = coroutine.yield

---Prints the message of a failure.
---@param succeeded any
---@param message? string
---@return boolean succeeded
function host.report(succeeded, message)
  if not succeeded and message then
    io.stdout:flush()
    io.stderr:write("kalua: ", message, "\n")
  end
  return not not succeeded
end

return host
