"""The oracle of another suite's problem. See suite_problem.cpp for its own requests."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Optional

from kjudge_answers import DERIVED_BOUNDS, EXTREME_FILLS, FUNCTION, BaseOracle, explained
from kjudge_arguments import Arguments
from kjudge_bounds import Call, is_out_of_memory
from kjudge_library import Json, Library, dtype_name
from kjudge_suite import Sizes, Variant, open_suite
from kjudge_suite_case import SuiteCase
from kjudge_suite_scaling import Footprint, scale_down, steps_assumed_by

# A failure at scaled sizes is tried again at larger ones: up to these, or to a multiple of its own.
_RETRY = Footprint(32 << 20, 1 << 26)
_RETRY_MULTIPLE = Footprint(4, 16)


def _variant(request: Json) -> Variant:
    return Variant(request["attrs"]["test"], tuple(request["attrs"]["sizes"]))


def _tensor(tensor: Any) -> Json:
    return {"dtype": dtype_name(tensor.dtype), "shape": tensor.shape, "strides": tensor.stride()}


class Oracle(BaseOracle):
    def __init__(self, path: Path) -> None:
        super().__init__(path, Library(is_torch=True), {})
        self._suite = open_suite("cpu")
        self._open = functools.lru_cache(4)(lambda one: SuiteCase(self._suite, one, self._library))

    def _original(self, test: int) -> Variant:
        return Variant(test, tuple(size for _, size in self._suite.tests[test].sizes))

    def _as_case(self, variant: Variant) -> Json:
        inputs = Arguments(self._suite, variant, needs_constants=False).inputs
        return {"attrs": variant._asdict(), "inputs": [*map(_tensor, inputs)]}

    def describe(self, _request: Json) -> Json:
        suite = self._suite
        if not suite.tests:
            raise ValueError("it has no test that can be run here")
        first_timed = self._original(
            max(range(len(suite.tests)), key=lambda i: suite.tests[i].is_timed)
        )
        return {
            "summary": suite.description.strip().partition("\n")[0],
            "method": FUNCTION if suite.has_many_answers else DERIVED_BOUNDS,
            "tests": [
                {
                    "case": {"name": test.name, **self._as_case(self._original(i))},
                    "timed": test.is_timed,
                }
                for i, test in enumerate(suite.tests)
            ],
            "has_free_inputs": not suite.has_many_answers and bool(self._open(first_timed).draws),
            "tolerances": {},
            "random": False,  # Where it draws numbers, both sides take one seed of their own.
            "flaw": None,
        }

    def texts(self, _request: Json) -> Json:
        suite = self._suite
        statement = f"{suite.description.strip()}\n\nA solution {suite.solution_form}."
        return {"statement": statement, "starter": suite.starter}

    def _case_of(self, request: Json) -> SuiteCase:
        variant = _variant(request)
        tests = self._suite.tests
        if not 0 <= variant.test < len(tests) or len(variant.sizes) != len(
            tests[variant.test].sizes
        ):
            raise ValueError("the attrs name none of the suite's tests")
        return self._open(variant)

    def outputs(self, request: Json) -> Json:
        case = self._case_of(request)
        wanted = [(dtype_name(one.dtype), [*one.shape]) for one in case.arguments.inputs]
        if wanted != [(one["dtype"], one["shape"]) for one in request["inputs"]]:
            raise ValueError(f"with these attrs, the inputs must be {wanted}")
        outputs = case.outline.outputs
        return {
            "outputs": [{"dtype": dtype_name(one.dtype), "shape": one.shape} for one in outputs],
            "in_place": case.arguments.in_place or [-1] * len(outputs),
            "operations": case.outline.tally.operations,
            "weight_bytes": sum(one.nbytes for one in case.outline.weights),
            "written": case.outline.written,
            "is_random": case.outline.tally.draws_random_numbers,
            "note": self._changes(case.variant),
        }

    def _changes(self, variant: Variant) -> str:
        pairs = zip(self._suite.tests[variant.test].sizes, variant.sizes)
        changes = [f"{name} from {old} to {new}" for (name, old), new in pairs if new != old]
        return ", ".join(dict.fromkeys(changes))

    def _footprint(
        self, variant: Variant, limit: Footprint, original: SuiteCase
    ) -> Optional[Footprint]:
        try:
            case = self._open(variant)
            if case.outline_without_data:
                return case.footprint
            is_refused = case.assertion_without_data not in (None, original.assertion_without_data)
            if is_refused or original.outline_without_data:
                return None
            # The outputs may be as large again.
            guess = Footprint(*(2 * one for one in case.inputs_footprint))
            return case.footprint if guess.is_within(limit) else guess
        except Exception as error:
            if is_out_of_memory(error):
                raise
            return None

    def _scaled(self, test: int, limit: Footprint, steps: Sequence[int] = ()) -> tuple[Sizes, bool]:
        """The sizes, and whether they fit."""
        original = self._open(self._original(test))

        def measure(sizes: Sizes) -> Optional[Footprint]:
            return self._footprint(Variant(test, sizes), limit, original)

        sizes = scale_down(original.variant.sizes, measure, limit, steps)
        return sizes, (measure(sizes) or limit).is_within(limit)

    def scale(self, request: Json) -> Json:
        test, tests = _variant(request).test, self._suite.tests
        limit = Footprint(request["bytes"] or math.inf, request["work"] or math.inf)
        sizes, fits = self._scaled(test, limit)
        if not fits and not tests[test].is_timed:
            return {"case": None}
        return {"case": self._as_case(Variant(test, sizes))}

    def size_doubt(self, request: Json) -> Json:
        variant = _variant(request)
        original = self._original(variant.test)
        if variant == original:
            return {"reason": None}
        own = self._open(variant).footprint
        limit = Footprint(*map(max, _RETRY, (a * b for a, b in zip(own, _RETRY_MULTIPLE))))
        if self._scaled(variant.test, limit) == (original.sizes, True):
            return {"reason": "the original sizes", "case": self._as_case(original)}
        steps = steps_assumed_by(
            self._suite.own_text(request["source"]), original.sizes, variant.sizes
        )
        if steps is None:
            return {"reason": None}
        names = self._suite.tests[variant.test].sizes
        needs = [
            f"{name} is {'' if step == size else 'a multiple of '}{step}"
            for (name, size), step, scaled in zip(names, steps, variant.sizes)
            if scaled % step
        ]
        reason = "sizes where " + " and ".join(dict.fromkeys(needs))
        for goal in (own, limit):
            sizes, fits = self._scaled(variant.test, goal, steps)
            if fits:
                return {"reason": reason, "case": self._as_case(Variant(variant.test, sizes))}
        return {"reason": reason, "case": None}

    def adjust(self, request: Json) -> Json:
        case = self._case_of(request)
        case.move_to("cpu")
        fills = [one["fill"] for one in request["inputs"]]
        case.fill(self._views(request["inputs"]), fills, request["seed"])
        return {}

    def _call(self, request: Json, dtypes: list[str], device: Optional[str] = None) -> Call:
        case = self._case_of(request)
        case.move_to(device or "cpu")
        views = [view.to(device or "cpu") for view in self._views(request["inputs"])]
        is_extreme = any(one["fill"] in EXTREME_FILLS for one in request["inputs"])
        precision = request.get("precision", "")
        return Call(case.call, lambda: case.writable(views), dtypes, precision, is_extreme)

    def verify(self, request: Json) -> Json:
        """The suite's own rule."""
        case = self._case_of(request)
        case.move_to("cpu")
        inputs, outputs = self._views(request["inputs"]), self._views(request["outputs"])
        try:
            objection = self._suite.objection(
                case.variant,
                case.arguments.holding(case.writable(inputs), "cpu"),
                outputs,
                lambda: case.call(case.writable(inputs)),
            )
        except Exception as error:
            if is_out_of_memory(error):
                raise
            objection = f"the suite's check raises {explained(error, self._path)}"
        return {"objection": objection}
