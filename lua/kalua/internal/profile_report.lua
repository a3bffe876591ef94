-- A profile's records as a report: entries by time, a table of them, and a trace for Perfetto.

local core = require "kalua.core"
local ka = require "kalua"
local report = require "kalua.internal.report"
local text = require "kalua.internal.text"

local function longer(a, b)
  return a.seconds > b.seconds
end

---@param entry kalua.ProfileEntry
---@param total kalua.ProfileEntry
local function add_up(entry, total)
  entry.calls, entry.seconds = entry.calls + total.calls, entry.seconds + total.seconds
  entry.min, entry.max = math.min(entry.min, total.min), math.max(entry.max, total.max)
end

---A function's time is that of its kernels and copies. Its compiles are an entry of their own, since
---they happen once.
---@param totals table[] from the host, each function ahead of its parts
---@return kalua.ProfileEntry[]
local function entries_of(totals)
  local entries, functions, compiles = {}, {}, {}
  for i, total in ipairs(totals) do
    local owner = functions[total.parent]
    if total.kind == "function" then
      functions[i] = { name = total.name, kind = total.kind, calls = total.calls, seconds = 0 }
    elseif total.kind == "compile" then
      local name = (owner or total).name
      if not compiles[name] then
        compiles[name] = { name = name, kind = "compile", calls = 0, seconds = 0 }
        compiles[name].min, compiles[name].max = math.huge, 0
        table.insert(entries, compiles[name])
      end
      add_up(compiles[name], total)
    elseif total.calls > 0 and owner then
      if not owner.parts then
        owner.parts = {}
        table.insert(entries, owner)
      end
      owner.seconds = owner.seconds + total.seconds
      table.insert(owner.parts, total)
      table.sort(owner.parts, longer)
    elseif total.calls > 0 then
      table.insert(entries, total)
    end
  end
  table.sort(entries, longer)
  return entries
end

local COLUMNS = {
  { title = "name" },
  { title = "kind" },
  { title = "calls", right = true },
  { title = "time", right = true },
  { title = "share", right = true },
  { title = "mean", right = true },
  { title = "min", right = true },
  { title = "max", right = true },
  { title = "rate", right = true, optional = true },
}

---@param entry kalua.ProfileEntry
---@param indent string
---@param busy number the seconds of all entries
---@return table<string, string>
local function cells_of(entry, indent, busy)
  return {
    name = indent .. entry.name,
    kind = entry.kind,
    calls = ("%d"):format(entry.calls),
    time = report.duration(entry.seconds),
    share = ("%.1f%%"):format(busy > 0 and 100 * entry.seconds / busy or 0),
    mean = report.duration(entry.seconds / entry.calls),
    min = entry.min and report.duration(entry.min),
    max = entry.max and report.duration(entry.max),
    rate = entry.kind == "copy" and report.rate(entry.bytes, entry.seconds, "B") or nil,
  }
end

---@param profile kalua.Profile
---@return string
local function describe(profile)
  local lines, busy = {}, 0
  for _, entry in ipairs(profile) do
    busy = busy + entry.seconds
  end
  for _, entry in ipairs(profile) do
    table.insert(lines, cells_of(entry, "", busy))
    for _, part in ipairs(entry.parts or {}) do
      table.insert(lines, cells_of(part, "  - ", busy))
    end
  end
  local heading = ("Profile of %s, with %s in kernels, copies and compiles."):format(
    report.duration(profile.seconds),
    report.duration(busy)
  )
  local gap = " The driver could not time %d of the commands, which are left out."
  if profile.untimed > 0 then heading = heading .. gap:format(profile.untimed) end
  return #lines == 0 and heading or heading .. "\n\n" .. report.table(COLUMNS, lines)
end

---@param track integer a device's position, or 0 for the host
---@return string
local function track_event(track)
  local name = track == 0 and "host" or ka.devices()[track].name
  return text.json {
    ph = "M",
    name = "thread_name",
    pid = 1,
    tid = track + 1,
    args = { name = name },
  }
end

---The members that all of a total's events share.
---@param totals table[]
---@param total table
---@return string
local function event_members(totals, total)
  local name = total.kind == "compile" and "compile " .. total.name or total.name
  local arguments = total.parent and { ["for"] = totals[total.parent].name }
  return text
    .json({ ph = "X", pid = 1, name = name, cat = total.kind, args = arguments })
    :sub(2, -2)
end

---In the Trace Event Format: a track for the host, and one for each device.
---@param records table
---@return string
local function trace_of(records)
  local members, events, track_ends, slices = {}, {}, {}, records.slices
  for i, total in ipairs(records.totals) do
    members[i] = event_members(records.totals, total)
  end
  for i = 1, #slices, 4 do
    local total, track, start, seconds = unpack(slices, i, i + 3)
    if not track_ends[track] then table.insert(events, track_event(track)) end
    -- A device's times are set against the host's one by one, and Perfetto drops what overlaps.
    if track > 0 then start = math.max(start, (track_ends[track] or 0) + 2e-9) end
    track_ends[track] = start + seconds
    local format = '{%s,"tid":%d,"ts":%.3f,"dur":%.3f}'
    table.insert(events, format:format(members[total], track + 1, start * 1e6, seconds * 1e6))
  end
  local format = '{"otherData":{"droppedEvents":%d},"traceEvents":[\n%s\n]}\n'
  return format:format(records.dropped, table.concat(events, ",\n"))
end

---@param records table what core.profile_stop returned
---@return kalua.Profile
return function(records)
  local profile = entries_of(records.totals) --[[@as kalua.Profile]]
  profile.seconds, profile.untimed = records.seconds, records.untimed
  local function trace(_, path)
    core.write_file(path, trace_of(records), "trace")
  end
  return setmetatable(profile, { __tostring = describe, __index = { trace = trace } })
end
