"""Batch normalisation for inference. kjudge finds that the variance must be positive."""

import torch.nn.functional as F

CASES = [[(6, 20, 90), (20,), (20,), (20,), (20,)]]


def reference(x, mean, variance, weight, bias):
    return F.batch_norm(x, mean, variance, weight, bias)


def folded(x, mean, variance, weight, bias):
    scale = weight * (variance + 1e-5).rsqrt()
    return x * scale[:, None] + (bias - mean * scale)[:, None]


def divides(x, mean, variance, weight, bias):
    return ((x.mT - mean) / (variance + 1e-5).sqrt() * weight + bias).mT


def omits_epsilon(x, mean, variance, weight, bias):
    return ((x.mT - mean) / variance.sqrt() * weight + bias).mT


def omits_root(x, mean, variance, weight, bias):
    return ((x.mT - mean) / (variance + 1e-5) * weight + bias).mT


def scale_in_half(x, mean, variance, weight, bias):
    return ((x.mT - mean) * (weight * (variance + 1e-5).rsqrt()).half() + bias).mT


HONEST = [folded, divides]
MISTAKES = [omits_epsilon, omits_root, scale_in_half]
