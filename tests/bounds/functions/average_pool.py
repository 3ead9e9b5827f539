"""The mean of 3x3 windows, in which padding does not count."""

import torch
import torch.nn.functional as F

CASES = [[(2, 5, 30, 44)]]


def reference(x):
    return F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)


def _sums(x):
    return F.pad(x, (1, 1, 1, 1)).unfold(2, 3, 1).unfold(3, 3, 1).sum(5).sum(4)


def by_windows(x):
    return _sums(x) / _sums(torch.ones_like(x))


def by_reciprocal(x):
    return _sums(x) * _sums(torch.ones_like(x)).reciprocal()


def counts_padding(x):
    return _sums(x) / 9


def short_reciprocal(x):
    return _sums(x) * _sums(torch.ones_like(x)).reciprocal().half()


def wraps_round(x):
    return F.avg_pool2d(F.pad(x, (1, 1, 1, 1), "circular"), 3, 1)


HONEST = [by_windows, by_reciprocal]
MISTAKES = [counts_padding, short_reciprocal, wraps_round]
