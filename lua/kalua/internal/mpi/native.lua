-- Finds and loads kalua_mpi.so (host/mpi/module.c), which joins the job.

local check = require "kalua.internal.check"

local MISSING = "kalua.mpi: this kalua has no MPI module (kalua_mpi.so). Install MPI (on Debian "
  .. "and Ubuntu: apt install libopenmpi-dev openmpi-bin) and build kalua again, or install the "
  .. "package kalua-mpi"
local UNLOADABLE = "kalua.mpi: %s. Install the MPI that kalua was built with (on Debian and "
  .. "Ubuntu: apt install openmpi-bin)"

---The module lies beside kalua.so. A stock luajit has that folder on its path; the command looks
---where the build and the installation put it, starting from its own file.
---@return string
local function search_path()
  if not package.preload["kalua.cli.terminal"] then return package.cpath end
  local command = require("kalua.cli.terminal").real_path "/proc/self/exe" or ""
  local own = ("@?.so;@../lib/lua/5.1/?.so;@../lib/?.so;"):gsub("@", function()
    return command:match "^.*/"
  end)
  return own .. package.cpath
end

local file = package.searchpath("kalua_mpi", search_path())
if not file then check.fail(MISSING) end
local open, problem = package.loadlib(file --[[@as string]], "luaopen_kalua_mpi")
if not open then check.fail(UNLOADABLE, problem) end

return open()
