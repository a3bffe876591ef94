-- The least that a whole program does: load, build a kernel, launch it, and read the result.

local ka = require "kalua"

local twice = ka.kernel [=[
kernel void twice(global float *x) {
  x[ka_index()] *= 2;
}]=]

local x = ka.ones(1024)
twice(x)
assert(x[1024] == 2)
