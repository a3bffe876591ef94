"""Saving and loading NumPy's files, through the page cache."""

import tempfile

import numpy as np
from harness import peer

COLUMNS = 1000

SAVE = {"npy": np.save, "npz": lambda path, x: np.savez(path, x=x)}
LOAD = {"npy": np.load, "npz": lambda path: np.load(path)["x"]}


def saved(library, format, n):
    """An array, and a file that holds it and lasts as long as the object."""
    x = library.random((n // COLUMNS, COLUMNS))
    file = tempfile.NamedTemporaryFile(suffix=f".{format}")
    SAVE[format](file.name, x)
    return x, file


@peer("NumPy", "files/save/{format}/{n}")
def save(library, format, n):
    x, file = saved(library, format, n)
    return lambda: SAVE[format](file.name, x)


@peer("NumPy", "files/load/{format}/{n}")
def load(library, format, n):
    _, file = saved(library, format, n)
    return lambda: LOAD[format](file.name)
