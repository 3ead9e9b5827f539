"""KernelBench: a file with `Model` and `get_inputs`; solutions have `ModelNew`."""

import ast
import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Optional

import torch
from kjudge_defines import compile_solution
from kjudge_imports import prepare_imports
from kjudge_library import seed_libraries
from kjudge_literal_sizes import LiteralSizes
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

# No weights are copied: they agree because both models are built under this seed.
_SEED = 42
_MAKERS = ("get_inputs", "get_init_inputs")
_SIZE_TYPES = (int, tuple, list)
_STARTER = """class ModelNew(Model):
    def forward(self, *inputs):
        return super().forward(*inputs)
"""


class Adapter(Suite):
    widens_ranges = True
    solution_form = "defines `ModelNew`, which takes the same arguments as `Model`"
    starter = _STARTER

    def __init__(self, path: Path, device: str) -> None:
        super().__init__(path, device)
        source = path.read_bytes()
        self._tree = parse(source, path, device)
        self._literals = LiteralSizes(self._tree, _MAKERS)
        self._at = functools.lru_cache(4)(self._module_at)
        text = source.decode("utf-8-sig", errors="replace")
        self.description = f"KernelBench's {path.stem}\n\n```python\n{text.strip()}\n```"
        self.tests = [Test("get_inputs", self._literals.sizes, is_timed=True)]

    def _module_at(self, sizes: Sizes) -> Any:
        return run_module(self._literals.tree_at(sizes), self.path, "kjudge_suite_problem")

    def arguments(self, variant: Variant, seed: int) -> list[Any]:
        return list(self._at(variant.sizes).get_inputs())

    def _built(self, model: Any, variant: Variant) -> Function:
        seed_libraries(_SEED)
        arguments = self._at(variant.sizes).get_init_inputs()
        seed_libraries(_SEED)
        built = model(*(one.to(self.device) if torch.is_tensor(one) else one for one in arguments))
        return built.to(self.device) if self.device != "cpu" else built  # type: ignore[no-any-return]

    def reference(self, variant: Variant) -> Function:
        return self._built(self._at(variant.sizes).Model, variant)

    def load_solution(self, path: Path) -> Callable[[Variant], Function]:
        """It runs in the problem's own globals, whose sizes follow those of each case."""
        module = run_module(self._tree, self.path, "kjudge_user_solution")
        stated = {name: one for name, one in vars(module).items() if isinstance(one, _SIZE_TYPES)}
        module.__file__ = str(path)
        prepare_imports(path)
        exec(compile_solution(path), vars(module))
        model = entry_point(module, "ModelNew")
        shared = [
            name for name, one in stated.items() if repr(getattr(module, name, None)) == repr(one)
        ]

        def build(variant: Variant) -> Function:
            vars(module).update({name: getattr(self._at(variant.sizes), name) for name in shared})
            return self._built(model, variant)

        return build

    def own_text(self, solution: str) -> str:
        """Solutions often repeat the problem's last lines."""
        names = {*_MAKERS, *(name for name, _ in self._literals.sizes)}

        def is_repeated(node: ast.stmt) -> bool:
            if isinstance(node, ast.Assign):
                return any(getattr(one, "id", "") in names for one in ast.walk(node.targets[0]))
            return getattr(node, "name", "") in names

        with contextlib.suppress(SyntaxError, ValueError):
            kept = [node for node in ast.parse(solution).body if not is_repeated(node)]
            return "\n".join(ast.get_source_segment(solution, node) or "" for node in kept)
        return solution

    def objection(
        self, variant: Variant, arguments: list[Any], outputs: list[Any], expected: Function
    ) -> Optional[str]:
        tolerance = 1e-2 if outputs[0].dtype in (torch.float16, torch.bfloat16) else 1e-4
        return allclose_objection(
            outputs,
            expected(),
            lambda got, wanted: torch.isclose(wanted, got, tolerance, tolerance),
            f"allclose at {tolerance:g}",
        )
