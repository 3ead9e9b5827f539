"""Peer: the statement's formula under torch.compile, which sums the terms without storing them."""

import math

import torch
from kjudge_compile import compiled

COMPILES = True


def terms(grad: torch.Tensor, delta: torch.Tensor, dist: torch.Tensor, p: float) -> torch.Tensor:
    if p == 0:
        return torch.zeros_like(grad * delta)
    if p == 1:
        return grad * delta.sign()
    if p == math.inf:
        return grad * delta.sign() * (delta.abs() == dist)
    if p == 2:
        return torch.where(dist == 0, 0, grad / dist) * delta
    slope = delta.sign() * (delta.abs() / dist) ** (p - 1)
    return torch.where((dist == 0) | (delta == 0), 0, grad * slope)


def gradients(
    grad: torch.Tensor, x1: torch.Tensor, x2: torch.Tensor, dist: torch.Tensor, p: float, wrt: str
) -> list[torch.Tensor]:
    each = terms(grad.unsqueeze(-1), x1.unsqueeze(-2) - x2.unsqueeze(-3), dist.unsqueeze(-1), p)
    sums = [each.sum(-2), -each.sum(-3)] if wrt == "both" else [each.sum(-2)]
    return [one.contiguous() for one in sums]


solution = compiled(gradients)
