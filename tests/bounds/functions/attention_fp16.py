"""Attention of a few queries on many keys, in float16."""

import torch
import torch.nn.functional as F
from parts import flash_attention, whole_tiles

CASES = [
    [{"shape": shape, "dtype": "float16"} for shape in ((3, 8, 64), (3, 300, 64), (3, 300, 64))]
]


def reference(q, k, v):
    return F.scaled_dot_product_attention(q, k, v)


def flash(q, k, v):
    return flash_attention(q, k, v, False, 32, probabilities=torch.float16)


def unfused(q, k, v):
    return ((q * q.shape[-1] ** -0.5) @ k.mT).softmax(-1) @ v


def drops_remainder(q, k, v):
    return reference(q, whole_tiles(k, 32, 1), whole_tiles(v, 32, 1))


def attends_to_padding(q, k, v):
    return reference(q, *(F.pad(one, (0, 0, 0, -k.shape[1] % 32)) for one in (k, v)))


def scales_by_size(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, scale=1 / q.shape[-1])


HONEST = [flash, unfused]
MISTAKES = [drops_remainder, attends_to_padding, scales_by_size]
