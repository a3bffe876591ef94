-- Starting ranks. They talk through shared memory, and to their launcher over the loopback alone.

local lfs = require "lfs"
local support = require "spec.support"

local ranks = {}

ranks.available = lfs.attributes(support.build .. "/kalua_mpi.so") ~= nil

local LAUNCHER = "mpirun --allow-run-as-root --oversubscribe --mca plm isolated "
  .. "--mca btl self,vader --mca oob_tcp_if_include lo"

-- support.shell on `count` ranks of a command. Options, beside its own: `bind`, for --bind-to.
function ranks.launch(count, command, options)
  local words = {}
  for word in ("%s -n %d"):format(LAUNCHER, count):gmatch "%S+" do
    words[#words + 1] = word
  end
  if options and options.bind then
    table.move({ "--bind-to", options.bind }, 1, 2, #words + 1, words)
  end
  return support.shell(table.move(command, 1, #command, #words + 1, words), options)
end

-- ranks.launch on a script.lua whose first line has loaded `ka` and `mpi`.
function ranks.script(count, source, options)
  local text = 'local ka, mpi = require "kalua", require "kalua.mpi"; ' .. source
  local path = support.folder { ["script.lua"] = text } .. "/script.lua"
  return ranks.launch(count, { support.kalua, path }, options)
end

return ranks
