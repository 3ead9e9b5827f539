"""The mean Huber loss of each row."""

import torch
import torch.nn.functional as F
from parts import lane_sum, sequential_sum

CASES = [{"inputs": [(30, 900), (30, 900)], "attrs": {"delta": 0.7}}]


def reference(x, y, delta=1.0):
    return F.huber_loss(x, y, reduction="none", delta=delta).mean(1)


def by_clamping(x, y, delta):
    size = (x - y).abs()
    inner = size.clamp(max=delta)
    return sequential_sum(inner * (size - inner / 2)) / x.shape[1]


def by_branching(x, y, delta):
    size = (x - y).abs()
    return (
        lane_sum(torch.where(size <= delta, size * size / 2, delta * size - delta * delta / 2))
        / x.shape[1]
    )


def smooth_l1(x, y, delta):
    return F.smooth_l1_loss(x, y, reduction="none", beta=delta).mean(1)


def branches_on_sign(x, y, delta):
    return torch.where(x - y < delta, (x - y) ** 2 / 2, delta * (x - y - delta / 2)).mean(1)


def expands_the_square(x, y, delta):
    size = (x - y).abs()
    return torch.where(
        size < delta, (x * x - 2 * x * y + y * y) / 2, delta * (size - delta / 2)
    ).mean(1)


HONEST = [by_clamping, by_branching]
MISTAKES = [smooth_l1, branches_on_sign, expands_the_square]
