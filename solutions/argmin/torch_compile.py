"""Peer: torch.argmin under torch.compile."""

import torch
from kjudge_compile import compiled

COMPILES = True


def argmin(x: torch.Tensor, dim: int | None = None, keepdim: bool = False) -> torch.Tensor:
    return torch.argmin(x, dim=dim, keepdim=keepdim).contiguous()


solution = compiled(argmin)
