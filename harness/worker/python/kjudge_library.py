"""What the oracle needs of PyTorch and NumPy, where the two differ."""

import importlib
import inspect
import math
import mmap
import random
import sys
from collections.abc import Sequence
from typing import Any, Optional

Json = dict[str, Any]
Shape = tuple[int, ...]
_BASE_DRAWS = 1048573  # A prime, so that no tensor's rows repeat them.


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def dtype_name(dtype: object) -> str:
    return getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")


def is_inexact(dtype: str) -> bool:
    return "float" in dtype or "complex" in dtype


def wide(dtype: str) -> str:
    return "complex128" if "complex" in dtype else "float64" if "float" in dtype else dtype


def several(result: Any) -> list[Any]:
    if result is None:
        return []
    if not isinstance(result, (tuple, list)):
        return [result]
    return [leaf for item in result for leaf in (several(item) if item is not None else [None])]


def call_by_name(function: Any, *arguments: Any, **known: Any) -> Any:
    """Passes those of `known` that the function's signature accepts."""
    parameters = inspect.signature(function).parameters
    if not any(one.kind is one.VAR_KEYWORD for one in parameters.values()):
        known = {name: value for name, value in known.items() if name in parameters}
    return function(*arguments, **known)


def seed_libraries(seed: int) -> None:
    random.seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)  # A hundred times as quick as manual_seed.
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed(seed)


def random_state() -> tuple[Any, ...]:
    numpy, torch = sys.modules.get("numpy"), sys.modules.get("torch")
    return (
        random.getstate(),
        numpy and (numpy.random.get_state()[1].tobytes(), numpy.random.get_state()[2]),
        torch and torch.get_rng_state().tolist(),
    )


class Library:
    def __init__(self, is_torch: bool) -> None:
        self.is_torch = is_torch
        self.xp: Any = importlib.import_module("torch" if is_torch else "numpy")
        self._draws: Any = None

    def dtype(self, name: str) -> Any:
        return getattr(self.xp, name) if self.is_torch else self.xp.dtype(name)

    def count(self, array: Any) -> int:
        return math.prod(array.shape)

    def is_complex(self, array: Any) -> bool:
        return bool(array.is_complex() if self.is_torch else array.dtype.kind == "c")

    def as_array(self, value: Any) -> Any:
        return self.xp.as_tensor(value).detach() if self.is_torch else self.xp.asarray(value)

    def cast(self, array: Any, dtype: str) -> Any:
        """A copy."""
        if self.is_torch:
            return array.to(self.dtype(dtype), copy=True)
        return self.xp.array(array, dtype=dtype)

    def widened(self, array: Any) -> Any:
        return self.cast(array, wide(dtype_name(array.dtype)))

    def uniform(self, shape: Sequence[int]) -> Any:
        """float64 in [0, 1), from the library's own random state, as is the next."""
        if self.is_torch:
            return self.xp.rand(tuple(shape), dtype=self.xp.float64)
        return self.xp.asarray(self.xp.random.random(shape))

    def normal(self, shape: Sequence[int]) -> Any:
        if self.is_torch:
            return self.xp.randn(tuple(shape), dtype=self.xp.float64)
        return self.xp.asarray(self.xp.random.standard_normal(shape))

    def draws(self, count: int, beside: Any) -> Any:
        """At least `count` fixed random numbers, from 0.5 to 1.5 in size, on the array's device."""
        held, xp = self._draws, self.xp
        if held is None or len(held) < count or (self.is_torch and held.device != beside.device):
            if self.is_torch:
                source = xp.Generator().manual_seed(1)
                base = xp.rand(_BASE_DRAWS, dtype=xp.float64, generator=source, device="cpu")
                base = base.to(beside.device)
            else:
                base = xp.random.default_rng(1).random(_BASE_DRAWS)
            base = 2 * base - 1
            self._draws = xp.tile(base + 0.5 * xp.sign(base), (count // _BASE_DRAWS + 1,))
        return self._draws

    def scaled(self, value: Any, draws: Any, amplitude: Any) -> Any:
        """value * (1 + amplitude * draws), which is most of what a large derivation does."""
        if self.is_torch and isinstance(amplitude, float):
            return self.xp.add(1, draws, alpha=amplitude).mul_(value)
        return value * (1 + amplitude * draws)

    def leave_gpu(self) -> None:
        self._draws = None
        self.xp.cuda.empty_cache()

    def laid_out(self, values: Any, dtype: str, strides: Optional[Sequence[int]]) -> Any:
        """A new array with these strides, in elements."""
        if strides is None or 0 in values.shape:
            return self.cast(values, dtype)
        size = self.xp.zeros(1, dtype=self.dtype(dtype)).itemsize
        span = 1 + sum((length - 1) * stride for length, stride in zip(values.shape, strides))
        place = {"dtype": dtype, "shape": values.shape, "strides": strides, "at": 0}
        array = self.view(bytearray(span * size), place | {"bytes": span * size})
        self.store(array, values)
        return array

    def view(self, memory: "mmap.mmap | bytearray", place: Json) -> Any:
        dtype, shape, strides = self.dtype(place["dtype"]), place["shape"], place["strides"]
        if 0 in shape:
            return self.xp.zeros(shape, dtype=dtype)
        if not self.is_torch:
            in_bytes = [stride * dtype.itemsize for stride in strides]
            return self.xp.ndarray(shape, dtype, memory, place["at"], in_bytes)
        count = place["bytes"] // dtype.itemsize
        flat = self.xp.frombuffer(memory, dtype=dtype, count=count, offset=place["at"])
        return flat.as_strided(shape, strides)

    def store(self, array: Any, values: Any) -> None:
        if tuple(array.shape) != tuple(values.shape):
            raise ValueError(
                f"it gave the shape {list(values.shape)} where {list(array.shape)} is needed"
                " (shapes must not depend on values)"
            )
        if self.is_torch:
            # PyTorch refuses to write to elements that share an address.
            once = tuple(slice(None) if stride else slice(1) for stride in array.stride())
            array[once] = values.detach()[once]
        else:
            array[...] = values

    def are_equal(self, one: Any, other: Any, share: float = 0) -> bool:
        """To within a share of the largest element. NaN equals NaN."""
        one, other = (self.xp.nan_to_num(self.widened(array) * 1.0) for array in (one, other))
        if one.shape != other.shape or self.count(one) == 0:
            return bool(one.shape == other.shape)
        return bool(abs(one - other).max() <= share * abs(one).max())
