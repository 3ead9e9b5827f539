"""Tensors of a reference's own dtypes, whose true values are float64.

The storage of each computed tensor has a float64 shadow, on which operators really work, so views
need no handling. A tensor without a shadow is exact.
"""

from typing import Any

import torch
from kjudge_dispatch import is_inexact_leaf, is_number
from kjudge_library import dtype_name
from kjudge_noise import FORMATS

_COMPLEX = {torch.float64: torch.complex128}
_REAL: dict[Any, Any] = {torch.complex64: torch.float32, torch.complex128: torch.float64}


def wide_dtype(dtype: Any) -> Any:
    return torch.complex128 if dtype.is_complex else torch.float64


def is_computed(tensor: Any) -> bool:
    """True if it depends on a rounding."""
    return hasattr(tensor.untyped_storage(), "kjudge_shadow")


def widened(value: Any) -> Any:
    """A tensor's true values, or the dtype that holds them. Anything else stays as it is."""
    if not is_inexact_leaf(value):
        return value
    if isinstance(value, torch.dtype):
        return wide_dtype(value)
    shadow, dtype = getattr(value.untyped_storage(), "kjudge_shadow", (None, None))
    if shadow is None or _REAL.get(dtype, dtype) != _REAL.get(value.dtype, value.dtype):
        return value.to(wide_dtype(value.dtype), copy=True)
    wide = shadow.new_empty(0, dtype=wide_dtype(value.dtype))
    wide.set_(shadow.untyped_storage(), value.storage_offset(), value.shape, value.stride())
    wide = wide.conj() if value.is_conj() else wide
    return torch._neg_view(wide) if value.is_neg() else wide


def shadowed(wide: Any, dtype: Any) -> Any:
    """The tensor that the reference sees."""
    if not isinstance(wide, torch.Tensor):
        return wide
    if not is_number(wide):
        wide.untyped_storage().kjudge_shadow = (None, None)
        return wide
    if wide.is_complex() != dtype.is_complex:
        dtype = _COMPLEX.get(dtype, torch.complex64) if wide.is_complex() else _REAL[dtype]
    seen = wide.to(dtype, copy=True)
    is_whole = wide.untyped_storage().nbytes() == wide.numel() * wide.element_size()
    if dtype_name(dtype) not in FORMATS:  # Rounding to float8 is the point of the function.
        wide = seen.to(torch.float64)
    elif not is_whole or wide.stride() != seen.stride() or wide.dtype != wide_dtype(dtype):
        wide = torch.empty_like(seen, dtype=wide_dtype(dtype)).copy_(wide)
    seen.untyped_storage().kjudge_shadow = (wide.resolve_conj().resolve_neg(), dtype)
    return seen


def write(target: Any, source: Any) -> None:
    """`source` has the dtype of `target`."""
    storage = target.untyped_storage()
    shadow, dtype = getattr(storage, "kjudge_shadow", (None, None))
    if is_number(target) and (shadow is not None or is_computed(source)):
        if shadow is None or _REAL.get(dtype, dtype) != _REAL.get(target.dtype, target.dtype):
            whole = target.new_empty(0).set_(storage)
            storage.kjudge_shadow = (whole.to(wide_dtype(target.dtype), copy=True), target.dtype)
        widened(target).copy_(widened(source))
    elif shadow is not None or is_computed(source):
        storage.kjudge_shadow = (None, None)
    target.copy_(source)
