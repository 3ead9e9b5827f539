"""Peer: torch_compile's calls, on CUDA tensors."""

from torch_compile import solution

__all__ = ["solution"]

DEVICE = "cuda"
COMPILES = True
