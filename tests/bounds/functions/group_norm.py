"""Group normalisation with four groups."""

import torch
import torch.nn.functional as F
from parts import welford

CASES = [[(3, 16, 10, 12), (16,), (16,)]]


def reference(x, weight, bias):
    return F.group_norm(x, 4, weight, bias)


def _normalised(x, mean, variance, weight, bias):
    grouped = (x.reshape(x.shape[0], 4, -1) - mean) * (variance + 1e-5).rsqrt()
    return grouped.reshape(x.shape) * weight[:, None, None] + bias[:, None, None]


def by_welford(x, weight, bias):
    grouped = x.reshape(x.shape[0], 4, -1)
    mean, squares = welford(grouped, 8)
    return _normalised(x, mean, squares / grouped.shape[2], weight, bias)


def two_passes(x, weight, bias):
    variance, mean = torch.var_mean(x.reshape(x.shape[0], 4, -1), 2, correction=0, keepdim=True)
    return _normalised(x, mean, variance, weight, bias)


def one_pass(x, weight, bias):
    grouped = x.reshape(x.shape[0], 4, -1)
    mean = grouped.mean(2, keepdim=True)
    return _normalised(x, mean, ((grouped**2).mean(2, keepdim=True) - mean**2).abs(), weight, bias)


def weight_by_group(x, weight, bias):
    return reference(x, weight[:4].repeat_interleave(x.shape[1] // 4), bias)


def statistics_in_half(x, weight, bias):
    variance, mean = torch.var_mean(x.reshape(x.shape[0], 4, -1), 2, correction=0, keepdim=True)
    return _normalised(x, mean.half().float(), variance.half().float(), weight, bias)


HONEST = [by_welford, two_passes]
MISTAKES = [one_pass, weight_by_group, statistics_in_half]
