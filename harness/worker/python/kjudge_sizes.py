"""Shapes whose sizes are tied together, as expressions of a few free sizes."""

import ast
import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, Optional, Union

from kjudge_library import Shape

Size = Union[int, str]
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
}
_LONGEST_STEP = 512
_MOST_TIED = 6


@functools.cache
def _parsed(text: str) -> ast.expr:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except SyntaxError:
        raise ValueError(f"{text!r} is no size (use names, integers, + - * / and //)") from None


def names_in(size: Size) -> set[str]:
    nodes = ast.walk(_parsed(size)) if isinstance(size, str) else ()
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def evaluate(size: Size, values: Mapping[str, Any]) -> Fraction:
    def value_of(node: ast.expr) -> Fraction:
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return Fraction(node.value)
        if isinstance(node, ast.Name) and node.id in values:
            return Fraction(values[node.id])
        if isinstance(node, ast.Name):
            raise ValueError(f'{node.id} has no value (give it in the case\'s "sizes")')
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return -value_of(node.operand)
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            return Fraction(_OPERATORS[type(node.op)](value_of(node.left), value_of(node.right)))
        raise ValueError(f"{size!r} is no size (use names, integers, + - * / and //)")

    return value_of(_parsed(size)) if isinstance(size, str) else Fraction(size)


class Template:
    """`values` are those of the example. Sizes may name `attrs` too, which stay as they are."""

    def __init__(
        self, shapes: Sequence[Sequence[Size]], values: Mapping[str, int], attrs: Mapping[str, Any]
    ) -> None:
        self.expressions, self.attrs = shapes, attrs
        self.values = dict(values)
        self._sizes = [size for shape in shapes for size in shape]
        # A name is free if a case shows its value: some size has no other that is unknown.
        self._sources: dict[str, int] = {}
        for _ in values:
            for place, size in enumerate(self._sizes):
                unknown = names_in(size) & set(values) - set(self._sources)
                if len(unknown) == 1 and "//" not in str(size):
                    self._sources[unknown.pop()] = place
        self.free = [name for name in values if name in self._sources]

    def shapes(self, values: Mapping[str, int]) -> Optional[list[Shape]]:
        """None unless each size is a whole number."""
        known = {**self.attrs, **self.values, **values}
        found = [[evaluate(size, known) for size in shape] for shape in self.expressions]
        if any(size.denominator != 1 or size < 0 for shape in found for size in shape):
            return None
        return [tuple(map(int, shape)) for shape in found]

    def shapes_near(self, sizes: Sequence[int]) -> list[Shape]:
        """Each free size goes up until all are whole: D to an even number, if there is a D/2."""
        values = dict(zip(self.free, sizes))
        settled = {**self.attrs, **self.values}
        for name in self._sources:
            own = [size for size in self._sizes if name in names_in(size)]
            for value in range(values[name], values[name] + _LONGEST_STEP):
                found = [evaluate(size, settled | {name: value}) for size in own]
                if all(size.denominator == 1 and size > 0 for size in found):
                    settled[name] = value
                    break
        shapes = self.shapes({name: settled[name] for name in self.free})
        if shapes is None:
            raise ValueError("the sizes are not all whole numbers")
        return shapes

    def solve(self, shapes: Sequence[Sequence[int]]) -> Optional[dict[str, int]]:
        """The values that give these shapes, if any do."""
        if [len(shape) for shape in shapes] != [len(shape) for shape in self.expressions]:
            return None
        sizes = [size for shape in shapes for size in shape]
        values = dict(self.values)
        for name, place in self._sources.items():
            one, two = (
                evaluate(self._sizes[place], {**self.attrs, **values, name: at}) for at in (1, 2)
            )
            values[name] = int(1 + (sizes[place] - one) / (two - one or 1))
        try:
            return values if self.shapes(values) == [tuple(shape) for shape in shapes] else None
        except ZeroDivisionError:
            return None


def _ties(group: Sequence[int]) -> Iterator[tuple[int, Callable[[int, str], str]]]:
    """How sizes may move together: the free size's value, and each one's expression in it."""
    divisor = math.gcd(*group)
    steps = [step for step in range(1, _LONGEST_STEP + 1) if divisor % step == 0]
    for step in steps:
        value = divisor // step

        def multiple(size: int, name: str, value: int = value) -> str:
            return f"{size // value}*{name}"

        yield value, multiple
    if len(group) > 1:
        yield min(group), lambda size, name: f"{name}+{size - min(group)}"


def infer_template(
    shapes: Sequence[Shape], attrs: Mapping[str, Any], accepts: Callable[[list[Shape]], bool]
) -> Template:
    """Equal sizes stay equal, and those of 1 stay 1. What `accepts` refuses shows the rest."""
    distinct = list(dict.fromkeys(size for shape in shapes for size in shape if size > 1))

    def template(expressions: Mapping[int, str], values: Mapping[str, int]) -> Template:
        sizes = [[expressions.get(size, size) for size in shape] for shape in shapes]
        return Template(sizes, values, attrs)

    def holds(candidate: Template, sizes: Sequence[int]) -> bool:
        return accepts(candidate.shapes_near(sizes))

    all_free = template({size: f"_{size}" for size in distinct}, {f"_{s}": s for s in distinct})
    primes = (5, 7, 11, 13, 17, 19, 23, 29, 31, 37)[: len(distinct)]
    if len(primes) == len(distinct) and all(holds(all_free, p) for p in (primes, primes[::-1])):
        return all_free
    expressions: dict[int, str] = {}
    values: dict[str, int] = {}
    for count in range(1, min(len(distinct), _MOST_TIED) + 1):
        for group in itertools.combinations(distinct, count):
            if any(size in expressions for size in group):
                continue
            name = f"_{group[0]}"
            for value, expression in _ties(group):
                tied = {size: expression(size, name) for size in group}
                candidate = template(tied, {name: value})
                if holds(candidate, [value + 1]) and holds(candidate, [value + 2]):
                    expressions |= tied
                    values[name] = value
                    break
    return template(
        expressions, {name: values[name] for name in map("_{}".format, distinct) if name in values}
    )
