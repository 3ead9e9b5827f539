"""Causal attention."""

import torch
import torch.nn.functional as F
from parts import flash_attention

CASES = [[(2, 3, 80, 32)] * 3]


def reference(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


def _scores(q, k, diagonal=0):
    hidden = ~torch.ones(q.shape[2], k.shape[2], dtype=torch.bool).tril(diagonal)
    return ((q * q.shape[-1] ** -0.5) @ k.mT).masked_fill(hidden, -torch.inf)


def flash(q, k, v):
    return flash_attention(q, k, v, True)


def unfused(q, k, v):
    return _scores(q, k).softmax(-1) @ v


def no_maximum(q, k, v):
    return _scores(q, k).exp() @ v / _scores(q, k).exp().sum(-1, keepdim=True)


def sees_one_ahead(q, k, v):
    return _scores(q, k, 1).softmax(-1) @ v


def weights_in_half(q, k, v):
    return flash_attention(q, k, v, True, probabilities=torch.float16)


def never_rescales(q, k, v):
    return flash_attention(q, k, v, True, rescales=False)


HONEST = [flash, unfused]
MISTAKES = [no_maximum, sees_one_ahead, weights_in_half, never_rescales]
