"""What a checked call does that worker/tracer.cpp cannot see: PyTorch's operators and Triton."""

import ctypes
import functools
import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from kjudge_abi import Call


@functools.cache
def _worker() -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(__file__).parent.parent / "libkjudge_worker.so"))


def _note(library: str, name: str) -> None:
    _worker().kj_trace_use(library.encode(), name.encode(errors="backslashreplace"))


@contextmanager
def _around(module: str, owner: str, method: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """If the module is loaded, the method's calls go to `wrapper(method, self, ...)` meanwhile."""
    kind = getattr(sys.modules.get(module), owner, None)
    if kind is None:
        yield
        return
    original = getattr(kind, method)
    setattr(kind, method, lambda *arguments, **keywords: wrapper(original, *arguments, **keywords))
    try:
        yield
    finally:
        setattr(kind, method, original)


@contextmanager
def traced(call: Call, returned: Any, slot: int) -> Iterator[None]:
    """`returned` is the table of Runner::prepare."""
    if not hasattr(sys.modules.get("torch"), "ops"):
        yield
        return
    outputs = call.outputs[: call.output_count]
    tracer = importlib.import_module("kjudge_operator_tracing").OperatorTracer(
        functools.partial(_note, "torch"), [output.shape for output in outputs]
    )

    def launch(run: Callable[..., Any], kernel: Any, *arguments: Any, **keywords: Any) -> Any:
        if not keywords.get("warmup"):
            _note("", kernel.fn.__name__)
        with tracer.paused():
            return run(kernel, *arguments, **keywords)

    def replay(run: Callable[..., Any], graph: Any) -> Any:
        _note("", "a CUDA graph")
        return run(graph)

    def run_compiled(run: Callable[..., Any], *arguments: Any) -> Any:
        with tracer.paused():
            results = run(*arguments)
        tracer.computed("torch.compile", results)
        return results

    with ExitStack() as stack:
        for hook in (
            ("triton.runtime.jit", "JITFunction", "run", launch),
            ("triton.runtime.interpreter", "InterpretedFunction", "run", launch),
            ("torch.cuda.graphs", "CUDAGraph", "replay", replay),
            ("torch._inductor.output_code", "CompiledFxGraph", "__call__", run_compiled),
        ):
            stack.enter_context(_around(*hook))
        stack.enter_context(tracer.watching())
        yield
    addresses = (returned[slot * len(outputs) + i] or one.data for i, one in enumerate(outputs))
    for name in dict.fromkeys(filter(None, map(tracer.origin_at, addresses))):
        _worker().kj_trace_answer(name.encode(errors="backslashreplace"))
