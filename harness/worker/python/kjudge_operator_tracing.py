"""The PyTorch operators that compute in one call, and which of them made each tensor."""

import ctypes
import functools
import math
import os
import sys
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Optional

import torch
from kjudge_dispatch import Keywords, OperatorMode, leaves_of
from kjudge_library import words
from torch.utils._python_dispatch import _disable_current_modes

# Operators in any other namespace are the solution's own, and are looked into.
_LIBRARY_NAMESPACES = words(
    "aten prims prim higher_order c10d _c10d_functional _c10d_functional_autograd inductor mkl"
    " mkldnn onednn quantized _quantized sparse torchvision torchaudio"
)
# Views are known by their schemas. These compute nothing either.
_ALLOCATING = words(
    "empty empty_like empty_strided empty_permuted zeros zeros_like ones ones_like full full_like"
    " new_empty new_empty_strided new_zeros new_ones new_full scalar_tensor fill_ zero_ resize_"
    " resize_as_ set_ _efficientzerotensor"
)
_ASKING = words(
    "_local_scalar_dense item is_nonzero is_pinned is_same_size is_set_to is_contiguous size stride"
    " numel dim sym_size sym_stride sym_numel sym_storage_offset device layout record_stream"
    " _has_compatible_shallow_copy_type _unsafe_view unsafe_split unsafe_split_with_sizes"
    " unsafe_chunk _assert_tensor_metadata"
)
_IDLE = _ALLOCATING | _ASKING
# The last six copy only where they cannot view, and arrive whole only in inference mode.
_COPYING = words(
    "copy_ clone _to_copy lift_fresh_copy _pin_memory _reshape_copy"
    " contiguous reshape reshape_as flatten to type_as"
)
_MOST_SAMPLED_BYTES = 1 << 18


class _Origin(NamedTuple):
    operator: str
    digest: int  # Of the storage, as the operator left it.


def _tensors(value: Any) -> list[Any]:
    """Those with memory of their own."""
    return [
        leaf
        for leaf in leaves_of(value)
        if type(leaf) in (torch.Tensor, torch.nn.Parameter)
        and leaf.layout == torch.strided
        and (leaf.is_cpu or leaf.is_cuda)
        and leaf.numel() > 0
        and not leaf._is_zerotensor()
    ]


@functools.cache
def _emulator() -> ctypes.CDLL:
    return ctypes.CDLL("libkjudge_cudart.so")


def _digest(storage: Any) -> Optional[int]:
    """Of bytes spread evenly over it. None where they cannot be read."""
    size = storage.nbytes()
    step = size // _MOST_SAMPLED_BYTES | 1
    is_cuda = storage.device.type == "cuda"
    if is_cuda and "KJUDGE_TORCH_SETUP" in os.environ:
        sample = ctypes.create_string_buffer(-(-size // step))
        place = map(ctypes.c_size_t, (storage.data_ptr(), size, step))
        return zlib.crc32(sample) if _emulator().kj_emulator_peek(sample, *place) & 0xFF else None
    if is_cuda and torch.cuda.is_current_stream_capturing():
        return None
    if not is_cuda and step == 1:
        return zlib.crc32(ctypes.string_at(storage.data_ptr(), size))
    with torch._C.DisableTorchFunction(), _disable_current_modes():
        flat = torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)
        dense = flat[::step].contiguous().cpu()
    return zlib.crc32(ctypes.string_at(dense.data_ptr(), dense.numel()))


class _Mode(OperatorMode):
    supports_higher_order_operators = True

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True  # Or torch.compile would run the function eagerly.


@functools.cache
def _allows_compiling() -> bool:
    """Has torch.compile leave the tracer's own frames alone, if this PyTorch can."""
    if not hasattr(OperatorMode, "ignore_compile_internals"):
        return False
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    frames.set_code_exec_strategy(OperatorMode.__torch_dispatch__.__code__, skip)
    return True


class OperatorTracer:
    def __init__(self, note: Callable[[str], None], output_shapes: list[tuple[int, ...]]) -> None:
        self._note = note
        # Only a tensor that could be an output is followed.
        self._least_followed = min(filter(None, map(math.prod, output_shapes)), default=math.inf)
        self._origins: weakref.WeakKeyDictionary[Any, _Origin] = weakref.WeakKeyDictionary()
        self._mode = _Mode(self._handle)
        self._is_paused = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        if not _allows_compiling() and "torch._dynamo" in sys.modules:
            self._note("torch._dynamo")
            yield
            return
        with self._mode:
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused

    def computed(self, operator: str, results: Any) -> None:
        self._note(operator)
        for tensor in _tensors(results):
            self._set_origin(tensor, operator)

    def origin_at(self, address: int) -> Optional[str]:
        """The operator that made the storage there, unless that has changed since."""
        for storage in list(self._origins):
            if 0 <= address - storage.data_ptr() < storage.nbytes():
                return self._origin_of(storage)
        return None

    def _origin_of(self, storage: Any) -> Optional[str]:
        origin = self._origins.get(storage)
        return origin.operator if origin and origin.digest == _digest(storage) else None

    def _set_origin(self, tensor: Any, operator: Optional[str]) -> None:
        storage = tensor.untyped_storage()
        self._origins.pop(storage, None)
        if operator and tensor.numel() >= self._least_followed:
            digest = _digest(storage)
            if digest is not None:
                self._origins[storage] = _Origin(operator, digest)

    def _handle(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        space = operator.namespace
        if self._is_paused or space == "profiler":
            return operator(*arguments, **keywords)
        if space not in _LIBRARY_NAMESPACES:
            return self._look_into(operator, arguments, keywords)
        result = operator(*arguments, **keywords)
        name = operator.__name__.partition(".")[0]
        if name in _COPYING:
            for source in _tensors(arguments[1 if name == "copy_" else 0]):
                for copy in _tensors(result):
                    self._set_origin(copy, self._origin_of(source.untyped_storage()))
        elif name not in _IDLE and not _only_views(operator, arguments, result):
            self.computed(f"{space}::{name}", result)
        return result

    def _look_into(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        """Called in the usual way, it would run with the mode off."""
        keys = torch._C.DispatchKey
        leaves = leaves_of([arguments, keywords])
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        if not hasattr(operator, "redispatch") or not tensors:
            return operator(*arguments, **keywords)
        backend = keys.CUDA if any(tensor.is_cuda for tensor in tensors) else keys.CPU
        with self._mode:
            return operator.redispatch(torch._C.DispatchKeySet(backend), *arguments, **keywords)


def _only_views(operator: Any, arguments: Any, result: Any) -> bool:
    schema = getattr(operator, "_schema", None)
    if schema is None:
        return False
    if operator.is_view or torch.Tag.inplace_view in operator.tags:
        return True
    # As dropout does in inference mode.
    return not schema.is_mutable and len(arguments) > 0 and result is arguments[0]
