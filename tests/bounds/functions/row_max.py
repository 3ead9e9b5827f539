"""The largest element of each row, and its first place."""

import torch
from parts import whole_tiles

CASES = [[(40, 700)]]


def reference(x):
    return x.amax(1), x.argmax(1)


def by_sorting(x):
    return tuple(one[:, 0] for one in x.sort(dim=1, descending=True, stable=True))


def by_masking(x):
    peak = x.amax(1, keepdim=True)
    return peak[:, 0], torch.where(x == peak, torch.arange(x.shape[1]), x.shape[1]).amin(1)


def starts_from_zero(x):
    return x.amax(1).clamp(min=0), x.argmax(1)


def takes_last_tie(x):
    return x.amax(1), x.shape[1] - 1 - x.flip(1).argmax(1)


def drops_remainder(x):
    return tuple(whole_tiles(x, 16).max(1))


HONEST = [by_sorting, by_masking]
MISTAKES = [starts_from_zero, takes_last_tie, drops_remainder]
