"""Peers for bench/transfer.lua."""

import numpy as np
from harness import peer

ALL = "NumPy CuPy PyTorch"


def counting(n):
    return (np.arange(1, n + 1) % 1000).astype(np.float32)


def placement(library):
    """What a constructor needs to make f32 on the library's device."""
    options = {"dtype": library.xp.float32}
    return {**options, "device": "cuda"} if library.name == "PyTorch" else options


@peer(ALL, "transfer/empty/f32/{n}")
def empty(library, n):
    make, options = library.xp.empty, placement(library)
    return lambda: make(n, **options)


@peer(ALL, "transfer/full/f32/{n}")
def full(library, n):
    make, options = library.xp.full, placement(library)
    return lambda: make((n,), 1.5, **options)


@peer(ALL + " PyOpenCL", "transfer/from_bytes/f32/{n}")
def from_bytes(library, n):
    data = np.frombuffer(bytearray(counting(n).tobytes()), np.float32)
    return data.copy if library.name == "NumPy" else lambda: library.array(data)


@peer(ALL + " PyOpenCL", "transfer/bytes/f32/{n}")
def to_bytes(library, n):
    a = library.array(counting(n))
    return getattr(a, {"NumPy": "tobytes", "PyTorch": "cpu"}.get(library.name, "get"))


@peer(ALL, "transfer/from_table/f32/{n}")
def from_list(library, n):
    values, make, options = counting(n).tolist(), library.xp.asarray, placement(library)
    return lambda: make(values, **options)


@peer(ALL, "transfer/table/f32/{n}")
def to_list(library, n):
    return library.array(counting(n)).tolist


@peer(ALL, "transfer/get/f32/{n}")
def get(library, n):
    a = library.array(counting(n))
    if library.name == "NumPy":
        return lambda: sum(map(a.item, range(n)))
    return lambda: sum(a[i].item() for i in range(n))


@peer(ALL, "transfer/set/f32/{n}")
def assign(library, n):
    a = library.array(counting(n))

    def run():
        for i in range(n):
            a[i] = i % 1000

    return run


@peer(ALL, "transfer/slice/f32/{n}")
def every_other(library, n):
    a = library.array(counting(n))
    return lambda: a[::2]


@peer(ALL, "transfer/tostring/f32/{n}")
def text(library, n):
    a = library.array(counting(n).reshape(1000, -1))
    return lambda: str(a)
