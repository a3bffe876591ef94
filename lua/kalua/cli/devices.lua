-- The table that `kalua --devices` prints.

local ka = require "kalua"

---@param bytes number
---@return string
local function size(bytes)
  if bytes >= 2 ^ 30 then return ("%.1f GiB"):format(bytes / 2 ^ 30) end
  if bytes >= 2 ^ 20 then return ("%.4g MiB"):format(bytes / 2 ^ 20) end
  return ("%.4g KiB"):format(bytes / 2 ^ 10)
end

local HEADINGS = {
  "",
  "#",
  "name",
  "type",
  "units",
  "memory",
  "local",
  "group",
  "sub-groups",
  "fp64",
  "SPIR-V",
  "driver",
}

---@param position integer
---@param device kalua.Device
---@param current boolean
---@return string[]
local function cells(position, device, current)
  return {
    current and "*" or "",
    tostring(position),
    device.name,
    device.type,
    tostring(device.compute_units),
    size(device.global_memory),
    size(device.local_memory),
    tostring(device.max_group_size),
    device.subgroups,
    device.fp64 and "yes" or "no",
    device.spirv and "yes" or "no",
    device.platform .. " " .. device.driver,
  }
end

return function()
  local rows, widths, current = { HEADINGS }, {}, ka.device()
  for position, device in ipairs(ka.devices()) do
    rows[#rows + 1] = cells(position, device, device == current)
  end
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, #cell)
    end
  end
  for _, row in ipairs(rows) do
    local line = ""
    for column, cell in ipairs(row) do
      line = line .. cell .. (" "):rep(widths[column] - #cell + 2)
    end
    print((line:gsub(" +$", "")))
  end
  print("\n* is the one in use. Choose another with --device or KALUA_DEVICE.")
end
