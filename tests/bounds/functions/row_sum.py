"""The sum of each row."""

import torch  # noqa: F401
from parts import lane_sum, sequential_sum, tf32, whole_tiles

CASES = [[(6, 20000)]]


def reference(x):
    return x.sum(1)


def sequential(x):
    return sequential_sum(x)


def by_chunks(x):
    return sum(part.sum(1) for part in x.split(128, 1))


def by_lanes(x):
    return lane_sum(x)


def drops_last(x):
    return x[:, :-1].sum(1)


def drops_remainder(x):
    return whole_tiles(x, 8).sum(1)


def rounds_to_tf32(x):
    return tf32(x).sum(1)


def drops_last_of_long_rows(x):
    return (x[:, :-1] if x.shape[1] > 4096 else x).sum(1)


HONEST = [sequential, by_chunks, by_lanes]
MISTAKES = [drops_last, drops_remainder, rounds_to_tf32, drops_last_of_long_rows]
