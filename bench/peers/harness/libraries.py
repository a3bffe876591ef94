"""The libraries that peers are written in. Making one fails if it is not there to use."""

import ctypes
import ctypes.util
import functools
import os
import subprocess
import tempfile

import numpy as np

from harness import random


class NumPy:
    """The others follow it: `xp` is the module, and `array` puts NumPy's data on the device."""

    xp = np
    description = f"version {np.__version__}"

    @property
    def name(self):
        return type(self).__name__

    def array(self, data):
        return data

    def random(self, shape, dtype=np.float32):
        return self.array(random(shape, dtype))

    def wait(self):
        pass


class OpenMP(NumPy):
    """C loops on NumPy's arrays."""

    COMPILE = [os.environ.get("CC", "cc"), "-O3", "-march=native", "-fopenmp"]

    def __init__(self):
        os.environ.setdefault("OMP_PROC_BIND", "true")
        threads = self.compile("#include <omp.h>\nint count(void) {return omp_get_max_threads();}")
        self.description = f"{' '.join(self.COMPILE)}, {threads.count()} threads"

    @functools.cache
    def compile(self, source, *flags):
        """The source as a ctypes library."""
        with tempfile.NamedTemporaryFile(suffix=".so") as output:
            command = [*self.COMPILE, *flags, "-shared", "-fPIC", "-o", output.name]
            subprocess.run([*command, "-x", "c", "-", "-lm"], input=source.encode(), check=True)
            return ctypes.CDLL(output.name)

    def array(self, data):
        """A copy that starts on a cache line, as a C programmer's would."""
        space = np.empty(data.nbytes + 64, np.uint8)
        aligned = space[-space.ctypes.data % 64 :][: data.nbytes].view(data.dtype)
        aligned[:] = data.ravel()
        return aligned.reshape(data.shape)

    def bind(self, function, *arguments):
        """A call with its arguments converted once: arrays, ints as long, floats as double."""
        return functools.partial(function, *map(self._to_c, arguments))

    @staticmethod
    def _to_c(value):
        if isinstance(value, np.ndarray):
            return value.ctypes.data_as(ctypes.c_void_p)
        return ctypes.c_long(value) if isinstance(value, int) else ctypes.c_double(value)


class PyOpenCL(NumPy):
    """On kalua's device. `xp` is pyopencl.array, and arrays draw on the memory `pool`."""

    def __init__(self):
        # conda-forge's loader looks only in its own prefix.
        os.environ.setdefault("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")
        import pyopencl
        import pyopencl.array
        import pyopencl.tools

        self.cl, self.xp = pyopencl, pyopencl.array
        self.device = self._find_device()
        self.context = pyopencl.Context([self.device])
        self.queue = pyopencl.CommandQueue(self.context)
        self.pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(self.queue))
        self.wait = self.queue.finish
        self.description = f"version {pyopencl.VERSION_TEXT} on {self.device.name}"

    def _find_device(self):
        platform_name, name = os.environ["KALUA_BENCH_PLATFORM"], os.environ["KALUA_BENCH_NAME"]
        platforms = [p for p in self.cl.get_platforms() if p.name.strip() == platform_name]
        devices = [device for platform in platforms for device in platform.get_devices()]
        if not devices:
            raise RuntimeError(f"it finds no device on {platform_name}")
        return next((device for device in devices if name in device.name), devices[0])

    def array(self, data):
        return self.xp.to_device(self.queue, data, allocator=self.pool)

    @functools.cache
    def kernel(self, source, *scalar_types):
        """The source's one kernel. Give each parameter's NumPy type, or None for a pointer."""
        (kernel,) = self.cl.Program(self.context, source).build().all_kernels()
        kernel.set_scalar_arg_dtypes(scalar_types)
        return kernel


class CLBlast(PyOpenCL):
    """`blast` is the C library, through ctypes, for PyOpenCL's queue and buffers."""

    def __init__(self):
        path = ctypes.util.find_library("clblast")
        if not path:
            raise RuntimeError("libclblast is not installed")
        super().__init__()
        self.blast = ctypes.CDLL(path)
        self.description = f"{path} on {self.device.name}"


def _require_gpu():
    if os.environ["KALUA_BENCH_TYPE"] != "gpu":
        raise RuntimeError("it needs a GPU, and the device is not one")


class CuPy(NumPy):
    def __init__(self):
        _require_gpu()
        import cupy

        self.xp, self.array = cupy, cupy.asarray
        self.wait = cupy.cuda.get_current_stream().synchronize
        name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
        self.description = f"version {cupy.__version__} on {name}"


class PyTorch(NumPy):
    def __init__(self):
        _require_gpu()
        import torch

        torch.set_grad_enabled(False)
        self.xp, self.wait = torch, torch.cuda.current_stream().synchronize
        self.description = f"version {torch.__version__} on {torch.cuda.get_device_name()}"

    def array(self, data):
        return self.xp.from_numpy(data).cuda()
