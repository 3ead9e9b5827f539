"""torch.compile, as the peers use it."""

import importlib
from collections.abc import Callable
from typing import Any


def compiled(function: Callable[..., Any], is_whole: bool = True) -> Callable[..., Any]:
    """Compiles anew for each shape, at the first call on it, which is never a timed one."""
    torch: Any = importlib.import_module("torch")
    return torch.compile(function, fullgraph=is_whole, dynamic=False)  # type: ignore[no-any-return]
