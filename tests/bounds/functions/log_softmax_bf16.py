"""The logarithm of each row's softmax, in bfloat16."""

import torch
from parts import narrow_sum, online_softmax_terms

CASES = [[{"shape": (16, 3000), "dtype": "bfloat16"}]]


def reference(x):
    return x.log_softmax(1)


def online(x):
    peak, total = online_softmax_terms(x, 128)
    return (x - peak - total.log()).bfloat16()


def unfused(x):
    shifted = x - x.amax(1, keepdim=True)
    return shifted - shifted.exp().sum(1, keepdim=True).log()


def logs_the_softmax(x):
    return x.float().softmax(1).log().bfloat16()


def no_maximum(x):
    return (x - x.float().exp().sum(1, keepdim=True).log()).bfloat16()


def accumulates_in_bf16(x):
    shifted = x - x.amax(1, keepdim=True)
    return shifted - narrow_sum(shifted.exp(), torch.bfloat16, 1)[:, None].log()


HONEST = [online, unfused]
MISTAKES = [logs_the_softmax, no_maximum, accumulates_in_bf16]
