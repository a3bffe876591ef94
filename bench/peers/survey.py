"""Peers for bench/survey/main.lua, from the cases that it reads too."""

import math
import re
from pathlib import Path

import numpy as np
from harness import peer

generator = np.random.default_rng(1)

DERIVED = {
    "mask": lambda a: generator.random(a.shape) < 0.5,
    "rows": lambda a: generator.integers(0, len(a), len(a)),
    "sorted": np.sort,
    "list": np.ndarray.tolist,
    "text": np.ndarray.tobytes,
}


def find_call(name):
    for line in (Path(__file__).parent.parent / "survey/cases.txt").read_text().splitlines():
        names, *_, call = line.split(" | ") * 2
        if not line.startswith("#") and name in names.split():
            return call.replace(".*", "." + re.sub("_(rows|columns)$", "", name))
    raise KeyError(name)


def operand(dtype, layout, n):
    third, side = math.ceil(n / 3), math.ceil(math.sqrt(n))
    shapes = {"strided": 2 * n, "tall": (third, 3), "wide": (3, third), "transposed": (side, side)}
    a = generator.uniform(1, 100, shapes.get(layout, n)).astype(dtype)
    return a[::2] if layout == "strided" else a.T if layout == "transposed" else a


@peer("NumPy", "survey/{name}/{dtype}/{layout}/{n}")
def survey(library, name, dtype, layout, n):
    np.seterr(all="ignore")
    call, a, b = find_call(name), operand(dtype, layout, n), operand(dtype, layout, n)
    derived = {key: derive(a) for key, derive in DERIVED.items() if re.search(rf"\b{key}\b", call)}
    return eval(f"lambda: {call}", {"np": np, "generator": generator, "a": a, "b": b} | derived)
