"""What every oracle does: the answers to a call, with their bounds, in the judge's memory."""

import abc
import contextlib
import json
import mmap
import traceback
from pathlib import Path
from typing import Any, Optional

from kjudge_bounds import Answer, Call, Deriver
from kjudge_library import Json, Library
from kjudge_noise import FORMATS

_MEMORY = 4  # A descriptor.
DERIVED_BOUNDS, TOLERANCES, FUNCTION = range(3)  # kj::Verifier::Method
# No fixed tolerance suits these as well as values near 1.
_RESCALED_FILLS = {"huge", "offset", "ends", "tiny"}
EXTREME_FILLS = _RESCALED_FILLS | {"large", "rare_large"}


class BaseOracle(abc.ABC):
    """Each public method answers the request of that name. See python_reference.cpp."""

    def __init__(self, path: Path, library: Library, tolerances: dict[str, list[float]]) -> None:
        self._path, self._library, self._tolerances = path, library, tolerances
        self._deriver = Deriver(library)

    @abc.abstractmethod
    def _call(self, request: Json, dtypes: list[str], device: Optional[str] = None) -> Call: ...

    def _views(self, places: list[Json]) -> list[Any]:
        memory = mmap.mmap(_MEMORY, 0)
        return [self._library.view(memory, place) for place in places]

    def _has_plain_tolerances(self, request: Json) -> bool:
        fills = {one["fill"] for one in request["inputs"]}
        return bool(self._tolerances) and not fills & _RESCALED_FILLS

    def _in_float64(self, call: Call) -> list[Any]:
        results = call.function(list(map(self._library.widened, call.inputs())), **call.attrs)
        return list(map(self._library.as_array, results))

    def _answers(self, request: Json, call: Call) -> tuple[list[Answer], bool]:
        tolerances = self._tolerances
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


def explained(error: BaseException, path: Path) -> str:
    lines = [
        frame.lineno
        for one in (error, error.__cause__)
        for frame in traceback.extract_tb(one.__traceback__ if one else None)
        if frame.filename == str(path)
    ]
    line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else None
    cause = str(error).partition("\n")[0]
    return f"{path}{f':{line}' if line else ''}: {type(error).__name__}: {cause}"
