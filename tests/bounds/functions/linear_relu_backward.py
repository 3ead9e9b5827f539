"""The gradients of a linear layer with a ReLU."""

import torch.nn.functional as F
from parts import sequential_sum, tf32, tiled_product

CASES = [[(40, 120), (56, 120), (56,)]]
BACKWARD = True


def reference(x, weight, bias):
    return F.linear(x, weight, bias).relu()


def _gradients(x, weight, passed):
    return tiled_product(passed, weight), tiled_product(passed.T, x), sequential_sum(passed, 0)


def by_tiles(x, weight, bias, grad):
    return _gradients(x, weight, grad * (tiled_product(x, weight.T) + bias > 0))


def mask_in_float64(x, weight, bias, grad):
    return _gradients(x, weight, grad * (reference(x.double(), weight.double(), bias.double()) > 0))


def masks_without_bias(x, weight, bias, grad):
    return _gradients(x, weight, grad * (x @ weight.T > 0))


def passes_zero(x, weight, bias, grad):
    return _gradients(x, weight, grad * (F.linear(x, weight, bias) >= 0))


def rounds_to_tf32(x, weight, bias, grad):
    return _gradients(tf32(x), tf32(weight), tf32(grad) * (reference(x, weight, bias) > 0))


HONEST = [by_tiles, mask_in_float64]
MISTAKES = [masks_without_bias, passes_zero, rounds_to_tf32]
