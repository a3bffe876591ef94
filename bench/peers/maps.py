"""Peers for bench/maps.lua. Each fuses an expression where its library can."""

import math

import numpy as np
from harness import peer

ARRAY_LIBRARIES = "NumPy CuPy PyTorch"


def operands(library, count, n, dtype):
    """PyTorch has no arithmetic on u32, and i32 is the same work."""
    signed = library.name == "PyTorch" and dtype is np.uint32
    return [library.random(n, np.int32 if signed else dtype) for _ in range(count)]


def fused(x, y, z):
    return 2 * x + 3 * y - z + 1000000


@peer(ARRAY_LIBRARIES, "map/fused/{dtype}/{n}")
def fused_map(library, dtype, n):
    function = library.xp.fuse(fused) if library.name == "CuPy" else fused
    x, y, z = operands(library, 3, n, dtype)
    return lambda: function(x, y, z)


@peer(f"{ARRAY_LIBRARIES} PyOpenCL", "operator/add/{dtype}/{n}")
def add(library, dtype, n):
    x, y = operands(library, 2, n, dtype)
    return lambda: x + y


@peer(ARRAY_LIBRARIES, "map/exp_sin/{dtype}/{n}")
def exp_sin(library, dtype, n):
    x, maths = library.random(n, dtype), library.xp

    def product(x):
        return maths.exp(x) * maths.sin(x)

    function = library.xp.fuse(product) if library.name == "CuPy" else product
    return lambda: function(x)


def pyopencl_map(library, expression, names, dtype, n):
    """One fused kernel, as ka.map is."""
    from pyopencl.elementwise import ElementwiseKernel

    c_type = "float" if dtype is np.float32 else "uint"
    parameters = ", ".join(f"{c_type} *{name}" for name in ["out", *names])
    kernel = ElementwiseKernel(library.context, parameters, f"out[i] = {expression}")
    inputs = operands(library, len(names), n, dtype)
    return lambda: kernel(library.xp.empty_like(inputs[0]), *inputs)


@peer("PyOpenCL", "map/fused/{dtype}/{n}")
def pyopencl_fused(library, dtype, n):
    return pyopencl_map(library, "2 * x[i] + 3 * y[i] - z[i] + 1000000", "xyz", dtype, n)


@peer("PyOpenCL", "map/exp_sin/{dtype}/{n}")
def pyopencl_exp_sin(library, dtype, n):
    return pyopencl_map(library, "exp(x[i]) * sin(x[i])", "x", dtype, n)


@peer(ARRAY_LIBRARIES, "maths/{name}/{dtype}/{n}")
def maths_function(library, name, dtype, n):
    x, function = library.random(n, dtype), getattr(library.xp, name)
    return lambda: function(x)


@peer(ARRAY_LIBRARIES, "operator/add_row{columns}/{dtype}/{n}")
def add_row(library, columns, dtype, n):
    matrix, row = library.random((n // columns, columns), dtype), library.random(columns, dtype)
    return lambda: matrix + row


@peer(ARRAY_LIBRARIES, "transposed_copy/{dtype}/{n}")
def transposed_copy(library, dtype, n):
    turned = library.random((math.isqrt(n),) * 2, dtype).T
    if library.name == "PyTorch":
        return turned.contiguous
    return lambda: library.xp.ascontiguousarray(turned)


@peer(ARRAY_LIBRARIES, "astype/u8/f32/{n}")
def astype(library, n):
    x = library.random(n, np.uint8)
    return x.float if library.name == "PyTorch" else lambda: x.astype(np.float32)


@peer(ARRAY_LIBRARIES, "rand/f32/{n}")
def rand(library, n):
    if library.name == "PyTorch":
        return lambda: library.xp.rand(n, device="cuda")
    generator = library.xp.random.default_rng()
    return lambda: generator.random(n, dtype=np.float32)


@peer(ARRAY_LIBRARIES, "randn/f32/{n}")
def randn(library, n):
    if library.name == "PyTorch":
        return lambda: library.xp.randn(n, device="cuda")
    generator = library.xp.random.default_rng()
    return lambda: generator.standard_normal(n, dtype=np.float32)


def indices(library, n):
    return library.array(np.random.default_rng(1).integers(0, n, n))


@peer(ARRAY_LIBRARIES, "take/f32/{n}")
def take(library, n):
    x, places = library.random(n), indices(library, n)
    return lambda: x.take(places)


@peer(ARRAY_LIBRARIES, "put/f32/{n}")
def put(library, n):
    x, values, places = library.random(n), library.random(n), indices(library, n)
    return lambda: x.__setitem__(places, values)
