"""The sizes that a suite's source states as literals, and that source at other sizes."""

import ast
import copy
import re
from collections.abc import Iterator, Sequence
from typing import Optional

# A small number with such a name says what is computed, and not how much of it.
_PARAMETER = re.compile(
    "kernel|stride|pad|dilat|group|head|window|pool|patch|scal|factor|ratio|seed|axis|_dim$|^dims?$"
    "|value|low|high|const|min|max_val|layers|power|^p$",
    re.IGNORECASE,
)
_LARGEST_PARAMETER = 16
_FOLDED = (ast.Mult, ast.Add, ast.Sub, ast.FloorDiv, ast.Pow, ast.LShift)


def is_size(name: str, value: object) -> bool:
    if type(value) is not int or "seed" in name:
        return False
    return value > (_LARGEST_PARAMETER if _PARAMETER.search(name) else 2)


def _whole_number(node: ast.AST) -> Optional[int]:
    """Of a literal, or of arithmetic on literals."""
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int else None
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, _FOLDED):
        return None
    if _whole_number(node.left) is None or _whole_number(node.right) is None:
        return None
    return int(eval(compile(ast.Expression(node), "<size>", "eval")))


def _sites(node: ast.AST, name: str) -> Iterator[tuple[str, ast.AST, int]]:
    if (value := _whole_number(node)) is not None:
        if is_size(name, value):
            yield name, node, value
    elif isinstance(node, ast.Assign):
        target = node.targets[0]
        if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
            for part, stated in zip(target.elts, node.value.elts):
                yield from _sites(stated, ast.unparse(part))
        else:
            yield from _sites(node.value, ast.unparse(target))
    elif isinstance(node, ast.AnnAssign):
        yield from _sites(node.value, ast.unparse(node.target)) if node.value else ()
    elif isinstance(node, ast.keyword):
        yield from _sites(node.value, node.arg or name)
    elif not isinstance(node, (ast.UnaryOp, ast.Assert)):
        for child in ast.iter_child_nodes(node):
            yield from _sites(child, name)


class LiteralSizes:
    """Those in the module's own assignments, and in the named functions."""

    def __init__(self, tree: ast.Module, functions: Sequence[str]) -> None:
        self._tree, self._functions = tree, functions
        self.sizes = [(name, value) for name, _, value in self._sites_in(tree)]

    def _sites_in(self, tree: ast.Module) -> list[tuple[str, ast.AST, int]]:
        nodes: list[ast.AST] = [n for n in tree.body if isinstance(n, (ast.Assign, ast.AnnAssign))]
        nodes += [
            node
            for node in ast.walk(tree)
            if isinstance(node, ast.FunctionDef) and node.name in self._functions
        ]
        return [site for node in nodes for site in _sites(node, "a size")]

    def tree_at(self, sizes: Sequence[int]) -> ast.Module:
        tree = copy.deepcopy(self._tree)
        values = {id(node): size for (_, node, _), size in zip(self._sites_in(tree), sizes)}

        class Resizer(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                if id(node) in values:
                    return ast.copy_location(ast.Constant(values[id(node)]), node)
                return self.generic_visit(node)

        Resizer().visit(tree)
        return tree
