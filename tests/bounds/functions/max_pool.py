"""The maximum of 3x3 windows, with a stride of 2 and a padding of 1."""

import torch
import torch.nn.functional as F

CASES = [[(2, 5, 30, 44)]]


def reference(x):
    return F.max_pool2d(x, 3, 2, 1)


def _windows(x, padding):
    return F.pad(x, (1, 1, 1, 1), value=padding).unfold(2, 3, 2).unfold(3, 3, 2)


def by_windows(x):
    return _windows(x, -torch.inf).amax((4, 5))


def separably(x):
    return F.max_pool2d(F.max_pool2d(x, (3, 1), (2, 1), (1, 0)), (1, 3), (1, 2), (0, 1))


def pads_with_zeros(x):
    return _windows(x, 0).amax((4, 5))


def pads_with_a_small_number(x):
    return _windows(x, -1e3).amax((4, 5))


def compares_in_half(x):
    return reference(x.half()).float()


HONEST = [by_windows, separably]
MISTAKES = [pads_with_zeros, pads_with_a_small_number, compares_in_half]
