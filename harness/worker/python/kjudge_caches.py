"""The compilers that a Python solution may call: where they keep their work, and for how long."""

import contextlib
import fcntl
import os
import sys
from pathlib import Path

# These are keyed by content, so a user's own setting does no harm.
_CACHES = {
    "TORCHINDUCTOR_CACHE_DIR": "inductor",
    "TRITON_CACHE_DIR": "triton",
    "NUMBA_CACHE_DIR": "numba",
    "JAX_COMPILATION_CACHE_DIR": "jax",
}


def use_compile_cache(folder: Path) -> None:
    """Must come before the compilers are imported."""
    for variable, name in _CACHES.items():
        os.environ.setdefault(variable, str(folder / name))
    # This one goes by an extension's name, which two solutions may share.
    os.environ["TORCH_EXTENSIONS_DIR"] = str(folder / "extensions")
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # A pool of compilers would be stopped and resumed with the worker, round every sample.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    # pip puts ninja beside the interpreter.
    os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}:{Path(sys.executable).parent}"
    _hold(folder)


def _hold(folder: Path) -> None:
    """An extension's build waits for ever on a file named `lock`, even if its owner was killed."""
    held = os.open(folder, os.O_RDONLY)  # Until this process ends.
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for lock in (folder / "extensions").rglob("lock"):
            lock.unlink()
    fcntl.flock(held, fcntl.LOCK_SH)


def keep_compiling() -> None:
    """After a few shapes, torch.compile would run the function eagerly instead."""
    if dynamo := sys.modules.get("torch._dynamo.config"):
        for limit in ("cache_size_limit", "accumulated_cache_size_limit"):
            setattr(dynamo, limit, 1 << 20)


def forget_shapes() -> None:
    """torch.compile makes general, slower code once it has seen a second shape."""
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset()
