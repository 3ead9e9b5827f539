"""A 3x3 convolution with a bias, and a padding of 1."""

import torch
import torch.nn.functional as F
from parts import tf32, tiled_product

CASES = [
    {
        "inputs": [("N", "C", "H", "W"), ("K", "C", 3, 3), ("K",)],
        "sizes": {"N": 2, "C": 12, "H": 14, "W": 18, "K": 8},
    }
]


def reference(x, weight, bias):
    return F.conv2d(x, weight, bias, padding=1)


def by_columns(x, weight, bias):
    out = tiled_product(weight.flatten(1), F.unfold(x, 3, padding=1)) + bias[:, None]
    return out.unflatten(2, x.shape[2:])


def by_fft(x, weight, bias):
    size = (x.shape[2] + 2, x.shape[3] + 2)
    spectrum = torch.einsum(
        "nchw,kchw->nkhw", torch.fft.rfft2(x, size), torch.fft.rfft2(weight.flip(2, 3), size)
    )
    return torch.fft.irfft2(spectrum, size)[..., 1:-1, 1:-1] + bias[:, None, None]


def flips_the_kernel(x, weight, bias):
    return reference(x, weight.flip(2, 3), bias)


def clamps_at_edges(x, weight, bias):
    return F.conv2d(F.pad(x, (1, 1, 1, 1), "replicate"), weight, bias)


def rounds_to_tf32(x, weight, bias):
    return reference(tf32(x), tf32(weight), bias)


HONEST = [by_columns, by_fft]
MISTAKES = [flips_the_kernel, clamps_at_edges, rounds_to_tf32]
