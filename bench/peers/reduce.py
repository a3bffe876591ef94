"""Peers for bench/reduce.lua. A whole-array reduction brings its value to the host, like ours."""

import numpy as np
from harness import peer

ARRAY_LIBRARIES = "NumPy CuPy PyTorch"
BINS = 256


def sample(library, n, dtype):
    """PyTorch has next to no operations on u32, so it gets the same bytes as i32."""
    return library.random(
        n, np.int32 if library.name == "PyTorch" and dtype is np.uint32 else dtype
    )


def offer_reduction(name):
    @peer(ARRAY_LIBRARIES, name + "/{dtype}/{n}")
    def reduction(library, dtype, n):
        method = getattr(sample(library, n, dtype), name)
        return method if library.name == "NumPy" else lambda: method().item()


for reduction_name in ("sum", "min", "max", "argmax", "var"):
    offer_reduction(reduction_name)


def offer_pyopencl_reduction(name):
    @peer("PyOpenCL", name + "/{dtype}/{n}")
    def reduction(library, dtype, n):
        function = getattr(library.xp, name)
        arrays = [library.random(n, dtype) for _ in range(2 if name == "dot" else 1)]
        options = {"dtype": np.uint64} if name == "sum" and dtype is np.uint32 else {}
        return lambda: function(*arrays, **options).get()


for reduction_name in ("sum", "min", "max", "dot"):
    offer_pyopencl_reduction(reduction_name)


@peer(ARRAY_LIBRARIES, "dot/{dtype}/{n}")
def dot(library, dtype, n):
    x, y = library.random(n, dtype), library.random(n, dtype)
    return lambda: x.dot(y).item()


@peer(ARRAY_LIBRARIES, "sum_axis/{axis}/{dtype}/{rows}x{columns}")
def sum_axis(library, axis, dtype, rows, columns):
    x = library.random((rows, columns), dtype)
    return lambda: x.sum(axis - 1)


@peer(ARRAY_LIBRARIES, "scan/{dtype}/{n}")
def scan(library, dtype, n):
    x = sample(library, n, dtype)
    return lambda: x.cumsum(0, dtype=x.dtype)


@peer("PyOpenCL", "scan/{dtype}/{n}")
def pyopencl_scan(library, dtype, n):
    from pyopencl.scan import InclusiveScanKernel

    kernel = InclusiveScanKernel(library.context, dtype, "a + b", neutral="0")
    x = library.random(n, dtype)
    return lambda: kernel(x, library.xp.empty_like(x), allocator=library.pool)


@peer(ARRAY_LIBRARIES, "select/{dtype}/{n}")
def select(library, dtype, n):
    x, mask = sample(library, n, dtype), library.random(n, np.bool_)
    # NumPy's compress is several times as fast as its indexing by a mask.
    return (lambda: x.compress(mask)) if library.name == "NumPy" else (lambda: x[mask])


@peer(ARRAY_LIBRARIES, "histogram/{dtype}/{n}")
def histogram(library, dtype, n):
    high = 1 if dtype is np.float32 else 2**32
    x = library.random(n, dtype)
    if library.name != "PyTorch":
        return lambda: library.xp.histogram(x, BINS, (0, high))
    return (lambda: x.histc(BINS, 0, high)) if dtype is np.float32 else None
