-- Devices, waiting and memory.

local core = require "kalua.core"
---@class kalua
local ka = require "kalua.internal.namespace"

---A CPU, GPU or accelerator. Each is one table, so `==` compares them.
---@class kalua.Device
---@field position integer Its place in `ka.devices()`.
---@field name string
---@field type "cpu"|"gpu"|"accelerator"
---@field platform string The name of its OpenCL platform.
---@field driver string The driver's version.
---@field compute_units integer Cores, or a GPU's multiprocessors.
---@field max_group_size integer The most work-items in a group.
---@field local_memory integer Bytes of local memory for each group.
---@field global_memory integer Bytes for all arrays.
---@field max_allocation integer Bytes for one array.
---@field subgroups "native"|"emulated" Whether shuffles are instructions or go through local memory.
---@field fp64 boolean Whether it has `f64`.
---@field spirv boolean Whether it runs SPIR-V modules.

---Bytes of arrays, on all devices together.
---@class kalua.Memory
---@field live integer In arrays that have not been freed or collected.
---@field pooled integer Kept for the next arrays.
---@field peak integer The most that `live` has been.

---Lists the machine's OpenCL devices.
---@type fun(): kalua.Device[]
ka.devices = core.devices

---The current device, where new arrays go. Until `ka.use` it is the one that `--device` or
---`KALUA_DEVICE` names, else the first GPU, else the CPU.
---@type fun(): kalua.Device
ka.device = core.device

---Makes a device the current one, and returns it. Give the device, its position, its type or part
---of its name. Existing arrays stay where they are.
---@type fun(which: kalua.Device|integer|string): kalua.Device
ka.use = core.use

---Waits for all work on all devices, and raises any fault that a kernel has reported.
---@type fun()
ka.sync = core.sync

---Seconds on a monotonic clock. Launches are asynchronous, so call `ka.sync` before reading it.
---@type fun(): number
ka.clock = core.clock

---How much memory arrays hold.
---@type fun(): kalua.Memory
ka.memory = core.memory
