"""The array libraries that a solution can ask for: views of the judge's memory, with no copy."""

import ctypes
import importlib
from typing import Any, Protocol

from kjudge_abi import RefusalError, Status, Tensor


class Arrays(Protocol):
    def wrap(self, tensor: Tensor) -> Any:
        """A view of the tensor's memory with its true strides."""

    def as_array(self, value: Any) -> Any:
        """`value` as this library's plain array in the right memory, or None if it is not one."""

    def strides(self, array: Any) -> tuple[int, ...]:
        """In elements."""

    def address(self, array: Any) -> int: ...

    def use_threads(self, threads: int) -> None: ...


def _memory(tensor: Tensor) -> Any:
    return (ctypes.c_char * tensor.span_bytes).from_address(tensor.data)


class TorchArrays:
    def __init__(self) -> None:
        self._torch: Any = importlib.import_module("torch")

    def wrap(self, tensor: Tensor) -> Any:
        # PyTorch has no read-only tensors. A write to an input faults, and the judge says so.
        dtype = getattr(self._torch, tensor.dtype)
        if tensor.span_bytes == 0:
            return self._torch.empty_strided(tensor.shape, tensor.strides, dtype=dtype)
        flat = self._torch.frombuffer(_memory(tensor), dtype=dtype)
        return flat.as_strided(tensor.shape, tensor.strides)

    def as_array(self, value: Any) -> Any:
        if not isinstance(value, self._torch.Tensor) or not self._is_in_place(value):
            return None
        # A lazily conjugated or negated tensor's memory does not hold its values.
        return value.resolve_conj().resolve_neg() if value.is_conj() or value.is_neg() else value

    def _is_in_place(self, tensor: Any) -> Any:
        return tensor.is_cpu

    def strides(self, array: Any) -> tuple[int, ...]:
        return array.stride()  # type: ignore[no-any-return]

    def address(self, array: Any) -> int:
        return array.data_ptr()  # type: ignore[no-any-return]

    def use_threads(self, threads: int) -> None:
        if self._torch.get_num_threads() != threads:
            self._torch.set_num_threads(threads)


class NumpyArrays:
    def __init__(self) -> None:
        self._numpy: Any = importlib.import_module("numpy")

    def wrap(self, tensor: Tensor) -> Any:
        if tensor.dtype.startswith(("bfloat16", "float8")):
            raise RefusalError(Status.UNSUPPORTED, f"NumPy has no {tensor.dtype}")
        if tensor.span_bytes == 0:
            return self._numpy.empty(tensor.shape, tensor.dtype)
        strides = [stride * tensor.element_bytes for stride in tensor.strides]
        # The array is left writable: numpy.argmin, for one, copies a read-only array before it
        # starts. A write to an input faults, and the judge says so.
        return self._numpy.ndarray(tensor.shape, tensor.dtype, _memory(tensor), strides=strides)

    def as_array(self, value: Any) -> Any:
        if isinstance(value, (self._numpy.ndarray, self._numpy.generic)):
            return self._numpy.asarray(value)
        return None

    def strides(self, array: Any) -> tuple[int, ...]:
        return tuple(stride // array.itemsize for stride in array.strides)

    def address(self, array: Any) -> int:
        return array.ctypes.data  # type: ignore[no-any-return]

    def use_threads(self, threads: int) -> None:
        """NumPy's BLAS reads the environment, which the judge has set."""


def arrays_named(name: object) -> Arrays:
    if name == "torch":
        return TorchArrays()
    if name == "numpy":
        return NumpyArrays()
    raise RefusalError(Status.NOT_A_SOLUTION, f'ARRAYS must be "torch" or "numpy", not {name!r}')


def contiguous(result: Any) -> Any:
    """An array of either library, or a sequence of them, in row-major order and no view."""
    if isinstance(result, (tuple, list)):
        return [contiguous(array) for array in result]
    if hasattr(result, "contiguous"):
        dense = result.contiguous()
        return dense if dense.untyped_storage().resizable() else dense.clone()
    return result if result.flags.c_contiguous and result.base is None else result.copy(order="C")
