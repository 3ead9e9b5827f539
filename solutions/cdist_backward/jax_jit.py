"""Peer: the statement's formula under jax.jit."""

import math

import jax
import jax.numpy as jnp
import torch
from kjudge_jax import jitted

COMPILES = True


def terms(grad: jax.Array, delta: jax.Array, dist: jax.Array, p: float) -> jax.Array:
    if p == 0:
        return jnp.zeros_like(grad * delta)
    if p == 1:
        return grad * jnp.sign(delta)
    if p == math.inf:
        return grad * jnp.sign(delta) * (jnp.abs(delta) == dist)
    if p == 2:
        return jnp.where(dist == 0, 0, grad / dist) * delta
    # A whole exponent is multiplied out.
    slope = jnp.sign(delta) * (jnp.abs(delta) / dist) ** (int(p - 1) if p % 1 == 0 else p - 1)
    return jnp.where((dist == 0) | (delta == 0), 0, grad * slope)


@jitted
def gradients(
    grad: jax.Array, x1: jax.Array, x2: jax.Array, dist: jax.Array, p: float, wrt: str
) -> list[jax.Array]:
    each = terms(grad[..., None], x1[..., None, :] - x2[..., None, :, :], dist[..., None], p)
    return [each.sum(-2), -each.sum(-3)] if wrt == "both" else [each.sum(-2)]


def solution(*tensors: torch.Tensor, p: float, wrt: str) -> list[torch.Tensor]:
    return gradients(*tensors, p=p, wrt=wrt)
