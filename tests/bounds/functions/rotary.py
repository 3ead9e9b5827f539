"""Rotary embedding of interleaved pairs, from tables. kjudge finds that D and D/2 are tied."""

import torch

CASES = [[(3, 40, 64), (40, 32), (40, 32)]]


def _interleaved(even, odd):
    return torch.stack([even, odd], -1).flatten(-2)


def reference(x, cos, sin):
    a, b = x[..., 0::2], x[..., 1::2]
    return _interleaved(a * cos - b * sin, a * sin + b * cos)


def as_complex(x, cos, sin):
    return torch.view_as_real(
        torch.complex(x[..., 0::2], x[..., 1::2]) * torch.complex(cos, sin)
    ).flatten(-2)


def fused(x, cos, sin):
    return reference(x.double(), cos.double(), sin.double()).float()


def turns_backwards(x, cos, sin):
    return reference(x, cos, -sin)


def pairs_halves(x, cos, sin):
    a, b = x.chunk(2, -1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], -1)


def tables_in_half(x, cos, sin):
    return reference(x, cos.half(), sin.half())


HONEST = [as_complex, fused]
MISTAKES = [turns_backwards, pairs_halves, tables_in_half]
