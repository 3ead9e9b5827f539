"""LeetGPU: a folder with challenge.py; solutions have `solve`, which writes to its arguments."""

import ctypes
import functools
import html
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, Optional

import torch
from kjudge_arguments import without_data
from kjudge_extension_file import load_sources, write_if_changed
from kjudge_library import seed_libraries
from kjudge_literal_sizes import LiteralSizes
from kjudge_solution import import_file
from kjudge_suite import (
    Function,
    Sizes,
    Suite,
    Test,
    Variant,
    allclose_objection,
    entry_point,
    parse,
    run_module,
)

_PERFORMANCE = 0  # The example is next, and then the functional tests.


def _materialized(value: Any, device: str) -> Any:
    """A test may describe a tensor in place of making it."""
    kind = type(value).__name__
    if kind not in ("RandTensor", "RandnTensor", "RandIntTensor", "FullTensor", "OutTensor"):
        return value
    dtype = getattr(torch, value.dtype)
    if kind == "RandIntTensor":
        return torch.randint(value.low, value.high, value.shape, device=device).to(dtype)
    tensor = torch.empty(value.shape, dtype=dtype, device=device)
    if kind == "RandTensor":
        return tensor.uniform_(value.low, value.high)
    if kind == "RandnTensor":
        return tensor.normal_(value.mean, value.std)
    return tensor.fill_(value.value) if kind == "FullTensor" else tensor


class Adapter(Suite):
    solution_form = "defines `solve`, in CUDA or in Python"

    def __init__(self, path: Path, device: str) -> None:
        super().__init__(path, device)
        self._file = path / "challenge.py"
        core = sys.modules["core"] = ModuleType("core")  # The package of all the challenges.
        core.__path__ = [str(above / "core") for above in (path, *path.parents)]
        tree = parse(self._file.read_bytes(), self._file, device)
        self._literals = LiteralSizes(tree, ["generate_performance_test"])
        self._at = functools.lru_cache(4)(self._challenge_at)
        self._challenge = self._at(tuple(size for _, size in self._literals.sizes))
        if getattr(self._challenge, "num_gpus", 1) > 1:
            raise ValueError("only challenges for one GPU can be judged")
        self._signature = self._challenge.get_solve_signature()
        self._functional: dict[str, list[dict[str, Any]]] = {}
        page = path / "challenge.html"
        text = re.sub("<[^>]*>", "", page.read_text(errors="replace")) if page.exists() else ""
        self.description = f"{self._challenge.name}\n\n{html.unescape(text)}"
        self.starter = f"def solve({', '.join(self._signature)}):\n    raise NotImplementedError\n"
        try:
            with without_data():
                count = len(self._challenge.generate_functional_test())
        except Exception:
            count = len(self._functional_tests())
        self.tests = [Test("performance", self._literals.sizes, is_timed=True)]
        names = ["example", *(f"functional-{number}" for number in range(count))]
        self.tests += [Test(name, [], is_fixed=True) for name in names]

    def _challenge_at(self, sizes: Sizes) -> Any:
        module = run_module(self._literals.tree_at(sizes), self._file, "kjudge_suite_problem")
        return module.Challenge(device=self.device)

    def _functional_tests(self) -> list[dict[str, Any]]:
        """They come all at once, and some are large."""
        device = torch.empty(0).device.type
        if device not in self._functional:
            seed_libraries(0)
            self._functional[device] = self._challenge.generate_functional_test()
        return self._functional[device]

    def arguments(self, variant: Variant, seed: int) -> list[Any]:
        if variant.test == _PERFORMANCE:
            test = self._at(variant.sizes).generate_performance_test()
        elif variant.test == 1:
            test = self._challenge.generate_example_test()
        else:
            test = self._functional_tests()[variant.test - 2]
        return [_materialized(test[name], self.device) for name in self._signature]

    def output_arguments(self) -> list[int]:
        return [place for place, (_, use) in enumerate(self._signature.values()) if use != "in"]

    def reference(self, variant: Variant) -> Function:
        challenge = self._at(variant.sizes) if variant.test == _PERFORMANCE else self._challenge
        return lambda *arguments: challenge.reference_impl(**dict(zip(self._signature, arguments)))

    def _compiled_solve(self) -> Function:
        """`solve` need not be extern "C", and may include the solve.h that the site once gave."""
        cache = Path(os.environ["KJUDGE_COMPILE_CACHE"])
        sources = os.environ["KJUDGE_EXTENSION_SOURCES"].split("\n")
        text = "".join(f'#include "{source}"\n' for source in sources)
        text += 'extern "C" __attribute__((visibility("default")))\n'
        text += "void* kj_solve() { return (void*)&solve; }\n"
        write_if_changed(cache / "solve.h", "#include <cuda_runtime.h>\n")
        write_if_changed(cache / "bound.cu", text)
        library = ctypes.CDLL(
            load_sources(
                [str(cache / "bound.cu")], is_python_module=False, extra_include_paths=[str(cache)]
            )
        )
        library.kj_solve.restype = ctypes.c_void_p
        kinds = [
            ctypes.c_void_p if hasattr(kind, "contents") else kind
            for kind, _ in self._signature.values()
        ]
        solve = ctypes.PYFUNCTYPE(None, *kinds)(library.kj_solve())
        return lambda *given: solve(
            *(one.data_ptr() if torch.is_tensor(one) else one for one in given)
        )

    def load_solution(self, path: Path) -> Callable[[Variant], Function]:
        is_cuda = "KJUDGE_EXTENSION_SOURCES" in os.environ
        solve = self._compiled_solve() if is_cuda else entry_point(import_file(path), "solve")
        return lambda _variant: solve

    def objection(
        self, variant: Variant, arguments: list[Any], outputs: list[Any], expected: Function
    ) -> Optional[str]:
        rtol, atol = self._challenge.rtol, self._challenge.atol
        return allclose_objection(
            outputs,
            expected(),
            lambda got, wanted: torch.isclose(got.double(), wanted.double(), rtol, atol, True),
            f"allclose with rtol {rtol:g} and atol {atol:g}",
        )
