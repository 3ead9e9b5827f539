"""Sees each PyTorch operator that a function calls."""

import contextlib
import dataclasses
import importlib
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Optional

import torch
from kjudge_operators import name_of
from torch.utils._python_dispatch import TorchDispatchMode

Keywords = dict[str, Any]


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        items = [map_leaves(function, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    return function(value)


def leaves_of(value: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, value)
    return found


def is_inexact_leaf(value: Any) -> bool:
    dtype = value.dtype if isinstance(value, torch.Tensor) else value
    return isinstance(dtype, torch.dtype) and (dtype.is_floating_point or dtype.is_complex)


def is_number(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and is_inexact_leaf(value)


def on_numbers(function: Callable[[Any], Any], value: Any) -> Any:
    return map_leaves(lambda leaf: function(leaf) if is_number(leaf) else leaf, value)


def functional_twin(operator: Any, keywords: Keywords) -> Optional[tuple[Any, Keywords, list[Any]]]:
    """For an operator that writes to a tensor: its twin that does not, and the `out` tensors."""
    schema = operator._schema
    if not schema.is_mutable:
        return None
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


class OperatorMode(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, handle: Callable[[Any, Any, Keywords], Any]) -> None:
        super().__init__()
        self._handle = handle

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or the first operator imports the compiler, which takes seconds.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        # PyTorch turns these off here, and would then ignore lazy conjugation and negation.
        exclude, keys = torch._C._SetExcludeDispatchKeyGuard, torch.DispatchKey
        with exclude(keys.Conjugate, False), exclude(keys.Negative, False):
            return self._handle(func, args, kwargs or {})


@contextlib.contextmanager
def plain_operators() -> Iterator[None]:
    """Turns off the fused operators, whose insides cannot be seen."""
    backends = torch.backends
    backends.mha.set_fastpath_enabled(False)
    backends.cuda.enable_flash_sdp(False)
    backends.cuda.enable_mem_efficient_sdp(False)
    backends.cuda.enable_cudnn_sdp(False)
    backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
    backends.cudnn.enabled = backends.mkldnn.enabled = False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            yield
        finally:
            backends.mkldnn.enabled = True


@dataclasses.dataclass
class Tally:
    operators: int = 0
    operations: int = 0
    largest_bytes: int = 0  # Of any result on the way.
    draws_random_numbers: bool = False


def tally_operators(function: Callable[[], Any], most: float = math.inf) -> tuple[Any, Tally]:
    """By the formulas of FlopCounterMode, which itself fails on a module under autograd.grad."""
    formulas = importlib.import_module("torch.utils.flop_counter").flop_registry
    tally = Tally()

    def count(operator: Any, arguments: Any, keywords: Keywords) -> Any:
        tally.operators += 1
        if tally.operators > most:
            raise RuntimeError(f"it calls more than {most} operators")
        result = operator(*arguments, **keywords)
        if formula := formulas.get(operator.overloadpacket):
            tally.operations += formula(*arguments, **keywords, out_val=result)
        if isinstance(result, torch.Tensor) and not operator.is_view and not result.is_sparse:
            tally.largest_bytes = max(tally.largest_bytes, result.nbytes)
        tally.draws_random_numbers |= torch.Tag.nondeterministic_seeded in operator.tags
        return result

    with plain_operators(), OperatorMode(count):
        return function(), tally
