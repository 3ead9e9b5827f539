"""jax.jit, as the peers use it: on PyTorch's tensors, which it reads where they lie."""

import functools
import importlib
from collections.abc import Callable
from typing import Any


def jitted(function: Callable[..., Any]) -> Callable[..., list[Any]]:
    """`function` takes arrays and attrs, and is compiled for each shape and layout."""
    jax: Any = importlib.import_module("jax")
    torch: Any = importlib.import_module("torch")
    jax.config.update("jax_enable_x64", True)

    # JAX has no strides, so it gets each tensor in the order of its memory, and how to undo that.
    @functools.partial(jax.jit, static_argnums=(1, 2))
    def traced(arrays: Any, orders: Any, attrs: Any) -> Any:
        undone = [
            array.transpose([order.index(dim) for dim in range(array.ndim)])
            for array, order in zip(arrays, orders)
        ]
        return function(*undone, **dict(attrs))

    def call(*tensors: Any, **attrs: Any) -> list[Any]:
        orders = tuple(one.dim_order() for one in tensors)
        arrays = [
            jax.dlpack.from_dlpack(one.permute(order).contiguous())
            for one, order in zip(tensors, orders)
        ]
        results = jax.block_until_ready(traced(arrays, orders, tuple(attrs.items())))
        return [torch.from_dlpack(one) for one in results]

    return call
