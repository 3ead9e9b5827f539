"""Gives a solution its own commit's copy of its repository, and logs the files that it reads."""

import importlib.util
import os
import sys
import sysconfig
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, Optional

_STANDARD_LIBRARY = os.path.realpath(sysconfig.get_path("stdlib"))


def _paths_in(variable: str) -> list[str]:
    return [path for path in os.environ.get(variable, "").split("\n") if path]


def _is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or "dist-packages" in path.parts


def _is_pythons_or_ours(path: Path) -> bool:
    is_standard = path.is_relative_to(_STANDARD_LIBRARY) and not _is_installed(path)
    return is_standard or path.parent == Path(__file__).resolve().parent


def _is_kernel_file(origin: str) -> bool:
    """A solution called triton.py does not mean to stand in for Triton."""
    text = b"\n" + Path(origin).read_bytes()
    return not origin.endswith("__init__.py") and any(
        start in text
        for start in (b"\ndef solution(", b"\nsolution =", b"\ndef reference(", b"\nreference =")
    )


class OwnCopyFinder:
    """Comes before every other finder, so it also overrules those of editable installs."""

    def __init__(self, checkout: Path, other_trees: list[str], roots: list[str]) -> None:
        self._checkout, self._other_trees, self._roots = checkout, other_trees, roots

    def moved(self, place: str) -> str:
        path = Path(place).resolve()
        if path.is_relative_to(self._checkout) or _is_installed(path) or _is_pythons_or_ours(path):
            return place
        for tree in self._other_trees:
            if path.is_relative_to(tree):
                return str(self._checkout / path.relative_to(tree))
        return place

    def find_spec(
        self, name: str, path: Optional[Sequence[str]], target: Optional[ModuleType] = None
    ) -> Optional[ModuleSpec]:
        others = (one for one in sys.meta_path if one is not self and hasattr(one, "find_spec"))
        spec = next(filter(None, (one.find_spec(name, path, target) for one in others)), None)
        if spec is None or spec.origin is None or not spec.has_location:
            return spec
        if (origin := self.moved(spec.origin)) != spec.origin:
            if not os.path.exists(origin):
                raise ModuleNotFoundError(
                    f"{name} is only in the work tree, at {spec.origin}: commit it, or give the"
                    " solution a build command that makes it"
                )
            return importlib.util.spec_from_file_location(name, origin)
        found = Path(origin).resolve()
        if path is not None or found.is_relative_to(self._checkout) or _is_pythons_or_ours(found):
            return spec
        # It is installed, perhaps from this very repository.
        own = PathFinder.find_spec(name, self._roots)
        return own if own and own.origin and not _is_kernel_file(own.origin) else spec


def _log_reads(folder: str) -> None:
    log = os.open(f"{folder}/python-{os.getpid()}", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    compile_cache = os.environ.get("KJUDGE_COMPILE_CACHE", folder)

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY:
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if path.startswith(compile_cache):
            return
        if _is_installed(Path(path)) or not _is_pythons_or_ours(Path(path).resolve()):
            os.write(log, os.fsencode(path) + b"\0")

    sys.addaudithook(hook)


def prepare_imports(file: Path) -> None:
    roots = [root for root in _paths_in("KJUDGE_IMPORT_ROOTS") if os.path.isdir(root)]
    if trees := _paths_in("KJUDGE_TREES"):
        finder = OwnCopyFinder(Path(trees[0]), trees[1:], roots)
        sys.path[:] = [finder.moved(entry) for entry in sys.path]
        sys.meta_path.insert(0, finder)
    sys.path.extend([str(file.parent), *roots])
    if os.path.isdir(folder := os.environ.get("KJUDGE_LOAD_LOG", "")):
        _log_reads(folder)
