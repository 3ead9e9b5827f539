"""Runs a PyTorch reference in float64, with noise wherever its own dtypes would round."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from kjudge_arithmetic import Arithmetic
from kjudge_dispatch import (
    Keywords,
    OperatorMode,
    functional_twin,
    is_inexact_leaf,
    is_number,
    leaves_of,
    map_leaves,
    on_numbers,
    plain_operators,
)
from kjudge_library import dtype_name, words
from kjudge_noise import FORMATS, Noise
from kjudge_operators import (
    ORDERS,
    Kind,
    kind_of,
    name_of,
)
from kjudge_shadows import is_computed, shadowed, widened, write

_FROM_PYTHON = words("fill full full_like lift_fresh new_full scalar_tensor")


def _fills_from_tensor(arguments: Any) -> bool:
    return any(isinstance(one, torch.Tensor) for one in arguments[1:])


def _result_dtype(leaves: Sequence[Any]) -> Any:
    stated = [leaf for leaf in leaves if isinstance(leaf, torch.dtype) and is_inexact_leaf(leaf)]
    numbers = [leaf for leaf in leaves if is_number(leaf)]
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
    leaves = leaves_of((arguments, keywords))
    if not any(map(is_number, leaves)):
        return False
    for operand in map(torch.as_tensor, leaves):
        if operand.is_complex() or (operand.is_floating_point() and operand.frac().any()):
            return False
    return bool((operator(*arguments, **keywords).abs() * FORMATS[dtype].roundoff <= 1).all())


def _contested(name: str, arguments: Any) -> Any:
    """Where several values are written to one element, PyTorch does not say which stays."""
    if name not in ("index_put", "scatter", "index_copy") or not is_number(arguments[0]):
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


class _Run:
    def __init__(self, noise: Noise) -> None:
        self._noise, self._count = noise, 0
        self._numbers_read = 0  # By .item() and the like.

    def _from_python(self, tensor: Any) -> Any:
        """It may have been worked out from the numbers that were read, in any order."""
        dtype = dtype_name(tensor.dtype)
        if dtype not in FORMATS:
            return shadowed(tensor.clone(), tensor.dtype) if not is_number(tensor) else tensor
        wide = widened(tensor)
        moved = self._noise.opaque(wide, dtype, self._numbers_read)
        return shadowed(wide.where((wide == 0) | ~wide.isfinite(), moved), tensor.dtype)

    def __call__(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        name = name_of(operator)
        if name == "_local_scalar_dense":
            self._numbers_read += is_number(arguments[0])
        elif self._numbers_read and name in _FROM_PYTHON and not _fills_from_tensor(arguments):
            return self._from_python(operator(*arguments, **keywords))
        if kind_of(operator, arguments, keywords) is Kind.NATIVE:
            result = operator(*arguments, **keywords)
            if torch.Tag.nondeterministic_seeded in operator.tags and name.endswith("_"):
                write(result, result.clone())
            return result
        if name == "copy_":
            return self._copy(*arguments[:2])
        if twin := functional_twin(operator, keywords):
            operator, keywords, outs = twin
            results = leaves_of(self(operator, arguments, keywords))
            for out, result in zip(outs, results):
                if out.shape != result.shape:
                    out.resize_(result.shape)
            written = [self._copy(*pair) for pair in zip(outs or leaves_of(arguments[0]), results)]
            if name.startswith("_foreach"):
                return None
            return written[0] if len(written) == 1 else tuple(written)
        return self._compute(operator, arguments, keywords)

    def _copy(self, target: Any, source: Any) -> Any:
        if not isinstance(source, torch.Tensor):
            source = torch.tensor(source, dtype=target.dtype)
        elif source.dtype != target.dtype:
            source = self(torch.ops.aten._to_copy.default, (source,), {"dtype": target.dtype})
        write(target, source)
        return target

    def _compute(self, operator: Any, arguments: Any, keywords: Keywords) -> Any:
        kind, name, noise = kind_of(operator, arguments, keywords), name_of(operator), self._noise
        leaves = leaves_of((arguments, keywords))
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        is_exact = not any(map(is_computed, tensors))
        rounds = kind not in (Kind.MOVE, Kind.RANK, Kind.THRESHOLD)
        if kind is Kind.MOVE and (contested := _contested(name, arguments)) is not None:
            wide = operator(*map_leaves(widened, arguments), **keywords)
            return shadowed(
                wide.masked_fill_(contested, math.nan) if noise.is_on else wide, arguments[0].dtype
            )
        if not tensors or (is_exact and not rounds):
            return operator(*arguments, **keywords)
        if not any(map(is_inexact_leaf, leaves)):
            result = operator(*arguments, **keywords)
            if not any(map(is_number, leaves_of(result))):
                noise.has_ranked |= kind is Kind.RANK and not is_exact
                return result if is_exact else map_leaves(lambda one: shadowed(one, None), result)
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
            if is_number(leaf) and not is_computed(leaf):
                exact.append(wide)
            elif is_number(leaf) and kind is Kind.THRESHOLD and dtype_name(leaf.dtype) in FORMATS:
                return noise.threshold(wide, dtype_name(leaf.dtype))
            elif is_number(leaf) and name in ORDERS:
                return noise.untied(wide, dtype_name(leaf.dtype))
            return wide

        wide_arguments, wide_keywords = map_leaves(operand, (arguments, keywords))
        if name in ("add", "sub", "rsub", "mul") and noise.remember(
            (self._count, operator),
            lambda: _is_exact_on_whole_numbers(operator, wide_arguments, wide_keywords, own),
        ):
            result = operator(*wide_arguments, **wide_keywords)
            return result.to(dtype) if is_exact else shadowed(result, dtype)
        result = Arithmetic(noise, own, self._count, exact)(operator, wide_arguments, wide_keywords)
        if is_cast and kind is Kind.MOVE and dtype.itemsize < arguments[0].dtype.itemsize:
            result, rounds = on_numbers(lambda one: noise.result(one, own), result), True
        operands = [one for one in leaves_of(wide_arguments) if is_number(one)]
        places = iter(range(len(leaves_of(result))))

        def finished(wide: Any) -> Any:
            key = (self._count, next(places), operator)
            if not is_number(wide):
                return shadowed(wide, dtype)
            if rounds:
                wide = noise.in_range((key, wide.shape), wide, own, operands)
            # The reference may rely on the operator's layout, which noise and decompositions lose.
            strides = noise.remember((key, wide.shape), wide.stride)
            is_alias = any(wide.data_ptr() == one.data_ptr() for one in operands)
            if (wide.stride() != strides and 0 not in strides) or is_alias:
                wide = wide.new_empty_strided(wide.shape, strides).copy_(wide)
            return shadowed(wide, dtype)

        if "batch_norm" in name and arguments[5:] and arguments[5] is True:  # It is training.
            for seen, wide in zip(arguments[3:5], wide_arguments[3:5]):
                if seen is not None:
                    write(seen, shadowed(wide.clone(), seen.dtype))
        return map_leaves(finished, result)


@contextlib.contextmanager
def _staying_in_pytorch() -> Iterator[None]:
    """What is computed elsewhere would count as exact, and no other kernel could then pass."""

    def guarded(name: str) -> Any:
        original = getattr(torch.Tensor, name)

        def method(tensor: Any, *arguments: Any, **keywords: Any) -> Any:
            # Printing a tensor turns the modes off.
            if is_number(tensor) and torch._C._len_torch_dispatch_stack():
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
