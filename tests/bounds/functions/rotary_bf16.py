"""Rotary embedding of halves in bfloat16, with the angles computed from positions."""

import torch

CASES = [
    {
        "inputs": [
            {"shape": ("S", "H", "2*D"), "dtype": "bfloat16"},
            {"shape": ("S",), "dtype": "int32"},
        ],
        "sizes": {"S": 50, "H": 4, "D": 32},
    }
]
INPUTS = {"position": {"range": (0, 8192)}}


def _rotated(x, angle):
    a, b = x.float().chunk(2, -1)
    cos, sin = angle.cos()[:, None], angle.sin()[:, None]
    return torch.cat([a * cos - b * sin, a * sin + b * cos], -1).to(x.dtype)


def _exponents(x):
    return torch.arange(0, x.shape[-1], 2) / x.shape[-1]


def reference(x, position):
    return _rotated(x, position[:, None] / 10000 ** _exponents(x))


def by_exponentials(x, position):
    return _rotated(x, position[:, None] * (_exponents(x) * -13.287712379549449).exp2())


def in_float64(x, position):
    return _rotated(x, position[:, None] * 10000 ** -_exponents(x).double())


def position_in_half(x, position):
    return reference(x, position.half().float())


def position_off_by_one(x, position):
    return reference(x, position + 1)


def frequencies_in_bf16(x, position):
    return _rotated(x, position[:, None] * (10000 ** -_exponents(x)).bfloat16().float())


HONEST = [by_exponentials, in_float64]
MISTAKES = [position_in_half, position_off_by_one, frequencies_in_bf16]
