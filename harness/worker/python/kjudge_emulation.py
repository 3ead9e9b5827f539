"""Makes the CUDA emulator PyTorch's device "cuda", before a solution is imported."""

import ctypes
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn, Optional


def setup_folder() -> Path:
    """What kjudge_torch_setup.py made."""
    return Path(os.environ["KJUDGE_TORCH_SETUP"])


def _bridge() -> ctypes.PyDLL:
    return ctypes.PyDLL(str(setup_folder() / "bridge.so"))


def not_emulated(what: str) -> NoReturn:
    """The verdict goes straight to the judge, so that no `except` can hide it."""
    _bridge().kj_report_not_emulated(what.encode(errors="backslashreplace"))
    raise NotImplementedError(f"{what} can't be emulated")


def solution_line() -> str:
    """ "FILE:LINE" of the innermost caller that is neither kjudge's nor an installed package's."""
    frame: Any = sys._getframe()
    while frame.f_back is not None:
        file = Path(frame.f_code.co_filename)
        is_library = {"site-packages", "dist-packages", "triton"} & set(file.parent.parts)
        if not is_library and file.parent != Path(__file__).parent and file.suffix == ".py":
            break
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def refusing(what: str) -> Callable[..., Any]:
    return lambda *_arguments, **_keywords: not_emulated(f"{solution_line()}: {what}")


class _AfterImport:
    """Patches a module if it is ever imported. Importing each now would cost seconds."""

    def __init__(self, patches: dict[str, str]) -> None:
        self._patches = patches

    def find_spec(self, name: str, *_where: object) -> Optional[ModuleSpec]:
        patcher = self._patches.pop(name, None)
        spec: Any = patcher and importlib.util.find_spec(name)
        if patcher is None or spec is None:
            return None
        run = spec.loader.exec_module

        def run_and_patch(module: ModuleType) -> None:
            run(module)
            importlib.import_module(patcher).patch(module)

        spec.loader.exec_module = run_and_patch
        return spec  # type: ignore[no-any-return]


def emulate_cuda() -> None:
    found: Any = importlib.util.find_spec("torch")
    # As `import torch` would, ahead of its other libraries.
    ctypes.CDLL(str(Path(found.origin).parent / "lib/libtorch_global_deps.so"), ctypes.RTLD_GLOBAL)
    bridge = _bridge()
    os.environ["TRITON_INTERPRET"] = "1"
    torch = importlib.import_module("torch")
    bridge.kj_start_bridge()
    importlib.import_module("kjudge_torch_cuda").patch(torch)
    patches = {"torch.utils.cpp_extension": "kjudge_extensions", "triton": "kjudge_triton"}
    sys.meta_path.insert(0, _AfterImport(patches))
