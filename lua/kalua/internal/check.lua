-- Errors and option checks for kalua's own Lua files.

local core = require "kalua.core"

local check = {}

local NO_OPTIONS = {}

---Raises at the line of the user's call, however deep in the library this is.
---@param format string
---@param ... any
function check.fail(format, ...)
  core.raise(format:format(...))
end

---Any value in a few words, for messages.
---@type fun(value: any): string
check.describe = core.describe_value

---Refuses anything but nil or a table whose keys are all among `names`.
---@param operation string
---@param options any
---@param names string[]
---@return table options an empty table, not to be changed, for nil
function check.options(operation, options, names)
  if options == nil then return NO_OPTIONS end
  core.check_options(operation, options, names)
  return options
end

return check
