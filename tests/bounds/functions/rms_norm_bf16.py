"""Root-mean-square normalisation in bfloat16, as language models write it."""

import torch
import torch.nn.functional as F
from parts import lane_sum, narrow_sum

CASES = [[{"shape": (24, 1024), "dtype": "bfloat16"}, {"shape": (1024,), "dtype": "bfloat16"}]]


def reference(x, weight):
    wide = x.float()
    return weight * (wide * (wide.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt()).to(x.dtype)


def fused(x, weight):
    return (
        x.float() / (lane_sum(x.float() ** 2, 32, True) / x.shape[1] + 1e-6).sqrt() * weight
    ).bfloat16()


def by_pytorch(x, weight):
    return F.rms_norm(x, x.shape[-1:], weight, 1e-6)


def epsilon_outside(x, weight):
    return (x / (x.float().pow(2).mean(-1, keepdim=True).sqrt() + 1e-6) * weight).bfloat16()


def accumulates_in_bf16(x, weight):
    return (
        x
        * (narrow_sum(x * x, torch.bfloat16, 1).float()[:, None] / x.shape[1] + 1e-6).rsqrt()
        * weight
    ).bfloat16()


def subtracts_mean(x, weight):
    return F.layer_norm(x, x.shape[-1:], weight, None, 1e-6)


HONEST = [fused, by_pytorch]
MISTAKES = [epsilon_outside, accumulates_in_bf16, subtracts_mean]
