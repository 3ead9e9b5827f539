"""Peer: one solve for each matrix, with its samples as the columns, under jax.jit."""

import math

import jax
import jax.numpy as jnp
import torch
from kjudge_jax import jitted

COMPILES = True


@jitted
def log_prob(value: jax.Array, loc: jax.Array, matrix: jax.Array, param: str) -> list[jax.Array]:
    n, own = matrix.shape[-1], matrix.shape[:-2]
    factor = matrix if param == "scale_tril" else jnp.linalg.cholesky(matrix)
    batch = jnp.broadcast_shapes(value.shape[:-1], loc.shape[:-1], own)
    shared = batch[: len(batch) - len(own)]
    factor = jnp.broadcast_to(factor, (*batch[len(shared) :], n, n))
    centred = jnp.broadcast_to(value - loc, (*batch, n))
    columns = jnp.moveaxis(centred.reshape(math.prod(shared), *factor.shape[:-1]), 0, -1)
    logarithms = jnp.log(jnp.diagonal(factor, axis1=-2, axis2=-1)).sum(-1)
    if param == "precision":
        z, logarithms = factor.mT @ columns, -logarithms
    else:
        z = jax.scipy.linalg.solve_triangular(factor, columns, lower=True)
    distances = jnp.moveaxis((z * z).sum(-2), -1, 0).reshape(batch)
    return [-(n * math.log(2 * math.pi) + distances) / 2 - logarithms]


def solution(
    value: torch.Tensor, loc: torch.Tensor, matrix: torch.Tensor, param: str
) -> list[torch.Tensor]:
    # The leading dimensions that share a matrix become its columns.
    while 2 < matrix.dim() <= value.dim() + 1 and matrix.size(0) == 1:
        matrix = matrix[0]
    return log_prob(value, loc, matrix, param=param)
