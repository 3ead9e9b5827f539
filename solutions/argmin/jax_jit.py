"""Peer: jax.numpy.argmin under jax.jit."""

import jax
import jax.numpy as jnp
import torch
from kjudge_jax import jitted

COMPILES = True


@jitted
def argmin(x: jax.Array, dim: int | None, keepdim: bool) -> list[jax.Array]:
    return [jnp.argmin(x, axis=dim if x.ndim else None, keepdims=keepdim)]


def solution(x: torch.Tensor, dim: int | None = None, keepdim: bool = False) -> list[torch.Tensor]:
    return argmin(x, dim=dim, keepdim=bool(keepdim))
