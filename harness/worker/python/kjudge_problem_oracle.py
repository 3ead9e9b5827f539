"""The oracle of a Python problem."""

import importlib
import math
from pathlib import Path
from typing import Any, Optional

from kjudge_answers import (
    DERIVED_BOUNDS,
    EXTREME_FILLS,
    FUNCTION,
    TOLERANCES,
    BaseOracle,
    explained,
)
from kjudge_bounds import Call, Derivation, is_out_of_memory
from kjudge_library import Json, call_by_name, dtype_name, is_inexact, seed_libraries
from kjudge_problem import ATTR_KINDS, Case, Problem
from kjudge_statement import docstring, starter, statement
from kjudge_survey import Survey


def _plain(value: Any) -> Any:
    """As a case file would have it."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, (int, float, str)) else dtype_name(value)


class Oracle(BaseOracle):
    def __init__(self, path: Path) -> None:
        self._problem = problem = Problem(path)
        super().__init__(path, problem.library, problem.tolerances)
        self._survey = Survey(problem)

    def describe(self, _request: Json) -> Json:
        problem = self._problem
        has_verify = hasattr(problem.module, "verify")
        declarations = problem.declarations
        return {
            "summary": docstring(problem).partition("\n")[0],
            "attrs": [
                {"name": name, "kind": ATTR_KINDS.index(kind), "default": _plain(default)}
                for name, (kind, default) in problem.attrs.items()
            ],
            "cases": _plain(problem.cases),
            "fills": [*map(str, getattr(problem.module, "FILLS", ()))],
            "tolerances": problem.tolerances,
            "method": FUNCTION
            if has_verify
            else TOLERANCES
            if problem.tolerances
            else DERIVED_BOUNDS,
            "adjusts": hasattr(problem.module, "adjust")
            or any(one.sets_values for one in declarations.values()),
            "weights": [place for place, one in declarations.items() if one.weight],
            "compiles": self._library.is_torch,
            "random": self._survey.draws_random_numbers,
            "flaw": self._survey.flaw,
        }

    def texts(self, _request: Json) -> Json:
        return {"statement": statement(self._problem), "starter": starter(self._problem)}

    def _case(self, request: Json) -> Case:
        return Case(request["inputs"], self._problem.typed_attrs(request["attrs"]))

    def outputs(self, request: Json) -> Json:
        problem, case = self._problem, self._case(request)

        def described(inputs: list[Any]) -> Json:
            results = problem.outputs(inputs, case.attrs)
            if not results:
                raise ValueError("it returns nothing, and writes to no input")
            written = {id(inputs[place]): place for place in problem.mutated if place < len(inputs)}
            return {
                "outputs": [{"dtype": dtype_name(r.dtype), "shape": r.shape} for r in results],
                "in_place": [written.pop(id(result), -1) for result in results],
            }

        return problem.try_out(case, described)  # type: ignore[no-any-return]

    def sizes(self, request: Json) -> Json:
        found = self._problem.match(self._case(request))
        return {"sizes": found and [found[1][name] for name in found[0].free]}

    def shapes(self, request: Json) -> Json:
        problem, case = self._problem, self._case(request)
        found = problem.match(case)
        assert found is not None
        resized = case.resized(found[0].shapes_near(request["sizes"]))
        return {"shapes": Case(resized.inputs + problem.gradient_inputs(resized), {}).shapes}

    def operations(self, request: Json) -> Json:
        if not self._library.is_torch:
            return {"operations": 0}
        problem, case = self._problem, self._case(request)
        tally = importlib.import_module("kjudge_dispatch").tally_operators
        found = problem.try_out(case, lambda x: tally(lambda: problem.outputs(x, case.attrs)))
        return {"operations": found[1].operations}

    def adjust(self, request: Json) -> Json:
        seed_libraries(request["seed"])
        fills = [one["fill"] for one in request["inputs"]]
        self._problem.adjust(self._case(request), self._views(request["inputs"]), fills)
        return {}

    def _call(self, request: Json, dtypes: list[str], device: Optional[str] = None) -> Call:
        problem, attrs = self._problem, self._case(request).attrs
        views = self._views(request["inputs"])
        if device:
            views = [view.to(device) for view in views]

        def inputs() -> list[Any]:
            if self._survey.draws_random_numbers:
                seed_libraries(0)
            return [
                self._library.cast(view, dtype_name(view.dtype))
                if place in problem.mutated
                else view
                for place, view in enumerate(views)
            ]

        return Call(
            lambda tensors, /, **own: problem.outputs(tensors, own),
            inputs,
            dtypes,
            request.get("precision", ""),
            any(one["fill"] in EXTREME_FILLS for one in request["inputs"]),
            attrs,
        )

    def domain(self, request: Json) -> Json:
        xp, call = self._library.xp, self._call(request, [])
        try:
            if self._has_plain_tolerances(request):
                self._in_float64(call)
                return {"inside": True}
            derivation = Derivation(self._library, call)
        except Exception:
            return {"inside": False}
        # Small matrices of few values are often singular.
        is_coarse = any(one["fill"] in ("ties", "sparse") for one in request["inputs"])
        is_defined = all(
            xp.isfinite(one).any() and 2 * xp.isnan(one).sum() < self._library.count(one)
            for one in derivation.values
            if is_inexact(dtype_name(one.dtype)) and self._library.count(one)
        )
        return {"inside": bool(is_defined and not (is_coarse and derivation.noise.has_factorised))}

    def verify(self, request: Json) -> Json:
        inputs, outputs = self._views(request["inputs"]), self._views(request["outputs"])
        attrs = self._case(request).attrs
        seed_libraries(request["seed"])
        try:
            said = call_by_name(self._problem.module.verify, tuple(inputs), tuple(outputs), **attrs)
        except Exception as error:
            if is_out_of_memory(error):
                raise
            return {"objection": f"verify rejects the outputs: {explained(error, self._path)}"}
        if isinstance(said, str) and said:
            return {"objection": f"verify rejects the outputs: {said}"}
        is_right = (
            said in (None, "")
            if isinstance(said, (str, type(None)))
            else self._library.as_array(said).all()
        )
        return {"objection": None if is_right else "verify rejects the outputs"}
