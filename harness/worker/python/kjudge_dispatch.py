"""Sees each PyTorch operator that a function calls."""

import contextlib
import importlib
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

Keywords = dict[str, Any]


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
        yield
    backends.mkldnn.enabled = True


def count_operations(function: Callable[[], Any]) -> int:
    """By the formulas of FlopCounterMode, which itself fails on a module under autograd.grad."""
    formulas = importlib.import_module("torch.utils.flop_counter").flop_registry
    counts = []

    def count(operator: Any, arguments: Any, keywords: Keywords) -> Any:
        result = operator(*arguments, **keywords)
        if formula := formulas.get(operator.overloadpacket):
            counts.append(formula(*arguments, **keywords, out_val=result))
        return result

    with plain_operators(), OperatorMode(count):
        function()
    return sum(counts)
