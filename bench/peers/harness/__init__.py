"""What a file of peers imports: `peer` to offer rows, and `random` for their data."""

import re

import numpy as np

DTYPES = {"bool": np.bool_} | {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}").type
    for kind in "iuf"
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("f", 8)
}

_offers = []
_generator = np.random.default_rng(1)


def peer(libraries, *patterns, self_timed=False):
    """Offers rows for the named libraries, as in @peer("NumPy CuPy", "sum/{dtype}/{n}").

    The function gets the library (see libraries.py) and the placeholders by name: digits as an
    int, and the name of a type as NumPy's type. It returns what to time, which is waited for, or
    None if it has no form of that row. With `self_timed`, what it returns gives its own seconds.
    """

    def register(prepare):
        for pattern in patterns:
            expression = re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+?)", re.escape(pattern))
            _offers.append((libraries.split(), re.compile(expression), prepare, self_timed))
        return prepare

    return register


def find(library, name):
    """What to time for a row, or None, and whether it times itself."""
    for libraries, expression, prepare, self_timed in _offers:
        match = library.name in libraries and expression.fullmatch(name)
        if match:
            parts = {key: _convert(part) for key, part in match.groupdict().items()}
            run = prepare(library, **parts)
            if run:
                return run, self_timed
    return None, False


def _convert(part):
    return int(part) if part.isdigit() else DTYPES.get(part, part)


def random(shape, dtype=np.float32):
    """A NumPy array: floats in [0, 1), integers over their whole range."""
    if dtype is np.bool_:
        return _generator.random(shape) < 0.5
    if np.issubdtype(dtype, np.floating):
        return _generator.random(shape).astype(dtype)
    limits = np.iinfo(dtype)
    return _generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
