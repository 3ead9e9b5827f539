"""The unbiased variance of each row."""

import torch  # noqa: F401
from parts import sequential_sum, welford

CASES = [[(24, 1500)]]


def reference(x):
    return x.var(1)


def two_passes(x):
    return sequential_sum((x - sequential_sum(x, 1, True) / x.shape[1]) ** 2) / (x.shape[1] - 1)


def by_welford(x):
    return welford(x, lanes=1)[1][:, 0] / (x.shape[1] - 1)


def one_pass(x):
    return ((x * x).sum(1) - x.sum(1) ** 2 / x.shape[1]) / (x.shape[1] - 1)


def biased(x):
    return x.var(1, correction=0)


def mean_in_half(x):
    return ((x - x.mean(1, keepdim=True).half()) ** 2).sum(1) / (x.shape[1] - 1)


HONEST = [two_passes, by_welford]
MISTAKES = [one_pass, biased, mean_in_half]
