"""Peer: torch_cuda's calls on one GPU under torch.compile, which leaves the transforms to cuFFT."""

from collections.abc import Sequence

import torch
import torch.distributed as dist
import torch_cuda
from kjudge_compile import compiled

DEVICE = "cuda"
COMPILES = True

whole_planes = compiled(torch_cuda.whole_planes)


def solution(x: torch.Tensor, s: Sequence[int], dim: Sequence[int], norm: str) -> torch.Tensor:
    if dist.get_world_size() > 1 or x.numel() == 0:
        raise NotImplementedError("it serves one rank, and an input that is not empty")
    result: torch.Tensor = whole_planes(x, s, dim, norm)
    return result
