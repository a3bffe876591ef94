-- The table that `kalua --devices` prints.

local ka = require "kalua"
local report = require "kalua.internal.report"

---@param bytes number
---@return string
local function size(bytes)
  if bytes >= 2 ^ 30 then return ("%.1f GiB"):format(bytes / 2 ^ 30) end
  if bytes >= 2 ^ 20 then return ("%.4g MiB"):format(bytes / 2 ^ 20) end
  return ("%.4g KiB"):format(bytes / 2 ^ 10)
end

local COLUMNS = {
  { title = "#", right = true },
  { title = "name" },
  { title = "type" },
  { title = "units", right = true },
  { title = "memory", right = true },
  { title = "local", right = true },
  { title = "group", right = true },
  { title = "sub-groups" },
  { title = "fp64" },
  { title = "SPIR-V" },
  { title = "driver" },
}

---@param device kalua.Device
---@return table<string, string>
local function row_of(device)
  return {
    ["#"] = (device == ka.device() and "* " or "") .. device.position,
    name = device.name,
    type = device.type,
    units = tostring(device.compute_units),
    memory = size(device.global_memory),
    ["local"] = size(device.local_memory),
    group = tostring(device.max_group_size),
    ["sub-groups"] = device.subgroups,
    fp64 = device.fp64 and "yes" or "no",
    ["SPIR-V"] = device.spirv and "yes" or "no",
    driver = device.platform .. " " .. device.driver,
  }
end

return function()
  local rows = {}
  for i, device in ipairs(ka.devices()) do
    rows[i] = row_of(device)
  end
  print(report.table(COLUMNS, rows))
  print("\n* is the one in use. Choose another with --device or KALUA_DEVICE.")
end
