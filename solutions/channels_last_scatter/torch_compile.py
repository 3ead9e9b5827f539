"""Peer: a copy of each part of a split, under torch.compile, which can fuse them."""

import torch
from kjudge_compile import compiled

COMPILES = True


@compiled
def scatter(x: torch.Tensor, dim: int, chunks: list[torch.Tensor]) -> None:
    for index, part in enumerate(x.split([chunk.size(dim) for chunk in chunks], dim)):
        chunks[index].copy_(part)


def solution(x: torch.Tensor, *, dim: int, out: torch.Tensor | list[torch.Tensor]) -> None:
    chunks = [out] if isinstance(out, torch.Tensor) else out
    if any(chunk.device != x.device for chunk in chunks):
        raise NotImplementedError("a compiled kernel serves one GPU")
    scatter(x, dim, chunks)
