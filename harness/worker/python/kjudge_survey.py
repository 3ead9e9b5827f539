"""What a few runs on small inputs show of a problem that its file does not say."""

import math
from typing import Any, Optional

from kjudge_inputs import Declaration, axis_name
from kjudge_library import dtype_name, is_inexact, random_state, seed_libraries
from kjudge_problem import Case, Problem
from kjudge_sizes import Template

_LARGEST_INDEX = {"int8": 127, "uint8": 255, "int16": 32767}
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
                self._find_indices(case)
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

    def _find_indices(self, case: Case) -> None:
        """An input of integers holds indices if the function refuses those from some size on."""
        for place in self._undeclared(case):
            dtype = case.inputs[place]["dtype"]
            if "int" not in dtype:
                continue

            def is_refused(value: int, place: int = place) -> bool:
                try:
                    inputs = self._problem.mild_inputs(case)
                    inputs[place][...] = value
                    self._problem.outputs(inputs, case.attrs)
                except Exception:
                    return True
                return False

            largest = _LARGEST_INDEX.get(dtype, max(1 << 17, *map(math.prod, case.shapes)))
            if not is_refused(largest) or is_refused(0):
                continue
            limit = _first_refused(is_refused, largest)
            names = [name for name, value in case.attrs.items() if value == limit]
            names += [
                axis_name(i, shape.index(limit))
                for i, shape in enumerate(case.shapes)
                if limit in shape
            ]
            self._set_range(place, (0, names[0] if names else limit))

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


def _first_refused(is_refused: Any, largest: int) -> int:
    low, high = 0, largest
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_refused(middle) else (middle, high)
    return high
