"""A causal depthwise convolution, a ReLU and a maximum of each pair."""

import torch
import torch.nn.functional as F

CASES = [{"inputs": [("B", "C", "2*L"), ("C", 1, 4)], "sizes": {"B": 3, "C": 10, "L": 200}}]


def _convolved(x, weight, padding=(3, 0)):
    return F.conv1d(F.pad(x, padding), weight, groups=x.shape[1])


def reference(x, weight):
    return F.max_pool1d(_convolved(x, weight).relu(), 2)


def by_shifts(x, weight):
    padded = F.pad(x, (3, 0))
    out = sum(padded[..., i : i + x.shape[2]] * weight[:, :, i] for i in (3, 1, 2, 0))
    return torch.maximum(out[..., 0::2], out[..., 1::2]).clamp(min=0)


def in_float64(x, weight):
    return reference(x.double(), weight.double()).float()


def omits_relu(x, weight):
    return F.max_pool1d(_convolved(x, weight), 2)


def pads_both_sides(x, weight):
    return F.max_pool1d(_convolved(x, weight, (2, 1)).relu(), 2)


def stores_in_bf16(x, weight):
    return F.max_pool1d(_convolved(x, weight).bfloat16().float().relu(), 2)


HONEST = [by_shifts, in_float64]
MISTAKES = [omits_relu, pads_both_sides, stores_in_bf16]
