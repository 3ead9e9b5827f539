"""Runs a PyTorch reference in float64, with noise wherever its own dtypes would round.

The reference sees tensors of the dtypes that it expects. The storage of each computed one has a
float64 shadow, on which the operators really work. A tensor without a shadow is exact.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Optional

import torch
from kjudge_dispatch import Keywords, OperatorMode, plain_operators
from kjudge_library import dtype_name
from kjudge_noise import FORMATS, Noise
from kjudge_operators import (
    AVERAGES,
    NEAR_ONE,
    ORDERS,
    PRODUCTS,
    Kind,
    decomposition_of,
    interpolates,
    kind_of,
    name_of,
)

_COMPLEX = {torch.float64: torch.complex128}
_REAL: dict[Any, Any] = {torch.complex64: torch.float32, torch.complex128: torch.float64}


def _map(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        items = [_map(function, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: _map(function, item) for key, item in value.items()}
    return function(value)


def _leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    _map(found.append, value)
    return found


def _is_inexact(value: Any) -> bool:
    dtype = value.dtype if isinstance(value, torch.Tensor) else value
    return isinstance(dtype, torch.dtype) and (dtype.is_floating_point or dtype.is_complex)


def _is_number(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and _is_inexact(value)


def _on_numbers(function: Callable[[Any], Any], value: Any) -> Any:
    return _map(lambda leaf: function(leaf) if _is_number(leaf) else leaf, value)


def _wide_dtype(dtype: Any) -> Any:
    return torch.complex128 if dtype.is_complex else torch.float64


def is_computed(tensor: Any) -> bool:
    """True if it depends on a rounding."""
    return hasattr(tensor.untyped_storage(), "kjudge_shadow")


def widened(value: Any) -> Any:
    """A tensor's true values, or the dtype that holds them. Anything else stays as it is."""
    if not _is_inexact(value):
        return value
    if isinstance(value, torch.dtype):
        return _wide_dtype(value)
    shadow, dtype = getattr(value.untyped_storage(), "kjudge_shadow", (None, None))
    if shadow is None or _REAL.get(dtype, dtype) != _REAL.get(value.dtype, value.dtype):
        return value.to(_wide_dtype(value.dtype), copy=True)
    wide = shadow.new_empty(0, dtype=_wide_dtype(value.dtype))
    wide.set_(shadow.untyped_storage(), value.storage_offset(), value.shape, value.stride())
    wide = wide.conj() if value.is_conj() else wide
    return torch._neg_view(wide) if value.is_neg() else wide


def _shadowed(wide: Any, dtype: Any) -> Any:
    """The tensor that the reference sees."""
    if not isinstance(wide, torch.Tensor):
        return wide
    if not _is_number(wide):
        wide.untyped_storage().kjudge_shadow = (None, None)
        return wide
    if wide.is_complex() != dtype.is_complex:
        dtype = _COMPLEX.get(dtype, torch.complex64) if wide.is_complex() else _REAL[dtype]
    seen = wide.to(dtype, copy=True)
    is_whole = wide.untyped_storage().nbytes() == wide.numel() * wide.element_size()
    if dtype_name(dtype) not in FORMATS:  # Rounding to float8 is the point of the function.
        wide = seen.to(torch.float64)
    elif not is_whole or wide.stride() != seen.stride() or wide.dtype != _wide_dtype(dtype):
        wide = torch.empty_like(seen, dtype=_wide_dtype(dtype)).copy_(wide)
    seen.untyped_storage().kjudge_shadow = (wide.resolve_conj().resolve_neg(), dtype)
    return seen


def _write(target: Any, source: Any) -> None:
    """`source` has the dtype of `target`."""
    storage = target.untyped_storage()
    shadow, dtype = getattr(storage, "kjudge_shadow", (None, None))
    if _is_number(target) and (shadow is not None or is_computed(source)):
        if shadow is None or _REAL.get(dtype, dtype) != _REAL.get(target.dtype, target.dtype):
            whole = target.new_empty(0).set_(storage)
            storage.kjudge_shadow = (whole.to(_wide_dtype(target.dtype), copy=True), target.dtype)
        widened(target).copy_(widened(source))
    elif shadow is not None or is_computed(source):
        storage.kjudge_shadow = (None, None)
    target.copy_(source)


def _result_dtype(leaves: Sequence[Any]) -> Any:
    stated = [leaf for leaf in leaves if isinstance(leaf, torch.dtype) and _is_inexact(leaf)]
    numbers = [leaf for leaf in leaves if _is_number(leaf)]
    if stated or not numbers:
        return stated[0] if stated else torch.get_default_dtype()
    dtypes = {one.dtype for one in numbers if one.dim() > 0} or {one.dtype for one in numbers}
    if dtypes == {torch.float16, torch.bfloat16}:
        return torch.float32
    return max(dtypes, key=lambda dtype: (dtype.to_real().itemsize, dtype.is_complex))


def _is_exact_on_whole_numbers(
    operator: Any, arguments: Any, keywords: Keywords, dtype: str
) -> bool:
    """As where a zero point is added to what was rounded, and the sum is cast to integers."""
    leaves = _leaves((arguments, keywords))
    if not any(map(_is_number, leaves)):
        return False
    for operand in map(torch.as_tensor, leaves):
        if operand.is_complex() or (operand.is_floating_point() and operand.frac().any()):
            return False
    return bool((operator(*arguments, **keywords).abs() * FORMATS[dtype].roundoff <= 1).all())


def _contested(name: str, arguments: Any) -> Any:
    """Where several values are written to one element, PyTorch does not say which stays."""
    if name not in ("index_put", "scatter", "index_copy") or not _is_number(arguments[0]):
        return None
    source = arguments[2 if name == "index_put" else 3]
    if not isinstance(source, torch.Tensor) or source.numel() < 2:
        return None
    counts, ones = (
        torch.zeros_like(arguments[0], dtype=torch.int32),
        torch.ones_like(source, dtype=torch.int32),
    )
    if name == "index_put":
        torch.ops.aten.index_put_(counts, arguments[1], ones, True)
    else:
        (counts.scatter_add_ if name == "scatter" else counts.index_add_)(*arguments[1:3], ones)
    return counts > 1 if (counts > 1).any() else None


def _functional(operator: Any, keywords: Keywords) -> Optional[tuple[Any, Keywords, list[Any]]]:
    """For an operator that writes to a tensor: its twin that does not, and the `out` tensors."""
    schema = operator._schema
    outs = [argument.name for argument in schema.arguments if argument.is_out]
    name = name_of(operator)
    if operator.namespace != "aten" or not (outs or name.endswith("_")):
        return None
    wanted = [str(argument.type) for argument in schema.arguments if not argument.is_out]
    twins = getattr(torch.ops.aten, name if outs else name[:-1], None)
    for overload in twins.overloads() if twins else ():
        twin = getattr(twins, overload)
        if [str(argument.type) for argument in twin._schema.arguments] == wanted:
            others = {key: value for key, value in keywords.items() if key not in outs}
            return twin, others, [keywords[key] for key in outs]
    return None


class _Arithmetic:
    """One operator of the reference on float64 tensors, with those that it decomposes into."""

    def __init__(self, noise: Noise, dtype: str, number: int, exact: Sequence[Any]) -> None:
        self._noise, self._dtype, self._exact = noise, dtype, exact
        self._number, self._steps = number, 0
        self._open: list[Any] = []

    def _key(self, operator: Any, result: Any) -> Any:
        self._steps += 1
        return self._number, self._steps, operator, result.shape

    def __call__(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        kind, name, noise = kind_of(operator, arguments, keywords), name_of(operator), self._noise
        if self._open:
            # A decomposition makes its constants, and its casts, in dtypes of its own.
            arguments, keywords = _map(self._in_float64, (arguments, keywords))
            if name in ("log", "sqrt", "rsqrt"):  # Noise must not take it out of the domain.
                arguments = (arguments[0].abs(),)
            elif name == "log1p":
                arguments = (arguments[0].where(arguments[0] >= -1, -2 - arguments[0]),)
        numbers = [leaf for leaf in _leaves((arguments, keywords)) if _is_number(leaf)]
        is_plain = kind in (Kind.NATIVE, Kind.MOVE, Kind.RANK, Kind.THRESHOLD)
        if is_plain or name == "copy_" or (self._open and not numbers):
            return operator(*arguments, **keywords)
        if twin := self._open and operator._schema.is_mutable and _functional(operator, keywords):
            return (twin[2] or arguments)[0].copy_(self(twin[0], arguments, twin[1]))
        if kind is Kind.COMPOSITE and operator not in self._open:
            return self._decomposed(operator, arguments, keywords)

        def perturbed(value: Any) -> Any:
            is_input = any(value is one for one in self._exact)
            may_be_shortened = is_input or name in PRODUCTS or bool(self._open and self._exact)
            return noise.operand(value, self._dtype, may_be_shortened)

        result = operator(*_on_numbers(perturbed, arguments), **_on_numbers(perturbed, keywords))
        if kind is Kind.ARITHMETIC or not noise.is_on:
            return _on_numbers(lambda one: noise.result(one, self._dtype, name in NEAR_ONE), result)
        if kind is Kind.SUM:
            return self._summed(operator, arguments, keywords, result)
        length = max((size for one in numbers for size in one.shape), default=1)
        return _on_numbers(
            lambda one: noise.opaque(one, self._dtype, length, interpolates(name)), result
        )

    @staticmethod
    def _in_float64(leaf: Any) -> Any:
        if not _is_inexact(leaf):
            return leaf
        is_dtype = isinstance(leaf, torch.dtype)
        return _wide_dtype(leaf) if is_dtype else leaf.to(_wide_dtype(leaf.dtype))

    def _decomposed(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        self._noise.was_used = True
        is_outermost, name = not self._open, name_of(operator)
        if name == "_scaled_mm":
            keywords = {}
        elif not self._noise.is_on:
            return operator(*arguments, **keywords)
        self._open.append(operator)
        try:
            with OperatorMode(self):
                result = decomposition_of(operator)(*arguments, **keywords)
        except Exception:
            if not is_outermost:
                raise
            result = NotImplemented
        finally:
            self._open.pop()
        if result is not NotImplemented:
            return result
        self._open.append(operator)  # So it counts as opaque.
        return self(operator, arguments, keywords)

    def _summed(self, operator: Any, arguments: Any, keywords: Keywords, result: Any) -> Any:
        name, noise = name_of(operator), self._noise
        totals = [one for one in _leaves(result) if _is_number(one)]
        if not totals:
            return result

        def on_each(function: Callable[[Any], Any]) -> list[Any]:
            unscaled = {k: v for k, v in keywords.items() if k not in ("alpha", "beta", "dtype")}
            found = operator(*_on_numbers(function, arguments), **unscaled)
            return [one for one in _leaves(found) if _is_number(one)]

        def amplitudes() -> list[Any]:
            share = 1.0
            if name in AVERAGES:
                share = max(arguments[0].numel() / max(totals[0].numel(), 1), 1)
            if name.startswith("avg_pool") and name in AVERAGES:
                kernel = arguments[1]
                share = math.prod(kernel) if len(kernel) > 1 else kernel[0] ** int(name[8])
            scale = max(abs(keywords.get("alpha", 1)), abs(keywords.get("beta", 0)))
            squares = [one * (scale**2 / share) for one in on_each(lambda x: x.abs().square())]
            terms = [one * share for one in on_each(lambda x: (x != 0).to(torch.float64))]
            found = [noise.sum_amplitude(*one, self._dtype) for one in zip(totals, squares, terms)]
            if name.startswith("convolution"):  # Libraries also convolve by Winograd and by FFT.
                sizes = [one.sqrt() + total.abs() for one, total in zip(squares, totals)]
                if name == "convolution" and totals[0].numel():
                    sizes[0] += arguments[0].abs().max() * arguments[1].abs().max()
                spreads = (noise.normwise_amplitude(size, self._dtype) for size in sizes)
                found = [one + spread for one, spread in zip(found, spreads)]
            return found

        each = iter(noise.remember(self._key(operator, totals[0]), amplitudes))
        is_product = name in PRODUCTS
        return _on_numbers(lambda x: noise.summed(x, next(each), self._dtype, is_product), result)


class _Run:
    def __init__(self, noise: Noise) -> None:
        self._noise, self._count = noise, 0

    def __call__(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        name = name_of(operator)
        if kind_of(operator, arguments, keywords) is Kind.NATIVE:
            result = operator(*arguments, **keywords)
            if torch.Tag.nondeterministic_seeded in operator.tags and name.endswith("_"):
                _write(result, result.clone())
            return result
        if name == "copy_":
            return self._copy(*arguments[:2])
        if twin := operator._schema.is_mutable and _functional(operator, keywords):
            operator, keywords, outs = twin
            results = _leaves(self(operator, arguments, keywords))
            for out, result in zip(outs, results):
                if out.shape != result.shape:
                    out.resize_(result.shape)
            written = [self._copy(*pair) for pair in zip(outs or arguments, results)]
            return written[0] if len(written) == 1 else tuple(written)
        return self._compute(operator, arguments, keywords)

    def _copy(self, target: Any, source: Any) -> Any:
        if not isinstance(source, torch.Tensor):
            source = torch.tensor(source, dtype=target.dtype)
        elif source.dtype != target.dtype:
            source = self(torch.ops.aten._to_copy.default, (source,), {"dtype": target.dtype})
        _write(target, source)
        return target

    def _compute(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        kind, name, noise = kind_of(operator, arguments, keywords), name_of(operator), self._noise
        leaves = _leaves((arguments, keywords))
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        is_exact = not any(map(is_computed, tensors))
        rounds = kind not in (Kind.MOVE, Kind.RANK, Kind.THRESHOLD)
        if kind is Kind.MOVE and (contested := _contested(name, arguments)) is not None:
            wide = operator(*_map(widened, arguments), **keywords)
            return _shadowed(
                wide.masked_fill_(contested, math.nan) if noise.is_on else wide, arguments[0].dtype
            )
        if not tensors or (is_exact and not rounds):
            return operator(*arguments, **keywords)
        if is_exact and not any(map(_is_inexact, leaves)):
            result = operator(*arguments, **keywords)
            if not any(map(_is_number, _leaves(result))):
                return result
        self._count += 1
        dtype = _result_dtype(leaves)
        own = dtype_name(dtype) if dtype_name(dtype) in FORMATS else "bfloat16"
        is_cast = name == "_to_copy" and keywords.get("dtype") not in (None, arguments[0].dtype)
        if is_cast and dtype_name(keywords["dtype"]) not in FORMATS:
            kind = Kind.THRESHOLD
        noise.has_ranked |= kind is Kind.RANK
        noise.has_factorised |= "linalg" in name and "norm" not in name and "cross" not in name
        exact = []

        def operand(leaf: Any) -> Any:
            wide = widened(leaf)
            if _is_number(leaf) and not is_computed(leaf):
                exact.append(wide)
            elif _is_number(leaf) and kind is Kind.THRESHOLD and dtype_name(leaf.dtype) in FORMATS:
                return noise.threshold(wide, dtype_name(leaf.dtype))
            elif _is_number(leaf) and name in ORDERS:
                return noise.untied(wide)
            return wide

        wide_arguments, wide_keywords = _map(operand, (arguments, keywords))
        if name in ("add", "sub", "rsub", "mul") and noise.remember(
            (self._count, operator),
            lambda: _is_exact_on_whole_numbers(operator, wide_arguments, wide_keywords, own),
        ):
            result = operator(*wide_arguments, **wide_keywords)
            return result.to(dtype) if is_exact else _shadowed(result, dtype)
        result = _Arithmetic(noise, own, self._count, exact)(
            operator, wide_arguments, wide_keywords
        )
        if is_cast and kind is Kind.MOVE and dtype.itemsize < arguments[0].dtype.itemsize:
            result, rounds = _on_numbers(lambda one: noise.result(one, own), result), True
        operands = [one for one in _leaves(wide_arguments) if _is_number(one)]
        places = iter(range(len(_leaves(result))))

        def finished(wide: Any) -> Any:
            key = (self._count, next(places), operator)
            if not _is_number(wide):
                return _shadowed(wide, dtype)
            if rounds:
                wide = noise.in_range((key, wide.shape), wide, own, operands)
            # The reference may rely on the operator's layout, which noise and decompositions lose.
            strides = noise.remember((key, wide.shape), wide.stride)
            is_alias = any(wide.data_ptr() == one.data_ptr() for one in operands)
            if (wide.stride() != strides and 0 not in strides) or is_alias:
                wide = wide.new_empty_strided(wide.shape, strides).copy_(wide)
            return _shadowed(wide, dtype)

        if "batch_norm" in name and arguments[5:] and arguments[5] is True:  # It is training.
            for seen, wide in zip(arguments[3:5], wide_arguments[3:5]):
                if seen is not None:
                    _write(seen, _shadowed(wide.clone(), seen.dtype))
        return _map(finished, result)


@contextlib.contextmanager
def _staying_in_pytorch() -> Iterator[None]:
    """What is computed elsewhere would count as exact, and no other kernel could then pass."""

    def guarded(name: str) -> Any:
        original = getattr(torch.Tensor, name)

        def method(tensor: Any, *arguments: Any, **keywords: Any) -> Any:
            if _is_number(tensor):
                raise ValueError(
                    f"no bound can be derived through .{name}() (keep to PyTorch, write the whole"
                    ' reference in NumPy with ARRAYS = "numpy", or give TOLERANCES)'
                )
            return original(tensor, *arguments, **keywords)

        return method

    names = ("numpy", "tolist")
    for name in names:
        setattr(torch.Tensor, name, guarded(name))
    try:
        yield
    finally:
        for name in names:
            delattr(torch.Tensor, name)


def run_trial(
    function: Callable[[list[Any]], list[Any]], inputs: list[Any], noise: Noise
) -> list[tuple[Any, bool]]:
    """Each result in float64 unless it is of integers, and whether it depends on a rounding."""
    with plain_operators(), _staying_in_pytorch(), OperatorMode(_Run(noise)):
        results = function(inputs)
    return [(widened(result.detach()), is_computed(result)) for result in results]
