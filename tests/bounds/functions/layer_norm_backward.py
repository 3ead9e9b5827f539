"""The gradients of layer normalisation."""

import torch
import torch.nn.functional as F
from parts import sequential_sum, whole_tiles

CASES = [[(64, 256), (256,), (256,)]]
BACKWARD = True


def reference(x, weight, bias):
    return F.layer_norm(x, x.shape[-1:], weight, bias)


def _terms(x, weight, grad):
    variance, mean = torch.var_mean(x, 1, correction=0, keepdim=True)
    scale = (variance + 1e-5).rsqrt()
    return (x - mean) * scale, scale, grad * weight


def by_formula(x, weight, bias, grad):
    unit, scale, inner = _terms(x, weight, grad)
    mixed = (
        sequential_sum(inner, 1, True) + unit * sequential_sum(inner * unit, 1, True)
    ) / x.shape[1]
    return (inner - mixed) * scale, sequential_sum(grad * unit, 0), sequential_sum(grad, 0)


def unfused(x, weight, bias, grad):
    inputs = x, weight, bias = [one.detach().requires_grad_() for one in (x, weight, bias)]
    centred = x - x.mean(1, keepdim=True)
    out = centred / (centred.square().mean(1, keepdim=True) + 1e-5).sqrt() * weight + bias
    return torch.autograd.grad(out, inputs, grad)


def omits_mean_term(x, weight, bias, grad):
    unit, scale, inner = _terms(x, weight, grad)
    return (inner - unit * (inner * unit).mean(1, True)) * scale, (grad * unit).sum(0), grad.sum(0)


def drops_last_rows(x, weight, bias, grad):
    return by_formula(x, weight, bias, grad)[0], *by_formula(
        whole_tiles(x, 8, 0), weight, bias, whole_tiles(grad, 8, 0)
    )[1:]


def saves_in_half(x, weight, bias, grad):
    return by_formula(x.half().float(), weight, bias, grad)


HONEST = [by_formula, unfused]
MISTAKES = [omits_mean_term, drops_last_rows, saves_in_half]
