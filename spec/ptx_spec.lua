-- The NVIDIA form of the prelude, compiled and assembled without a GPU.
local support = require "spec.support"

local PRINT_SOURCE = [=[
  local ka = require "kalua"
  io.write(ka.kernel([[
    kernel void k(global float *x, global double *y, global long *z) {
      const ka_int i = ka_index();
      const float v = ka_shfl_xor(x[i], 1) + ka_subgroup_reduce(max, x[i]) + ka_group_scan(add, x[i]);
      z[i] = ka_shfl_down(z[i], 3) + ka_ballot(v > 0) + ka_all(v < 9);
      ka_subgroup_barrier();
      ka_atomic_add(&x[0], v);
      ka_atomic_add(&y[0], ka_group_reduce(mul, y[i]));
    }]], { group = 48, subgroup = tonumber(arg[1]) }):source(ka.zeros(48), ka.zeros(48, "f64"), ka.zeros(48, "i64")))]=]

local function compile(subgroup)
  local script = support.folder { ["print.lua"] = PRINT_SOURCE } .. "/print.lua"
  local printed = support.run({ script, subgroup }, { env = { KALUA_TRAITS = "nvidia" } })
  assert.equal(0, printed.status, printed.stderr)
  local folder = support.folder { ["k.cl"] = printed.stdout }
  local compiled = support.shell(
    "clang-15 -x cl -cl-std=CL1.2 -target nvptx64-nvidia-nvcl -march=sm_80 -Xclang -cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics -O2 -S k.cl -o k.ptx",
    { cwd = folder }
  )
  assert.equal(0, compiled.status, compiled.stderr)
  return support.read(folder .. "/k.ptx")
end

for _, subgroup in ipairs { "32", "8" } do
  describe("the prelude for NVIDIA with sub-groups of " .. subgroup .. " #once", function()
    it("compiles to warp instructions", function()
      local ptx = compile(subgroup)
      for _, instruction in ipairs {
        "shfl.sync.idx",
        "vote.sync.ballot",
        "bar.warp.sync",
        "atom.global.add.f64",
      } do
        assert.matches(instruction, ptx, 1, true)
      end
    end)

    it("assembles", function()
      if support.shell("command -v ptxas").status ~= 0 then
        return pending "ptxas is not installed"
      end
      -- The built-in functions come with the driver, so they stay unresolved here.
      local folder = support.folder {
        ["k.ptx"] = compile(subgroup):gsub("\n%.func([^{;]*;)", "\n.extern .func%1"),
      }
      local assembled = support.shell("ptxas -c -arch=sm_90 k.ptx -o k.o", { cwd = folder })
      assert.equal(0, assembled.status, assembled.stderr)
    end)
  end)
end
