"""Peers for bench/matmul.lua. NumPy's product is OpenBLAS's."""

import ctypes

import numpy as np
from harness import peer

ROW_MAJOR, AS_IS = 101, 111


@peer("NumPy CuPy PyTorch", "matmul/{form}/{dtype}/{m}x{k}x{n}")
def matmul(library, form, dtype, m, k, n):
    a = library.random((k, m), dtype).T if form == "at_b" else library.random((m, k), dtype)
    b = library.random((n, k), dtype).T if form == "a_bt" else library.random((k, n), dtype)
    return lambda: a @ b


@peer("CLBlast", "matmul/a_b/f32/{m}x{k}x{n}")
def clblast_matmul(library, m, k, n):
    a, b = library.random((m, k)), library.random((k, n))
    queue, size = ctypes.c_void_p(library.queue.int_ptr), ctypes.c_size_t

    def matrix(array):
        return ctypes.c_void_p(array.data.int_ptr), size(0), size(array.shape[1])

    def run():
        c = library.xp.empty(library.queue, (m, n), np.float32, allocator=library.pool)
        status = library.blast.CLBlastSgemm(
            *(ROW_MAJOR, AS_IS, AS_IS, size(m), size(n), size(k)),
            *(ctypes.c_float(1), *matrix(a), *matrix(b), ctypes.c_float(0), *matrix(c)),
            *(ctypes.byref(queue), None),
        )
        if status != 0:
            raise RuntimeError(f"CLBlastSgemm failed with status {status}")
        return c

    return run
