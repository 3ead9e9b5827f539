"""A solution in the form of another suite."""

import importlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kjudge_abi import Call, RefusalError, Status
from kjudge_arrays import Arrays, TorchArrays
from kjudge_compile import compiled
from kjudge_cuda import CudaArrays
from kjudge_library import seed_libraries
from kjudge_solution import Solution, attrs_of
from kjudge_suite import Function, Variant, open_suite


class SuiteSolution(Solution):
    def _load(self, path: Path) -> None:
        self.device = os.environ.get("KJUDGE_DEVICE", "cpu")
        self.arrays: Arrays = CudaArrays("torch") if self.device == "cuda" else TorchArrays()
        self.returns_views = True  # No suite asks for a layout.
        self._suite = open_suite(self.device)
        self._role = os.environ.get("KJUDGE_AS_REFERENCE")
        self._build = self._suite.reference if self._role else self._suite.load_solution(path)

    def bound_to(
        self, call: Call
    ) -> tuple[Function, Callable[[list[Any]], list[Any]], dict[str, Any]]:
        torch: Any = importlib.import_module("torch")
        nesting: Any = importlib.import_module("kjudge_arguments")
        attrs = attrs_of(call)
        variant = Variant(attrs["test"], attrs["sizes"])
        arguments, function = nesting.Arguments(self._suite, variant), self._build(variant)
        self.takes_out = getattr(function, "takes_out", False)
        function = compiled(function, is_whole=False) if self._role == "compiled" else function
        written, is_random = attrs["written"], attrs["is_random"]
        if is_random and self.device == "cuda" and "KJUDGE_TORCH_SETUP" not in os.environ:
            reason = "the reference draws random numbers on the CPU, and a GPU draws others"
            raise RefusalError(Status.SKIPPED, reason)
        torch.set_grad_enabled(False)

        def run(*nested: Any, **out: Any) -> Any:
            if is_random:
                seed_libraries(0)
            result = function(
                *(arguments.copying(written, [*nested]) if written else nested), **out
            )
            if out or arguments.in_place:
                return None
            return result if isinstance(result, torch.Tensor) else nesting.tensors_in(result)

        return run, lambda inputs: arguments.holding(inputs, self.device), {}
