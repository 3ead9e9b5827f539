"""GPU MODE: a folder with task.yml and reference.py; solutions have `custom_kernel`."""

import importlib
import importlib.abc
import importlib.util
import re
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Optional

import torch
import yaml  # type: ignore[import-untyped]
from kjudge_literal_sizes import is_size
from kjudge_solution import import_file
from kjudge_suite import Function, Record, Suite, Test, Variant, entry_point, parse

_STARTER = """from reference import ref_kernel


def custom_kernel(data):
    return ref_kernel(data)
"""


class _TaskFiles(importlib.abc.Loader):
    """Imports the task's files as if they had been copied into one folder."""

    def __init__(self, files: dict[str, Path], device: str) -> None:
        self._files, self._device = files, device

    def find_spec(self, name: str, *_where: object) -> Optional[ModuleSpec]:
        if name not in self._files:
            return None
        return importlib.util.spec_from_file_location(name, self._files[name], loader=self)

    def exec_module(self, module: ModuleType) -> None:
        path = self._files[module.__name__]
        tree = parse(path.read_bytes(), path, self._device)
        exec(compile(tree, str(path), "exec", dont_inherit=True), vars(module))


def _test(spec: dict[str, Any], is_timed: bool) -> Test:
    words = [f"{key}{value}" for key, value in spec.items() if key != "seed"]
    sizes = [(key, value) for key, value in spec.items() if is_size(key, value)]
    return Test("-".join(["benchmark" if is_timed else "test", *words]), sizes, is_timed)


class Adapter(Suite):
    solution_form = "defines `custom_kernel(data)`"
    starter = _STARTER

    def __init__(self, path: Path, device: str) -> None:
        super().__init__(path, device)
        task = yaml.safe_load((path / "task.yml").read_bytes())
        if not isinstance(task, dict) or "files" not in task:
            raise ValueError("task.yml lists no files")
        if task.get("multi_gpu") or task.get("lang", "py") != "py":
            raise ValueError("only tasks in Python for one GPU can be judged")
        files = {
            Path(one["name"]).stem: path / one["source"]
            for one in (Record(entry, "a file of task.yml") for entry in task["files"])
            if one["name"].endswith(".py") and one["source"] != "@SUBMISSION@"
        }
        sys.meta_path.insert(0, _TaskFiles(files, device))
        self._module: Any = importlib.import_module("reference")
        for name in ("generate_input", "ref_kernel", "check_implementation"):
            if not hasattr(self._module, name):
                raise ValueError(f"reference.py does not define {name}")
        source = files["reference"].read_bytes()
        self.has_many_answers = not re.search(rb"match_reference|allclose|allequal|isclose", source)
        self.description = task.get("description") or path.name
        tests, benchmarks = task.get("tests") or [], task.get("benchmarks") or []
        self._specs = [*tests, *benchmarks]
        self.tests = [_test(spec, i >= len(tests)) for i, spec in enumerate(self._specs)]

    def arguments(self, variant: Variant, seed: int) -> list[Any]:
        names = (name for name, _ in self.tests[variant.test].sizes)
        spec = self._specs[variant.test] | dict(zip(names, variant.sizes))
        if "seed" in spec:
            spec["seed"] += seed
        return [self._module.generate_input(**spec)]

    def reference(self, variant: Variant) -> Function:
        return self._module.ref_kernel  # type: ignore[no-any-return]

    def load_solution(self, path: Path) -> Callable[[Variant], Function]:
        function = entry_point(import_file(path), "custom_kernel")
        return lambda _variant: function

    def objection(
        self, variant: Variant, arguments: list[Any], outputs: list[Any], expected: Function
    ) -> Optional[str]:
        with torch.no_grad():
            nested = (
                _nested_like(self._module.ref_kernel(*arguments), outputs)
                if len(outputs) > 1
                else outputs[0]
            )
            said = self._module.check_implementation(*arguments, nested)
        # The older tasks return only a message, which is empty for a pass.
        is_right, message = said if isinstance(said, tuple) else (not said, said)
        return None if is_right else str(message or "check_implementation rejects the outputs")


def _nested_like(result: Any, outputs: list[Any]) -> Any:
    left = iter(outputs)
    return torch.utils._pytree.tree_map_only(torch.Tensor, lambda _: next(left), result)
