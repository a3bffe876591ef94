-- z = a * x + y, for any size and any float type, with bounds checks and no set-up.
local ka = require "kalua"

local saxpy = ka.kernel [=[
kernel void saxpy(global T *z, T a, global const T *x, global const T *y) {
  const ka_int i = ka_index();
  z[i] = a * x[i] + y[i];
}]=]

local x, y = ka.rand(1000003), ka.rand(1000003)
local z = ka.empty_like(x)
saxpy(z, 2, x, y)
print(z:sum())
