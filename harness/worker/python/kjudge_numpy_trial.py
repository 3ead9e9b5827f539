"""Runs a NumPy reference in float64, with noise wherever the case's dtype would round.

Only operations on arrays that come from the inputs are seen, and all count as of one dtype.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from kjudge_library import dtype_name, wide, words
from kjudge_noise import FORMATS, Noise

_EXACT = words("""
    absolute ceil clip conjugate copysign fabs floor fmax fmin heaviside maximum minimum negative
    positive rint sign trunc
""")
_NEAR_ONE = words("cos erf erfc sin tanh")
_PRODUCTS = words("convolve correlate dot einsum inner matmul matvec tensordot vdot vecdot vecmat")


def _map(function: Callable[[Any], Any], value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_map(function, item) for item in value)
    return function(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "fc"


def _on_numbers(function: Callable[[Any], Any], value: Any) -> Any:
    return _map(lambda leaf: function(leaf) if _is_number(leaf) else leaf, value)


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, Tracked) else value


def _tracked(value: Any) -> Any:
    return _on_numbers(lambda one: np.asanyarray(one).view(Tracked), value)


class _Run:
    def __init__(self, noise: Noise, dtype: str) -> None:
        self.noise, self._dtype, self._count = noise, dtype, 0

    def compute(self, name: str, kind: str, function: Callable[..., Any], arguments: Any) -> Any:
        noise, dtype = self.noise, self._dtype
        self._count += 1
        arguments = _on_numbers(
            lambda x: _plain(x).astype(wide(x.dtype.name), copy=False), arguments
        )
        numbers: list[Any] = []
        _on_numbers(numbers.append, arguments)
        if (
            name == "subtract"
            and kind == "elementwise"
            and len(numbers) == 2
            and 0 < numbers[1].size < numbers[0].size
        ):
            whole, mean = np.broadcast_arrays(*numbers)
            arguments = (numbers[0], noise.running(mean, whole.size // numbers[1].size, dtype))
        result = function(*_on_numbers(lambda x: noise.operand(x, dtype, True), arguments))

        def amplitude() -> Any:
            squares = function(*_on_numbers(lambda x: abs(x) ** 2, arguments))
            terms = function(*_on_numbers(lambda x: (x != 0) * 1.0, arguments))
            return noise.sum_amplitude(result, squares, np.asanyarray(terms), dtype)

        def rounded(value: Any) -> Any:
            key = (self._count, name, value.shape)
            if kind == "sum" and noise.is_on:
                value = noise.summed(value, noise.remember(key, amplitude), dtype, name != "add")
            elif kind == "opaque":
                length = max(max(x.shape, default=1) for x in numbers)
                value = noise.opaque(value, dtype, length)
            else:
                value = noise.result(value, dtype, name in _NEAR_ONE)
            return noise.in_range(key, value, dtype, numbers)

        return _tracked(_on_numbers(rounded, result))


class Tracked(np.ndarray):  # type: ignore[misc]
    run: _Run

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        name, outs = ufunc.__name__, keywords.get("out")
        is_real = not any(np.iscomplexobj(one) for one in inputs)
        is_logical = all(
            signature.endswith("?") for signature in ufunc.types if "O" not in signature
        )
        if (
            is_logical
            or (name in _EXACT and is_real)
            or method == "at"
            or (outs and "where" in keywords)
        ):
            keywords = {key: _map(_plain, value) for key, value in keywords.items()}
            return _tracked(getattr(ufunc, method)(*_map(_plain, inputs), **keywords))
        keywords.pop("out", None)
        if np.dtype(keywords.get("dtype")).kind in "fc":
            keywords.pop("dtype", None)
        is_sum = name in _PRODUCTS or (name == "add" and method not in ("__call__", "outer"))
        function = functools.partial(getattr(ufunc, method), **keywords)
        kind = "sum" if is_sum else "elementwise" if method == "__call__" else "arithmetic"
        result = self.run.compute(name, kind, function, inputs)
        if not outs:
            return result
        for out, value in zip(outs, result if isinstance(result, tuple) else (result,)):
            out[...] = value
        return outs[0] if len(outs) == 1 else outs

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        name, module = function.__name__, function.__module__
        is_opaque = ("linalg" in module or "fft" in module) and "norm" not in name
        if "out" in keywords or not (name in _PRODUCTS or is_opaque):
            return _tracked(super().__array_function__(function, types, arguments, keywords))
        kind = "sum" if name in _PRODUCTS else "opaque"
        self.run.noise.has_factorised |= "linalg" in module and kind == "opaque"
        return self.run.compute(name, kind, functools.partial(function, **keywords), arguments)

    def __getitem__(self, index: Any) -> Any:
        return _tracked(super().__getitem__(index))

    def dot(self, other: Any) -> Any:
        return np.dot(self, other)


@contextlib.contextmanager
def _keeping_track() -> Iterator[None]:
    """These would turn a Tracked array into a plain one."""
    originals = {name: getattr(np, name) for name in ("array", "asarray", "ascontiguousarray")}

    def convert(original: Any, value: Any, *arguments: Any, **keywords: Any) -> Any:
        result = original(value, *arguments, **keywords)
        return _tracked(result) if isinstance(value, Tracked) else result

    try:
        for name, original in originals.items():
            setattr(np, name, functools.partial(convert, original))
        yield
    finally:
        for name, original in originals.items():
            setattr(np, name, original)


def run_trial(
    function: Callable[[list[Any]], list[Any]], inputs: list[Any], noise: Noise
) -> list[tuple[Any, bool]]:
    """Each result in float64 unless it is of integers, and whether it depends on a rounding."""
    dtypes = [dtype_name(one.dtype) for one in inputs if _is_number(one)] or ["float32"]
    Tracked.run = _Run(noise, max(dtypes, key=lambda dtype: FORMATS[dtype].roundoff))
    inputs = _tracked(_on_numbers(lambda one: one.astype(wide(one.dtype.name)), inputs))
    with _keeping_track(), np.errstate(all="ignore"):
        results = function(inputs)
    arrays = [np.asarray(_plain(result)) for result in results]
    # A comparison or a cast to integers leaves no trace, so any arithmetic at all counts.
    noise.has_ranked |= any(array.dtype == np.int64 for array in arrays)
    return [(array.astype(wide(array.dtype.name)), noise.was_used) for array in arrays]
