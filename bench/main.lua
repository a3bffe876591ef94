-- kalua's benchmarks. Every other Lua file in this folder adds the rows of one topic.
-- usage: kalua bench/main.lua --help, or ./dev bench --help

local suite = require "kalua.suite"
local paths = require "support.paths"

for _, file in ipairs(paths.topics()) do
  dofile(file)
end

local python = os.getenv "KALUA_PYTHON" or "python3"
for _, peer in ipairs { "NumPy", "PyOpenCL", "OpenMP", "CLBlast", "CuPy", "PyTorch" } do
  suite.peer(peer, { python, paths.bench .. "/peers/harness", peer })
end

suite.main(arg)
