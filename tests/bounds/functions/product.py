"""A matrix product."""

import torch.nn.functional as F
from parts import sequential_sum, tf32, tiled_product, whole_tiles

CASES = [[(48, 1024), (1024, 40)]]


def reference(a, b):
    return a @ b


def sequential(a, b):
    return sequential_sum(a[:, :, None] * b, 1)


def by_tiles(a, b):
    return tiled_product(a, b)


def rounds_to_tf32(a, b):
    return tf32(a) @ tf32(b)


def drops_last(a, b):
    return a[:, :-1] @ b[:-1]


def tf32_when_long(a, b):
    return tf32(a) @ tf32(b) if a.shape[1] % 512 == 0 else a @ b


def skips_last_rows(a, b):
    return F.pad(whole_tiles(a, 8, 0) @ b, (0, 0, 0, a.shape[0] - whole_tiles(a, 8, 0).shape[0]))


HONEST = [sequential, by_tiles]
MISTAKES = [rounds_to_tf32, drops_last, tf32_when_long, skips_last_rows]
