"""NumPy's side of spec/numpy_spec.lua.

Each line of input is a call, such as `add i8[19,1] u8[23]` or `pow f32[40] 3`. Each line of output
is the result's type, or `error`. Operands and a result that has elements go into FOLDER/LINE.npz.
"""

import re
import sys

import numpy as np

FUNCTIONS = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sort": lambda x: np.sort(x, kind="stable"),
    "argsort": lambda x: np.argsort(x, kind="stable") + 1,
    # The operand is sorted in place, and so is saved sorted.
    "searchsorted": lambda x, needles: x.sort() or np.searchsorted(x, needles) + 1,
}
FLOATS = [0, -0.0, 1, -1, 2, -2, 0.5, -2.5, 3, 7, -7, 0.1, 1e-7, 100, np.inf, -np.inf, np.nan]
INTEGERS = [0, 1, -1, 2, -2, 3, 7, -7, 100]


def dtype_of(name):
    return np.dtype(bool if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")


def name_of(dtype):
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def awkward_array(dtype, shape, random):
    """The type's awkward values, and then random ones of all sizes."""
    count = int(np.prod(shape))
    if dtype.kind == "b":
        values = np.arange(count) % 3 == 1
    elif dtype.kind == "f":
        limits = np.finfo(dtype)
        any_bits = np.frombuffer(random.bytes(count * dtype.itemsize), dtype)
        rest = np.where(np.arange(count) % 2, any_bits, random.normal(0, 3, count))
        values = np.concatenate([FLOATS, [limits.max, limits.tiny], rest])
    else:
        limits = np.iinfo(dtype)
        edges = [n for n in INTEGERS if n >= limits.min] + [limits.min, limits.max]
        rest = random.integers(limits.min, limits.max, count, dtype)
        values = np.concatenate([np.array(edges, dtype), rest])
    return values[:count].astype(dtype).reshape(shape)


def operand(word, random):
    if array := re.fullmatch(r"(\w+)\[(.*)\]", word):
        return awkward_array(dtype_of(array[1]), [int(n) for n in array[2].split(",")], random)
    if word[0].isalpha():
        return dtype_of(word)
    return int(word) if re.fullmatch(r"-?\d+", word) else float(word)


def main(folder):
    np.seterr(all="ignore")
    for number, line in enumerate(sys.stdin, 1):
        name, *words = line.split()
        random = np.random.default_rng(number)
        operands = [operand(word, random) for word in words]
        function = FUNCTIONS.get(name) or getattr(np, name)
        try:
            result = function(*operands)
        except (TypeError, ValueError, OverflowError):
            print("error")
            continue
        print(name_of(result.dtype))
        if result.size:
            arrays = {f"x{k}": x for k, x in enumerate(operands, 1) if isinstance(x, np.ndarray)}
            np.savez(f"{folder}/{number}.npz", result=result, **arrays)


main(sys.argv[1])
