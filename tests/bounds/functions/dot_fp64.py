"""The dot product of two vectors, in float64."""

import torch  # noqa: F401
from parts import whole_tiles

CASES = [[{"shape": (30000,), "dtype": "float64"}] * 2]


def reference(a, b):
    return a @ b


def sequential(a, b):
    return (a * b).cumsum(0)[-1]


def pairwise(a, b):
    return (a * b).sum()


def in_float32(a, b):
    return (a.float() @ b.float()).double()


def drops_remainder(a, b):
    return whole_tiles(a, 4) @ whole_tiles(b, 4)


def adds_in_float32(a, b):
    return sum(part.sum().float() for part in (a * b).split(256)).double()


HONEST = [sequential, pairwise]
MISTAKES = [in_float32, drops_remainder, adds_in_float32]
