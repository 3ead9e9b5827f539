"""Blocks of 32 bfloat16 as float8, each with a scale."""

import torch

CASES = [{"inputs": [{"shape": ("R", "32*B"), "dtype": "bfloat16"}], "sizes": {"R": 20, "B": 24}}]


def _blocks(x):
    return x.float().unflatten(1, (-1, 32))


def _scale(x, top=448):
    return _blocks(x).abs().amax(2, keepdim=True).clamp(min=1e-6) / top


def _packed(scaled, scale):
    return scaled.clamp(-448, 448).to(torch.float8_e4m3fn).flatten(1), scale[..., 0]


def reference(x):
    return _packed(_blocks(x) / _scale(x), _scale(x))


def by_reciprocal(x):
    return _packed(_blocks(x) * _scale(x).reciprocal(), _scale(x))


def in_float64(x):
    return _packed((_blocks(x).double() / _scale(x).double()).float(), _scale(x))


def other_format_range(x):
    return _packed(_blocks(x) / _scale(x, 240), _scale(x, 240))


def truncates(x):
    return _packed(
        ((_blocks(x) / _scale(x)).contiguous().view(torch.int32) & ~0xFFFFF).view(torch.float32),
        _scale(x),
    )


def rounds_twice(x):
    return _packed((_blocks(x) / _scale(x)).bfloat16().float(), _scale(x))


HONEST = [by_reciprocal, in_float64]
MISTAKES = [other_format_range, truncates, rounds_twice]
