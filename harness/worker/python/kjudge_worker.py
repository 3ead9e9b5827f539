"""The worker for Python solutions: the compiled worker's own loop, calling back into Python.

Usage, by the judge alone: kjudge_worker.py LIBRARY
"""

import ctypes
import gc
import importlib
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import kjudge_abi as abi
from kjudge_abi import RefusalError, Status
from kjudge_caches import forget_shapes, keep_compiling, use_compile_cache
from kjudge_solution import Case, Solution
from kjudge_suite_solution import SuiteSolution
from kjudge_tracing import traced

_WANTS_CUDA = (
    "Torch not compiled with CUDA",
    "Found no NVIDIA driver",
    "CUDA_HOME environment variable is not set",
    "0 active drivers",
)


def _traceback(error: BaseException) -> str:
    """The error's own line first, since only the start of a long message is kept."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).parent != Path(__file__).parent
        and "importlib" not in frame.filename
    ]
    summary = traceback.format_exception_only(type(error), error)
    if isinstance(error, SyntaxError):
        return summary[-1] + "".join(summary[:-1])
    stack = "".join(traceback.format_list(frames[-12:]))
    return "".join(summary)[:1500].rstrip() + "\nTraceback (most recent call last):\n" + stack


def _classify(error: BaseException, is_loading: bool) -> tuple[Status, str]:
    if isinstance(error, RefusalError):
        return error.status, str(error)
    if isinstance(error, NotImplementedError):
        return Status.UNSUPPORTED, str(error)
    if (
        is_loading
        and isinstance(error, ModuleNotFoundError)
        and error.name
        and "." not in error.name
    ):
        ours = error.name in ("torch", "numpy")
        advice = os.environ["KJUDGE_ADVICE"] if ours else "install it there, or pass --python"
        return Status.SKIPPED, f"{sys.executable} has no package {error.name} ({advice})"
    if is_loading and isinstance(error, SyntaxError):
        return Status.NOT_A_SOLUTION, _traceback(error)
    if "KJUDGE_DEVICE" not in os.environ and any(text in str(error) for text in _WANTS_CUDA):
        return Status.SKIPPED, f'it uses CUDA, so it must say DEVICE = "cuda" ({error})'
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return Status.OUT_OF_MEMORY, _traceback(error)
    return Status.ERROR, _traceback(error)


@contextmanager
def _making_what_lasts() -> Iterator[None]:
    """Holds off the garbage collector, which would spend a quarter of `import torch` in vain."""
    thresholds = gc.get_threshold()
    gc.set_threshold(0)  # Not gc.disable(): that is for a solution to choose.
    try:
        yield
    finally:
        if gc.get_threshold()[0] == 0:
            gc.set_threshold(*thresholds)


class Worker:
    """The callbacks of a kj::Runner. None of them lets an exception reach the C++ caller."""

    def __init__(self) -> None:
        self._solution: Solution
        self._case: Case
        self._message = (0, 0)

    @_making_what_lasts()
    def warm_up(self, path: bytes, message: int, message_size: int) -> int:
        """A sandboxed solution has no sockets, so the ranks must meet before it is imported."""
        self._message = (message, message_size)
        try:
            if (
                "KJUDGE_RENDEZVOUS" in os.environ
                and b"torch" in Path(os.fsdecode(path)).read_bytes()
            ):
                importlib.import_module("torch")
                importlib.import_module("kjudge_ranks").join_ranks("cpu")
        except BaseException as error:
            return self._refuse(error, is_loading=True)
        return Status.OK

    @_making_what_lasts()
    def load(self, path: bytes, device: Any, message: int, message_size: int) -> int:
        self._message = (message, message_size)
        try:
            form = SuiteSolution if "KJUDGE_SUITE" in os.environ else Solution
            self._solution = form(Path(os.fsdecode(path)))
            wanted = self._solution.device
            if wanted not in ("cpu", "cuda"):
                raise RefusalError(
                    Status.NOT_A_SOLUTION, f'DEVICE must be "cpu" or "cuda", not {wanted!r}'
                )
            device[0] = abi.CUDA if wanted == "cuda" else abi.CPU
            if "KJUDGE_RENDEZVOUS" in os.environ:
                importlib.import_module("kjudge_ranks").join_ranks(wanted)
        except BaseException as error:
            return self._refuse(error, is_loading=True)
        gc.freeze()  # Else a full collection walks all of PyTorch in the middle of a sample.
        return Status.OK

    def prepare(self, calls: Any, count: int, returned: Any) -> int:
        self._message = (calls[0].message, calls[0].message_size)
        self._calls, self._returned = calls, returned
        try:
            keep_compiling()
            self._case = Case(self._solution, calls[:count], returned)
        except BaseException as error:
            return self._refuse(error)
        return Status.OK

    def run(self, first: int, count: int, passes: int) -> int:
        try:
            self._case.run(first, count, passes)
        except BaseException as error:
            return self._refuse(error)
        return Status.OK

    def run_traced(self, slot: int) -> int:
        try:
            with traced(self._calls[slot], self._returned, slot):
                self._case.run_slots([slot], 0)
        except BaseException as error:
            return self._refuse(error)
        return Status.OK

    def release(self) -> None:
        del self._case

    def _refuse(self, error: BaseException, is_loading: bool = False) -> int:
        status, text = _classify(error, is_loading)
        address, size = self._message
        data = text.encode(errors="backslashreplace")[: size - 1] + b"\0"
        ctypes.memmove(address, data, len(data))
        return status


def main(library: str) -> None:
    if "KJUDGE_MOVE_BY_COPY" in os.environ:
        importlib.import_module("kjudge_moves").move_by_copy()
    use_compile_cache(Path(os.environ["KJUDGE_COMPILE_CACHE"]))
    worker = Worker()
    runner = abi.Runner(
        abi.Load(worker.load),
        abi.Prepare(worker.prepare),
        abi.Run(worker.run),
        abi.Release(worker.release),
        abi.WarmUp(worker.warm_up),
        abi.Release(forget_shapes),
        abi.RunTraced(worker.run_traced),
    )
    ctypes.CDLL(library).kj_serve(ctypes.byref(runner))


if __name__ == "__main__":
    main(sys.argv[1])
