"""The gradient of a softmax, in bfloat16."""

import torch  # noqa: F401
from parts import lane_sum, whole_tiles

CASES = [[{"shape": (30, 500), "dtype": "bfloat16"}]]
BACKWARD = True


def reference(x):
    return x.softmax(1)


def fused(x, grad):
    p = x.float().softmax(1)
    return (p * (grad - lane_sum(p * grad, keepdim=True))).bfloat16()


def unfused(x, grad):
    p = x.softmax(1)
    return p * grad - p * (p * grad).sum(1, keepdim=True)


def diagonal_only(x, grad):
    return x.softmax(1) * (1 - x.softmax(1)) * grad


def unweighted_mean(x, grad):
    return x.softmax(1) * (grad - grad.mean(1, keepdim=True))


def drops_remainder(x, grad):
    return x.softmax(1) * (grad - whole_tiles(x.softmax(1) * grad, 32).sum(1, keepdim=True))


HONEST = [fused, unfused]
MISTAKES = [diagonal_only, unweighted_mean, drops_remainder]
