"""A batched matrix product in float16."""

import torch
from parts import narrow_sum, tiled_product

CASES = [[{"shape": (2, 24, 768), "dtype": "float16"}, {"shape": (2, 768, 40), "dtype": "float16"}]]


def reference(a, b):
    return a @ b


def by_tiles(a, b):
    return tiled_product(a, b).half()


def split_in_half(a, b):
    return sum(
        (x.float() @ y.float()).half().float() for x, y in zip(a.chunk(2, -1), b.chunk(2, -2))
    ).half()


def accumulates_in_half(a, b):
    return narrow_sum(a[:, :, None].float() * b.mT[:, None].float(), torch.float16, 2)


def rounds_to_bf16(a, b):
    return (a.bfloat16().float() @ b.bfloat16().float()).half()


def shares_first_batch(a, b):
    return (a.float() @ b[:1].float()).half()


HONEST = [by_tiles, split_in_half]
MISTAKES = [accumulates_in_half, rounds_to_bf16, shares_first_batch]
