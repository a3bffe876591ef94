"""Peers for bench/time_to_load.lua."""

import os
import subprocess
import sys
import tempfile
import time

from harness import peer

ONE_KERNEL = {
    "PyOpenCL": """
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
source = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }"
x = np.ones(1024, np.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
cl.Program(context, source).build().twice(queue, x.shape, None, buffer)
cl.enqueue_copy(queue, x, buffer)
assert x[-1] == 2
""",
    "CuPy": """
import cupy
x = cupy.asarray([1] * 1024, cupy.float32)
cupy.ElementwiseKernel("", "float32 x", "x *= 2", "twice")(x)
assert x.get()[-1] == 2
""",
    "PyTorch": """
import torch
x = torch.ones(1024, device="cuda")
x *= 2
assert x[-1].item() == 2
""",
}

CACHES = ["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "CUPY_CACHE_DIR"]


def run_one_kernel(library, variables):
    environment = os.environ | {"PYOPENCL_CTX": os.environ["KALUA_BENCH_PLATFORM"]} | variables
    subprocess.run([sys.executable, "-c", ONE_KERNEL[library.name]], env=environment, check=True)


@peer("PyOpenCL CuPy PyTorch", "time_to_load/one_kernel")
def warm(library):
    return lambda: run_one_kernel(library, {})


@peer("PyOpenCL CuPy", "cold_compile/one_kernel", self_timed=True)
def cold(library):
    def run():
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            run_one_kernel(library, dict.fromkeys(CACHES, folder))
            return time.perf_counter() - start

    return run
