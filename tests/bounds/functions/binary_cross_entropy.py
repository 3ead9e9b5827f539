"""The mean binary cross-entropy of logits, with soft targets."""

import torch.nn.functional as F
from parts import lane_sum, whole_tiles

CASES = [[(60, 300), (60, 300)]]
INPUTS = {"target": {"range": (0, 1)}}


def reference(x, target):
    return F.binary_cross_entropy_with_logits(x, target)


def _losses(x, target):
    return x.clamp(min=0) - x * target + (-x.abs()).exp().log1p()


def stable(x, target):
    return lane_sum(_losses(x, target).flatten()) / x.numel()


def by_softplus(x, target):
    return (target * F.softplus(-x) + (1 - target) * F.softplus(x)).mean(1).mean()


def through_sigmoid(x, target):
    return F.binary_cross_entropy(x.sigmoid(), target)


def overflows(x, target):
    return ((1 + x.exp()).log() - x * target).mean()


def drops_remainder(x, target):
    return whole_tiles(_losses(x, target).flatten(), 64).sum() / x.numel()


HONEST = [stable, by_softplus]
MISTAKES = [through_sigmoid, overflows, drops_remainder]
