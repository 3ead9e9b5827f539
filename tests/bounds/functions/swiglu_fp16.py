"""SiLU of the first half of each row, times the second half, in float16."""

import torch.nn.functional as F

CASES = [{"inputs": [{"shape": ("R", "2*D"), "dtype": "float16"}], "sizes": {"R": 40, "D": 600}}]


def reference(x):
    gate, up = x.chunk(2, 1)
    return F.silu(gate) * up


def fused(x):
    return reference(x.float()).half()


def by_exponential(x):
    gate, up = x.float().chunk(2, 1)
    return (gate * up / (1 + (-gate).exp())).half()


def swaps_halves(x):
    return reference(x.roll(x.shape[1] // 2, 1))


def overflows(x):
    gate, up = x.float().chunk(2, 1)
    return (gate * gate.exp() / (1 + gate.exp()) * up).half()


def in_bf16(x):
    return reference(x.bfloat16()).half()


HONEST = [fused, by_exponential]
MISTAKES = [swaps_halves, overflows, in_bf16]
