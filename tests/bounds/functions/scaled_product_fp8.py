"""A product of float8 matrices with a scale for each row and column, in bfloat16."""

import torch
from parts import narrow_sum, tiled_product

CASES = [
    [
        {"shape": (32, 256), "dtype": "float8_e4m3fn"},
        {"shape": (48, 256), "dtype": "float8_e4m3fn"},
        (32,),
        (48,),
    ]
]
INPUTS = {"a_scale": {"range": (0.01, 2)}, "b_scale": {"range": (0.01, 2)}}


def reference(a, b, a_scale, b_scale):
    return (a.float() @ b.float().T * a_scale[:, None] * b_scale).bfloat16()


def by_tiles(a, b, a_scale, b_scale):
    return (tiled_product(a.float(), b.float().T, 32) * torch.outer(a_scale, b_scale)).bfloat16()


def scales_first(a, b, a_scale, b_scale):
    return ((a.float() * a_scale[:, None]) @ (b.float() * b_scale[:, None]).T).bfloat16()


def one_scale_for_all(a, b, a_scale, b_scale):
    return reference(a, b, a_scale, b_scale[:1])


def reads_as_e5m2(a, b, a_scale, b_scale):
    return reference(a.view(torch.float8_e5m2), b, a_scale, b_scale)


def accumulates_in_bf16(a, b, a_scale, b_scale):
    total = narrow_sum(a.float()[:, None] * b.float(), torch.bfloat16, 16)
    return (total.float() * a_scale[:, None] * b_scale).bfloat16()


HONEST = [by_tiles, scales_first]
MISTAKES = [one_scale_for_all, reads_as_e5m2, accumulates_in_bf16]
