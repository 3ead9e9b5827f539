"""The trusted process that holds a Python problem, and answers the judge in lines of JSON.

Usage, by the judge alone: kjudge_oracle.py PROBLEM_FILE
"""

import contextlib
import importlib
import json
import math
import mmap
import os
import socket
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any, Optional

from kjudge_bounds import Answer, Call, Derivation, Deriver, is_out_of_memory
from kjudge_library import Json, call_by_name, dtype_name, is_inexact, seed_libraries
from kjudge_noise import FORMATS
from kjudge_problem import ATTR_KINDS, Case, Problem
from kjudge_statement import docstring, starter, statement
from kjudge_survey import Survey

CHANNEL, MEMORY = 3, 4
DERIVED_BOUNDS, TOLERANCES, FUNCTION = range(3)  # kj::Verifier::Method
# No fixed tolerance suits these as well as values near 1.
_RESCALED_FILLS = {"huge", "offset", "ends", "tiny"}
_EXTREME_FILLS = _RESCALED_FILLS | {"large", "rare_large"}


def _plain(value: Any) -> Any:
    """As a case file would have it."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, (int, float, str)) else dtype_name(value)


class Oracle:
    """Each public method answers the request of that name. See python_reference.cpp."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._problem = problem = Problem(path)
        self._library = problem.library
        self._survey = Survey(problem)
        self._deriver = Deriver(self._library)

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

    def _views(self, places: list[Json]) -> list[Any]:
        memory = mmap.mmap(MEMORY, 0)
        return [self._library.view(memory, place) for place in places]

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
        count = importlib.import_module("kjudge_dispatch").count_operations
        found = problem.try_out(case, lambda x: count(lambda: problem.outputs(x, case.attrs)))
        return {"operations": found}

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
            any(one["fill"] in _EXTREME_FILLS for one in request["inputs"]),
            attrs,
        )

    def _has_plain_tolerances(self, request: Json) -> bool:
        fills = {one["fill"] for one in request["inputs"]}
        return bool(self._problem.tolerances) and not fills & _RESCALED_FILLS

    def _in_float64(self, call: Call) -> list[Any]:
        results = call.function(list(map(self._library.widened, call.inputs())), **call.attrs)
        return list(map(self._library.as_array, results))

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

    def _answers(self, request: Json, call: Call) -> tuple[list[Answer], bool]:
        tolerances = self._problem.tolerances
        if self._has_plain_tolerances(request):
            return [Answer(result, None) for result in self._in_float64(call)], False
        case = json.dumps(
            [request["attrs"], [one["shape"] for one in request["inputs"]], call.precision]
        )
        answers, is_rough = self._deriver.derive(
            case, tuple(one["fill"] for one in request["inputs"]), call, request["thorough"]
        )
        for place, (dtype, (value, bound)) in enumerate(zip(call.output_dtypes, answers)):
            if bound is not None and dtype in tolerances and dtype in FORMATS:
                # As if the arithmetic were as coarse as the tolerances are.
                coarseness = max(tolerances[dtype]) / (16 * FORMATS[dtype].roundoff)
                answers[place] = Answer(value, bound * max(coarseness, 1))
        return answers, is_rough

    def _answer_on(self, request: Json, device: Optional[str]) -> Json:
        with self._library.xp.device(device) if device else contextlib.nullcontext():
            answers, is_rough = self._answers(
                request, self._call(request, request["dtypes"], device)
            )
        views = zip(self._views(request["outputs"]), self._views(request["bounds"]))
        if len(answers) != len(request["outputs"]):
            raise ValueError("the number of its outputs must not depend on values")
        for (value, bound), answer in zip(views, answers):
            self._library.store(value, answer.value)
            if answer.bound is not None:
                self._library.store(bound, self._library.as_array(answer.bound))
        return {"bounded": [answer.bound is not None for answer in answers], "rough": is_rough}

    def reference(self, request: Json) -> Json:
        if request["gpu"] and self._library.is_torch and self._library.xp.cuda.is_available():
            # The function may hold tensors on the CPU, or the GPU may be full.
            try:
                with contextlib.suppress(RuntimeError, TypeError):
                    return self._answer_on(request, "cuda")
            finally:
                self._library.leave_gpu()
        return self._answer_on(request, None)

    def verify(self, request: Json) -> Json:
        inputs, outputs = self._views(request["inputs"]), self._views(request["outputs"])
        attrs = self._case(request).attrs
        seed_libraries(request["seed"])
        try:
            said = call_by_name(self._problem.module.verify, tuple(inputs), tuple(outputs), **attrs)
        except Exception as error:
            if is_out_of_memory(error):
                raise
            return {"objection": f"verify rejects the outputs: {_explained(error, self._path)}"}
        if isinstance(said, str) and said:
            return {"objection": f"verify rejects the outputs: {said}"}
        is_right = (
            said in (None, "")
            if isinstance(said, (str, type(None)))
            else self._library.as_array(said).all()
        )
        return {"objection": None if is_right else "verify rejects the outputs"}


def _explained(error: BaseException, path: Path) -> str:
    lines = [
        frame.lineno
        for one in (error, error.__cause__)
        for frame in traceback.extract_tb(one.__traceback__ if one else None)
        if frame.filename == str(path)
    ]
    line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else None
    cause = str(error).partition("\n")[0]
    return f"{path}{f':{line}' if line else ''}: {type(error).__name__}: {cause}"


def main(path: Path) -> None:
    warnings.simplefilter("ignore")
    oracle = None
    with socket.socket(fileno=CHANNEL).makefile("rw") as channel:
        for line in iter(channel.readline, ""):
            request = json.loads(line)
            try:
                oracle = oracle or Oracle(path)
                reply = json.dumps(getattr(oracle, request["step"])(request))
            except ModuleNotFoundError as error:
                reply = json.dumps({"missing": f"{error} ({os.environ['KJUDGE_ADVICE']})"})
            except Exception as error:
                kind = "memory" if is_out_of_memory(error) else "invalid"
                kind = "broken" if request["step"] == "describe" else kind
                reply = json.dumps({kind: _explained(error, path)})
            print(reply, file=channel, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
