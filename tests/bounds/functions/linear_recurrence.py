"""h[t] = decay[t] * h[t - 1] + x[t], the scan of a state-space model."""

import torch
import torch.nn.functional as F

CASES = [{"inputs": [("B", "T", 6)] * 2, "sizes": {"B": 20, "T": 48}}]
INPUTS = {"decay": {"range": (0, 1)}}


def reference(decay, x):
    h, states = 0, []
    for a, b in zip(decay.unbind(1), x.unbind(1)):
        h = a * h + b
        states.append(h)
    return torch.stack(states, 1)


def by_doubling(decay, x):
    steps = x.shape[1]
    for level in range((steps - 1).bit_length()):
        x = x + decay * F.pad(x, (0, 0, 1 << level, 0))[:, :steps]
        decay = decay * F.pad(decay, (0, 0, 1 << level, 0), value=1)[:, :steps]
    return x.clone()


def in_float64(decay, x):
    return reference(decay.double(), x.double()).float()


def divides_by_products(decay, x):
    return decay.cumprod(1) * (x / decay.cumprod(1)).cumsum(1)


def restarts_each_chunk(decay, x):
    return torch.cat([reference(*pair) for pair in zip(decay.split(16, 1), x.split(16, 1))], 1)


def decay_in_bf16(decay, x):
    return reference(decay.bfloat16().float(), x)


HONEST = [by_doubling, in_float64]
MISTAKES = [divides_by_products, restarts_each_chunk, decay_in_bf16]
