"""Peers for bench/sort.lua. Each takes its fastest sort, which for NumPy is not a stable one."""

import functools

import numpy as np
from harness import peer, random

ARRAYS = "NumPy CuPy PyTorch"


def keys_for(library, n, dtype):
    # PyTorch cannot index or search unsigned 32-bit tensors; signed ones are the same work.
    signed = library.name == "PyTorch" and dtype is np.uint32
    return library.random(n, np.int32 if signed else dtype)


def sorter(library, a, axis=-1):
    return lambda: library.xp.sort(a, axis)


@peer(ARRAYS, "sort/{dtype}/{n}")
def sort(library, dtype, n):
    a = keys_for(library, n, dtype)
    if library.name == "NumPy" and dtype is np.uint8:
        return lambda: np.sort(a, kind="stable")
    return sorter(library, a)


@peer(ARRAYS, "argsort/{dtype}/{n}")
def argsort(library, dtype, n):
    a = keys_for(library, n, dtype)
    if library.name == "NumPy" and a.itemsize <= 2:
        return lambda: np.argsort(a, kind="stable")
    return a.argsort


@peer(ARRAYS, "sort_by_key/{dtype}/{n}")
def sort_by_key(library, dtype, n):
    keys, values = keys_for(library, n, dtype), keys_for(library, n, dtype)

    def run():
        if library.name == "PyTorch":
            sorted_keys, order = keys.sort()
            return sorted_keys, values.take(order)
        order = keys.argsort()
        return keys.take(order), values.take(order)

    return run


@peer(ARRAYS, "searchsorted/{dtype}/{n}")
def searchsorted(library, dtype, n):
    haystack, needles = keys_for(library, n, dtype), keys_for(library, n, dtype)
    haystack = haystack[haystack.argsort()]
    return lambda: library.xp.searchsorted(haystack, needles)


@peer(ARRAYS, "sort_axis/{axis}/{rows}x{columns}")
def sort_axis(library, axis, rows, columns):
    return sorter(library, library.random((rows, columns)), axis - 1)


@peer(ARRAYS, "sort_pattern/{pattern}/{n}")
def sort_pattern(library, pattern, n):
    line = np.linspace(0, 1, n)
    data = {
        "sorted": line,
        "reversed": 1 - line,
        "constant": 0 * line,
        "few_valued": np.floor(4 * random(n)),
        "normal": np.random.default_rng(1).normal(size=n),
    }[pattern]
    return sorter(library, library.array(data.astype(np.float32)))


@peer("NumPy", "sort_custom/{dtype}/{n}")
def comparison_sort(library, dtype, n):
    a = library.random(n, dtype)
    return lambda: np.sort(a, kind="stable")


@functools.cache
def radix_sort(context, key_type, value_type):
    """PyOpenCL's sort takes unsigned keys; floats that are not negative order as their bits do."""
    from pyopencl.algorithm import RadixSort

    values = f", {value_type} *values" if value_type else ""
    names = ["keys", "values"] if value_type else ["keys"]
    return RadixSort(context, f"{key_type} *keys{values}", "as_uint(keys[i])", names)


@peer("PyOpenCL", "{operation}/{dtype}/1000000")
def pyopencl_sort(library, operation, dtype):
    key_type, n = {np.float32: "float", np.uint32: "unsigned"}.get(dtype), 1000000
    value_types = {"sort": None, "argsort": "long", "sort_by_key": key_type}
    if not key_type or operation not in value_types:
        return None
    arrays = [library.random(n, dtype)]
    if operation != "sort":
        arrays += [library.array(np.arange(n) if operation == "argsort" else random(n, dtype))]
    run = radix_sort(library.context, key_type, value_types[operation])
    return lambda: run(*arrays, key_bits=32, queue=library.queue, allocator=library.pool)
