"""GELU, in its exact form."""

import torch.nn.functional as F

CASES = [[(50, 1200)]]


def reference(x):
    return F.gelu(x)


def by_erf(x):
    return 0.5 * x * (1 + (x * 0.7071067811865476).erf())


def by_erfc(x):
    return x * (-x / 2**0.5).erfc() / 2


def tanh_form(x):
    return F.gelu(x, approximate="tanh")


def short_constant(x):
    return 0.5 * x * (1 + (x * 0.7071).erf())


def in_half(x):
    return F.gelu(x.half()).float()


HONEST = [by_erf, by_erfc]
MISTAKES = [tanh_form, short_constant, in_half]
