"""Layer normalisation."""

import torch.nn.functional as F
from parts import sequential_sum, welford

CASES = [[(24, 1024), (1024,), (1024,)]]


def reference(x, weight, bias):
    return F.layer_norm(x, x.shape[-1:], weight, bias)


def by_welford(x, weight, bias):
    mean, squares = welford(x)
    scale = (squares / x.shape[1] + 1e-5).rsqrt()
    return (x * scale - mean * scale) * weight + bias


def two_passes(x, weight, bias):
    centred = x - sequential_sum(x, 1, True) / x.shape[1]
    return (
        centred / (sequential_sum(centred**2, 1, True) / x.shape[1] + 1e-5).sqrt() * weight + bias
    )


def one_pass(x, weight, bias):
    mean = x.mean(1, keepdim=True)
    variance = ((x * x).mean(1, keepdim=True) - mean**2).clamp(min=0)
    return (x - mean) * (variance + 1e-5).rsqrt() * weight + bias


def unbiased(x, weight, bias):
    return (x - x.mean(1, keepdim=True)) * (
        x.var(1, keepdim=True).nan_to_num() + 1e-5
    ).rsqrt() * weight + bias


def other_epsilon(x, weight, bias):
    return F.layer_norm(x, x.shape[-1:], weight, bias, 1e-6)


HONEST = [by_welford, two_passes]
MISTAKES = [one_pass, unbiased, other_epsilon]
