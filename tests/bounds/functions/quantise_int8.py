"""Each row as int8, with a scale that takes its largest element to 127."""

import torch

CASES = [[(40, 1000)]]


def _scale(x):
    return x.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127


def reference(x):
    return (x / _scale(x)).round().clamp(-127, 127).to(torch.int8), _scale(x)


def by_reciprocal(x):
    return (x * _scale(x).reciprocal()).round().to(torch.int8), _scale(x)


def multiplies_first(x):
    peak = x.abs().amax(1, keepdim=True).clamp(min=1e-8)
    return (x * 127 / peak).round().to(torch.int8), peak * (1 / 127)


def truncates(x):
    return (x / _scale(x)).to(torch.int8), _scale(x)


def adds_a_half(x):
    return (x / _scale(x) + 0.5).to(torch.int8), _scale(x)


def divides_by_half_scale(x):
    return (x / _scale(x).half()).round().clamp(-127, 127).to(torch.int8), _scale(x)


HONEST = [by_reciprocal, multiplies_first]
MISTAKES = [truncates, adds_a_half, divides_by_half_scale]
