"""Two linear layers with a ReLU between them, as a module."""

import torch
import torch.nn.functional as F
from parts import tiled_product

CASES = [[(24, 96)]]
reference = torch.nn.Sequential(torch.nn.Linear(96, 160), torch.nn.ReLU(), torch.nn.Linear(160, 48))


def by_tiles(x, w1, b1, w2, b2):
    return tiled_product((tiled_product(x, w1.T) + b1).relu(), w2.T) + b2


def in_float64(x, *weights):
    w1, b1, w2, b2 = (one.double() for one in weights)
    return F.linear(F.linear(x.double(), w1, b1).relu(), w2, b2).float()


def bias_after_relu(x, w1, b1, w2, b2):
    return F.linear(F.linear(x, w1).relu() + b1, w2, b2)


def hidden_in_half(x, w1, b1, w2, b2):
    return F.linear(F.linear(x, w1, b1).relu().half().float(), w2, b2)


def omits_bias(x, w1, b1, w2, b2):
    return F.linear(F.linear(x, w1, b1).relu(), w2)


HONEST = [by_tiles, in_float64]
MISTAKES = [bias_after_relu, hidden_in_half, omits_bias]
