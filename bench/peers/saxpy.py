"""Peers for bench/saxpy.lua."""

import numpy as np
from harness import peer

ROWS = "saxpy/{variant}/{dtype}/{n}"
C_TYPES = {np.float16: "_Float16", np.float32: "float", np.float64: "double"}

OPENCL = """
kernel void saxpy(global T *restrict z, T a, global const T *restrict x,
                  global const T *restrict y, long n) {
  const long i = get_global_id(0);
  if (GUARD) z[i] = a * x[i] + y[i];
}"""

# Without cl_khr_fp16, half is a format to load and store.
OPENCL_HALF = """
kernel void saxpy(global half *z, float a, global const half *x, global const half *y, long n) {
  const long i = get_global_id(0);
  if (GUARD) vstore_half(a * vload_half(i, x) + vload_half(i, y), i, z);
}"""

OPENMP = """
void saxpy(T *restrict z, double scale, const T *restrict x, const T *restrict y, long n) {
  const T a = scale;
#pragma omp parallel for simd schedule(static)
  for (long i = 0; i < n; i++) z[i] = a * x[i] + y[i];
}"""


def operands(library, n, dtype):
    return [library.random(n, dtype) for _ in "zxy"]


@peer("PyOpenCL", ROWS)
def pyopencl_saxpy(library, variant, dtype, n):
    # The driver picks the group, unless one is asked for or none would divide the range.
    group = 1024 if variant == "group1024" else None if n % 64 == 0 else 256
    items = -(-n // group) * group if group else n
    source, scalar = (OPENCL_HALF, np.float32) if dtype is np.float16 else (OPENCL, dtype)
    defines = f"#define T {C_TYPES[dtype]}\n#define GUARD {'i < n' if items > n else 1}\n"
    saxpy = library.kernel(defines + source, None, scalar, None, None, np.int64)
    z, x, y = (array.data for array in operands(library, n, dtype))
    queue, global_size, local_size = library.queue, (items,), group and (group,)
    return lambda: saxpy(queue, global_size, local_size, z, 2, x, y, n)


@peer("OpenMP", ROWS)
def openmp_saxpy(library, variant, dtype, n):
    z, x, y = operands(library, n, dtype)
    saxpy = library.compile(OPENMP, f"-DT={C_TYPES[dtype]}").saxpy
    return library.bind(saxpy, z, 2.0, x, y, n)


@peer("NumPy", "saxpy/default/{dtype}/{n}")
def numpy_saxpy(library, dtype, n):
    z, x, y = operands(library, n, dtype)
    return lambda: np.add(np.multiply(x, 2, out=z), y, out=z)


@peer("CuPy", ROWS)
def cupy_saxpy(library, variant, dtype, n):
    saxpy = library.xp.ElementwiseKernel("T a, T x, T y", "T z", "z = a * x + y", "saxpy")
    z, x, y = operands(library, n, dtype)
    a, options = dtype(2), {"block_size": 1024} if variant == "group1024" else {}
    return lambda: saxpy(a, x, y, z, **options)


@peer("PyTorch", ROWS)
def pytorch_saxpy(library, variant, dtype, n):
    z, x, y = operands(library, n, dtype)
    add = library.xp.add
    return lambda: add(y, x, alpha=2, out=z)


BUSY_STEPS = 500000

BUSY = """
kernel void busy(global uint *out, uint steps) {
  uint state = 1;
  for (uint step = 0; step < steps; step++) state ^= (state << 13 ^ state >> 7) + step;
  out[get_global_id(0)] = state;
}"""


@peer("PyOpenCL", "saxpy/busy_items/{n}")
def pyopencl_busy(library, n):
    busy, out = library.kernel(BUSY, None, np.uint32), library.random(n, np.uint32)
    return lambda: busy(library.queue, (n,), None, out.data, BUSY_STEPS)
