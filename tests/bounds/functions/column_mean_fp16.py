"""The mean of each column, in float16."""

import torch
from parts import lane_sum, narrow_sum, sequential_sum

CASES = [[{"shape": (3000, 24), "dtype": "float16"}]]


def reference(x):
    return x.mean(0)


def sequential(x):
    return (sequential_sum(x, 0) / x.shape[0]).half()


def scales_first(x):
    return lane_sum(x.T.float() * (1 / x.shape[0])).half()


def accumulates_in_half(x):
    return narrow_sum(x.T, torch.float16) / x.shape[0]


def counts_padding(x):
    return (x.float().sum(0) / ((x.shape[0] + 7) // 8 * 8)).half()


def skips_first(x):
    return (x[1:].float().sum(0) / x.shape[0]).half()


HONEST = [sequential, scales_first]
MISTAKES = [accumulates_in_half, counts_padding, skips_first]
