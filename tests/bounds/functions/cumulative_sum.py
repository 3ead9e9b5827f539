"""The running sum along each row."""

import torch
import torch.nn.functional as F
from parts import sequential_cumsum

CASES = [[(12, 5000)]]


def reference(x):
    return x.cumsum(1)


def _by_blocks(x, carried):
    blocks = [part.cumsum(1) for part in x.split(64, 1)]
    for before, block in zip(blocks, blocks[1:]):
        block += carried(before[:, -1:])
    return torch.cat(blocks, 1)


def sequential(x):
    return sequential_cumsum(x)


def by_doubling(x):
    for level in range((x.shape[1] - 1).bit_length()):
        x = x + F.pad(x, (1 << level, 0))[:, : x.shape[1]]
    return x.clone()


def exclusive(x):
    return x.cumsum(1) - x


def loses_the_carry(x):
    return _by_blocks(x, torch.zeros_like)


def carries_in_half(x):
    return _by_blocks(x, torch.Tensor.half)


HONEST = [sequential, by_doubling]
MISTAKES = [exclusive, loses_the_carry, carries_in_half]
