"""The softmax of each row."""

import torch  # noqa: F401
from parts import online_softmax_terms, sequential_sum

CASES = [[(4, 20000)]]


def reference(x):
    return x.softmax(1)


def sequential(x):
    terms = (x - x.amax(1, keepdim=True)).exp()
    return terms / sequential_sum(terms, 1, True)


def online(x):
    peak, total = online_softmax_terms(x, 256)
    return (x * 1.4426950408889634 - peak * 1.4426950408889634).exp2() * total.reciprocal()


def no_maximum(x):
    return x.exp() / x.exp().sum(1, keepdim=True)


def maximum_from_zero(x):
    terms = (x - x.amax(1, keepdim=True).clamp(min=0)).exp()
    return terms / terms.sum(1, keepdim=True)


def never_rescales(x):
    peak, total = online_softmax_terms(x, 256, rescales=False)
    return (x - peak).exp() / total


def drops_last_of_long_rows(x):
    terms = (x - x.amax(1, keepdim=True)).exp()
    return terms / (terms[:, :-1] if x.shape[1] > 4096 else terms).sum(1, keepdim=True)


HONEST = [sequential, online]
MISTAKES = [no_maximum, maximum_from_zero, never_rescales, drops_last_of_long_rows]
