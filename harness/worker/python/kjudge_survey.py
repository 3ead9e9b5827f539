"""What a few runs on small inputs show of a problem that its file does not say."""

import math
import re
from collections.abc import Callable
from typing import Any, Optional

from kjudge_inputs import Declaration, axis_name
from kjudge_library import dtype_name, is_inexact, random_state, seed_libraries
from kjudge_problem import Case, Problem
from kjudge_sizes import Template

_WHOLE_RANGES = {"int64": (-(2**61), 2**61)} | {f"uint{bits}": (0, 2**bits) for bits in (8, 16, 32)}
_WHOLE_RANGES |= {f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1)) for bits in (8, 16, 32)}
# These are seldom counts or indices, and so hold any value.
_OF_BITS = ("int8", "uint8", "int16", "uint16", "uint32")
_RANGES = (None, (0, math.inf), (-1, 1), (0, 1))  # Widest first.
# Sums by several threads may differ from run to run.
_REPEATABLE_SHARE = 1e-2


class Survey:
    """Adds the ranges that it finds to the problem's declarations, and fills in `mutated`."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._library = problem, problem.library
        self.draws_random_numbers = False
        self.flaw: Optional[str] = None
        for number, pair in enumerate(zip(problem.examples, problem.templates)):
            case = self._small_case(*pair)
            if case is None:
                continue
            if number == 0:
                self._find_integer_ranges(case)
                self._watch(case)  # What it writes to is among the results that may be NaN.
                self._find_domain(case)
            self._watch(case)

    def _small_case(self, example: Case, template: Template) -> Optional[Case]:
        """Its sizes differ, so that each can be told from the others."""
        count = len(template.free)
        own = [template.values[name] for name in template.free]
        for sizes in ([11 + 2 * i for i in range(count)], [min(size, 40) for size in own], own):
            case = example.resized(template.shapes_near(sizes))
            if self._problem.accepts(case):
                return Case(case.inputs + self._problem.gradient_inputs(case), case.attrs)
        return None

    def _undeclared(self, case: Case) -> list[int]:
        declarations = self._problem.declarations
        return [
            place
            for place in range(len(self._problem.without_gradients(case).inputs))
            if not declarations.get(place, Declaration()).sets_values
        ]

    def _set_range(self, place: int, ends: Any) -> None:
        self._problem.declarations.setdefault(place, Declaration()).range = ends

    def _results_with(self, case: Case, place: int, value: int) -> Optional[list[Any]]:
        """With one input all of this value. None if the function refuses that."""
        seed_libraries(0)
        try:
            inputs = self._problem.mild_inputs(case)
            inputs[place][...] = value
            results = self._problem.outputs(inputs, case.attrs)
            return [*results, *inputs[:place], *inputs[place + 1 :]]
        except Exception:
            return None

    def _find_integer_ranges(self, case: Case) -> None:
        for place in self._undeclared(case):
            dtype = case.inputs[place]["dtype"]
            if "int" not in dtype or self._find_indices(case, place) or self._problem.tolerances:
                continue
            is_packed = re.search(">>|right_shift", self._problem.source)
            if not self._find_lengths(case, place) and (dtype in _OF_BITS or is_packed):
                self._set_range(place, _WHOLE_RANGES[dtype])

    def _largest(self, case: Case, place: int) -> int:
        largest = max(1 << 17, *map(math.prod, case.shapes))
        return min(largest, _WHOLE_RANGES[case.inputs[place]["dtype"]][1] - 1)

    def _find_indices(self, case: Case, place: int) -> bool:
        """An input holds indices if the function refuses those from some size on."""

        def is_refused(value: int) -> bool:
            return self._results_with(case, place, value) is None

        if not is_refused(self._largest(case, place)) or is_refused(0):
            return False
        limit = _first_where(is_refused, self._largest(case, place))
        self._set_range(place, (0, _name_of(limit, case) or limit))
        if "ignore_index" in self._problem.source:
            stated = map(int, re.findall(r"ignore_index[^=\n]*= *(-\d+)", self._problem.source))
            for value in (case.attrs.get("ignore_index", -100), *stated):
                if value < 0 and not is_refused(value):
                    is_attr = "ignore_index" in case.attrs
                    self._problem.declarations[place].sentinel = (
                        "ignore_index" if is_attr else value
                    )
        return True

    def _find_lengths(self, case: Case, place: int) -> bool:
        """An input holds lengths or positions if those from some size on all act alike."""
        beyond = self._results_with(case, place, self._largest(case, place))

        def acts_alike(value: int) -> bool:
            results = self._results_with(case, place, value)
            return bool(beyond and results and all(map(self._library.are_equal, results, beyond)))

        longest = max((size for shape in case.shapes for size in shape), default=0)
        if longest > self._largest(case, place) or not acts_alike(longest) or acts_alike(0):
            return False
        first = _first_where(acts_alike, longest)
        if name := _name_of(first, case):
            self._set_range(place, (1, f"{name}+1"))
        elif name := _name_of(first + 1, case):
            self._set_range(place, (0, name))
        return bool(name)

    def _gives_numbers(self, case: Case) -> bool:
        library = self._library
        seed_libraries(0)
        try:
            inputs = self._problem.mild_inputs(case)
            for one in inputs:
                if is_inexact(dtype_name(one.dtype)):
                    library.store(one, 2 * library.normal(one.shape))
            self._problem.adjust(case, inputs, ["normal"] * len(inputs))
            results = map(library.widened, self._problem.outputs(inputs, case.attrs))
            return not any((result != result).any() for result in results)
        except Exception:
            return False

    def _find_domain(self, case: Case) -> None:
        """If signed values give NaN, as in a logarithm, each input gets the widest safe range."""
        if self._problem.tolerances or self._gives_numbers(case):
            return
        places = [i for i in self._undeclared(case) if "float" in case.inputs[i]["dtype"]]
        for place in places:
            self._set_range(place, _RANGES[-1])
        has_domain = self._gives_numbers(case)
        for place in places:
            for ends in _RANGES:
                self._set_range(place, ends)
                if not has_domain or self._gives_numbers(case):
                    break

    def _run(self, case: Case, seed: int) -> list[Any]:
        problem, library = self._problem, self._library
        seed_libraries(0)
        inputs = problem.mild_inputs(case)
        before = list(map(library.widened, inputs))
        versions = [getattr(one, "_version", 0) for one in inputs]
        seed_libraries(seed)
        state = random_state()
        results = problem.outputs(inputs, case.attrs)
        self.draws_random_numbers |= random_state() != state
        for place, one in enumerate(inputs):
            if getattr(one, "_version", 0) != versions[place] or not library.are_equal(
                one, before[place]
            ):
                problem.mutated.add(place)
        return [library.as_array(result) for result in results]

    def _watch(self, case: Case) -> None:
        try:
            first, second = self._run(case, 1), self._run(case, 2)
        except Exception:  # The judge meets the error again, and can say in which case.
            return
        is_same = all(
            self._library.are_equal(*pair, _REPEATABLE_SHARE) for pair in zip(first, second)
        )
        if is_same or hasattr(self._problem.module, "verify"):
            return
        self.flaw = "its reference is not repeatable: " + (
            "it draws random numbers (define verify(inputs, outputs), or call .eval() on a module)"
            if self.draws_random_numbers
            else "two runs on the same inputs gave different answers"
        )


def _name_of(size: int, case: Case) -> Optional[str]:
    names = [name for name, value in case.attrs.items() if value == size]
    names += [axis_name(i, one.index(size)) for i, one in enumerate(case.shapes) if size in one]
    return names[0] if names else None


def _first_where(holds: Callable[[int], bool], high: int) -> int:
    """It does not hold at 0, and does at `high`."""
    low = 0
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
