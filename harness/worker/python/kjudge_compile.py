"""torch.compile, as the shipped peers use it."""

import importlib
from collections.abc import Callable
from typing import Any


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles anew for each shape, at the first call on it, which is never a timed one."""
    torch: Any = importlib.import_module("torch")
    # Past this many shapes, PyTorch would stop compiling.
    dynamo: Any = importlib.import_module("torch._dynamo.config")
    dynamo.cache_size_limit = dynamo.accumulated_cache_size_limit = 1 << 20
    # A pool of compilers would be stopped and resumed with the worker, round every sample.
    inductor: Any = importlib.import_module("torch._inductor.config")
    inductor.compile_threads = 1
    return torch.compile(function, fullgraph=True, dynamic=False)  # type: ignore[no-any-return]
