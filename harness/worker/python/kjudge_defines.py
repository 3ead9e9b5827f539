"""`--flags -DNAME=VALUE` for a Python file: it replaces what the file assigns to NAME."""

import ast
import os
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Optional

_FLAGS = {"true": True, "false": False}


def _bound_names(tree: ast.Module) -> set[str]:
    names = set()
    for statement in tree.body:
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            names.add(statement.name)
        elif isinstance(statement, (ast.Import, ast.ImportFrom)):
            names |= {(one.asname or one.name).partition(".")[0] for one in statement.names}
        names.update(_assigned(statement))
    return names


def _assigned(statement: ast.stmt) -> list[str]:
    targets = (
        statement.targets
        if isinstance(statement, ast.Assign)
        else [statement.target]
        if isinstance(statement, ast.AnnAssign) and statement.value is not None
        else []
    )
    return [target.id for target in targets if isinstance(target, ast.Name)]


def _expression(text: str, old: Optional[ast.expr], known: set[str]) -> ast.expr:
    """Python, if all its names are the file's. Else text, as it is where the file has text."""
    was_text = isinstance(old, ast.Constant) and isinstance(old.value, str)
    if was_text and not text.startswith(("'", '"')):
        return ast.Constant(text)
    try:
        value = ast.parse(text, mode="eval").body
    except SyntaxError:
        return ast.Constant(text)
    if all(node.id in known for node in ast.walk(value) if isinstance(node, ast.Name)):
        return value
    return ast.Constant(_FLAGS.get(text, text))


def _define(tree: ast.Module, defines: dict[str, str]) -> None:
    known = _bound_names(tree) - defines.keys()
    body: list[ast.stmt] = []
    for statement in tree.body:
        names = [name for name in _assigned(statement) if name in defines]
        if len(names) < len(getattr(statement, "targets", [statement])):
            body.append(statement)
        for name in names:
            value = _expression(defines[name], getattr(statement, "value", None), known)
            body.append(ast.Assign([ast.Name(name, ast.Store())], value))
            for node in ast.walk(body[-1]):
                ast.copy_location(node, statement)
    tree.body = body


def compile_solution(path: Path) -> CodeType:
    lines = filter(None, os.environ.get("KJUDGE_DEFINES", "").split("\n"))
    defines = {name: value for name, _, value in (line.partition("=") for line in lines)}
    if not defines:
        return compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    tree = ast.parse(path.read_bytes(), str(path))
    _define(tree, defines)
    return compile(tree, str(path), "exec", dont_inherit=True)


class DefiningLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return compile_solution(Path(self.path))
