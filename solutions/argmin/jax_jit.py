"""Peer: jax.numpy.argmin under jax.jit."""

import jax
import jax.numpy as jnp
import torch
from kjudge_jax import jitted

COMPILES = True


def in_order(x: jax.Array) -> jax.Array:
    """XLA compares denormals as 0, so floats are compared as integers, with NaN first."""
    if not jnp.issubdtype(x.dtype, jnp.floating):
        return x
    whole = jnp.iinfo(f"int{8 * x.dtype.itemsize}")
    bits = x.view(whole.dtype)
    size = bits & whole.max
    is_nan = size > jnp.array(jnp.inf, x.dtype).view(whole.dtype)
    return jnp.where(is_nan, whole.min, jnp.where(bits < 0, -size, size))


@jitted
def argmin(x: jax.Array, dim: int | None, keepdim: bool) -> list[jax.Array]:
    return [jnp.argmin(in_order(x), axis=dim if x.ndim else None, keepdims=keepdim)]


def solution(x: torch.Tensor, dim: int | None = None, keepdim: bool = False) -> list[torch.Tensor]:
    return argmin(x, dim=dim, keepdim=bool(keepdim))
