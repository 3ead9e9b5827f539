"""Peer: torch.cat under torch.compile, which writes each part straight into the output."""

import torch
from kjudge_compile import compiled

COMPILES = True


@compiled
def gather(tensors: tuple[torch.Tensor, ...], dim: int, out: torch.Tensor) -> None:
    out.copy_(torch.cat(tensors, dim))


def solution(*tensors: torch.Tensor, dim: int, out: torch.Tensor) -> None:
    if any(tensor.device != out.device for tensor in tensors):
        raise NotImplementedError("a compiled kernel serves one GPU")
    gather(tensors, dim, out)
