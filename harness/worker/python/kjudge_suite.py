"""What an adapter tells of another suite's problem, and the loading of the suite's own code."""

import abc
import ast
import importlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, NoReturn, Optional

from kjudge_abi import RefusalError, Status

Function = Callable[..., Any]
Sizes = tuple[int, ...]
# By the names of kj::SuiteFormat.
_ADAPTERS = {
    "KernelBench": "kjudge_kernelbench",
    "GPU MODE": "kjudge_gpu_mode",
    "LeetGPU": "kjudge_leetgpu",
    "SOL-ExecBench": "kjudge_sol_execbench",
}


class Test(NamedTuple):
    """One of the suite's own cases."""

    name: str
    sizes: list[tuple[str, int]]  # Those that may be scaled down, with their names.
    is_timed: bool = False
    is_fixed: bool = False  # Its values are not drawn anew for each call.


class Variant(NamedTuple):
    """A test, by its number, at some sizes."""

    test: int
    sizes: Sizes


class Record(dict[str, Any]):
    """An object from one of the suite's files, which names its place when it lacks a key."""

    def __init__(self, fields: dict[str, Any], place: object) -> None:
        super().__init__(fields)
        self._place = place

    def __missing__(self, key: str) -> NoReturn:
        raise ValueError(f'{self._place} has no "{key}" among the keys {json.dumps([*self])}')


class Suite(abc.ABC):
    """Functions take a call's arguments, which may be nested and need not be tensors."""

    description: str
    tests: list[Test]
    solution_form: str
    starter: str
    # Hard inputs may leave the range that the suite draws from.
    widens_ranges = False
    # Only the suite's own rule can tell what is right.
    has_many_answers = False

    def __init__(self, path: Path, device: str) -> None:
        self.path, self.device = path, device

    @abc.abstractmethod
    def arguments(self, variant: Variant, seed: int) -> list[Any]:
        """The libraries' own generators have been seeded."""

    @abc.abstractmethod
    def reference(self, variant: Variant) -> Function: ...

    @abc.abstractmethod
    def load_solution(self, path: Path) -> Callable[[Variant], Function]:
        """A function that has `takes_out` set gets its outputs as the keyword `out`."""

    @abc.abstractmethod
    def objection(
        self, variant: Variant, arguments: list[Any], outputs: list[Any], expected: Function
    ) -> Optional[str]:
        """Why the suite's own rule rejects the outputs. `expected` runs the reference."""

    def output_arguments(self) -> list[int]:
        """The arguments whose values after the call are the outputs. Else those are returned."""
        return []

    def own_text(self, solution: str) -> str:
        """The part of a solution's source that does not follow the sizes when they are scaled."""
        return solution


def open_suite(device: str) -> Suite:
    adapter: Any = importlib.import_module(_ADAPTERS[os.environ["KJUDGE_SUITE"]])
    return adapter.Adapter(Path(os.environ["KJUDGE_SUITE_PROBLEM"]), device)  # type: ignore[no-any-return]


class _OnCpu(ast.NodeTransformer):
    """The suites name the device "cuda", which a reference must be able to do without."""

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        is_cuda = isinstance(node.value, str) and node.value in ("cuda", "cuda:0")
        return ast.copy_location(ast.Constant("cpu"), node) if is_cuda else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr == "is_cuda":
            node.attr = "is_cpu"
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if ast.unparse(node.func) == "torch.cuda.synchronize":
            return ast.copy_location(ast.Constant(None), node)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "cuda":
            node.func.attr, node.args, node.keywords = "cpu", [], []
        return node


def parse(source: "bytes | str", path: Path, device: str) -> ast.Module:
    tree = ast.parse(source, str(path))
    return _OnCpu().visit(tree) if device == "cpu" else tree


def run_module(tree: ast.Module, path: Path, name: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    exec(compile(tree, str(path), "exec", dont_inherit=True), vars(module))
    return module


def entry_point(module: Any, name: str) -> Function:
    if not callable(getattr(module, name, None)):
        raise RefusalError(Status.NOT_A_SOLUTION, f"it does not define `{name}`")
    return getattr(module, name)  # type: ignore[no-any-return]


def allclose_objection(
    outputs: Sequence[Any], expected: Sequence[Any], is_close: Function, rule: str
) -> Optional[str]:
    """`is_close` takes an output and its answer, and says which elements agree."""
    for number, (got, wanted) in enumerate(zip(outputs, expected)):
        if wrong := int((~is_close(got, wanted)).sum()):
            return f"{wrong} of {got.numel()} elements of output {number} fail {rule}"
    return None
