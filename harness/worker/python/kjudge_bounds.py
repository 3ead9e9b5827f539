"""Derives each element's bound from how far noisy runs of the reference stray from a clean one."""

import contextlib
import functools
import importlib
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Optional

from kjudge_library import Library, dtype_name
from kjudge_noise import Noise

# (seed, sign). Of two that mirror each other, one crosses any threshold that is within their reach.
_TRIALS = [(seed, sign) for seed in range(5) for sign in (-1, 1)]
_TRIALS += [(seed, (-1) ** seed) for seed in range(5, 11)]
# Times the root mean square. That is more than any one of the trials can stray.
_SPREADS = 4.25
# Past this share of the largest element, errors no longer grow in step with the noise.
_CHAOS = 0.05
_ROUGH_SPREADS = 3
_MOST_ROUGH_SHARE = 0.25
_LARGE = 1 << 18
Shares = dict[int, float]  # Of the weights, for each output.


class Call(NamedTuple):
    function: Callable[..., list[Any]]  # Of a list of tensors, and the attrs.
    inputs: Callable[[], list[Any]]  # Anew for each run, which may change them.
    output_dtypes: Sequence[str]
    precision: str = ""
    is_extreme: bool = False  # The inputs are meant to be hard.
    attrs: Mapping[str, Any] = {}


class Answer(NamedTuple):
    value: Any
    bound: Optional[Any]  # None for an exact output. Infinite outside the function's domain.


class Derivation:
    """The runs on one set of inputs."""

    def __init__(self, library: Library, call: Call) -> None:
        self._library, self._xp, self._call = library, library.xp, call
        name = "kjudge_torch_trial" if library.is_torch else "kjudge_numpy_trial"
        self._run_trial = importlib.import_module(name).run_trial
        inputs = call.inputs()
        self.noise = Noise(library, [dtype_name(one.dtype) for one in inputs], call.precision)
        results = self._run(inputs, call.attrs)
        self._error: Optional[Exception] = None
        self.values = [value for value, _ in results]
        self._computed = [
            place
            for place, (value, is_computed) in enumerate(results)
            if is_computed and library.count(value) > 0
        ]

    def _run(self, inputs: list[Any], attrs: Mapping[str, Any]) -> Any:
        return self._run_trial(functools.partial(self._call.function, **attrs), inputs, self.noise)

    def _noisy_run(self) -> Any:
        attrs = {name: self.noise.attr(value) for name, value in self._call.attrs.items()}
        if attrs != self._call.attrs:
            # An attr may also set a size, as a scale factor does.
            with contextlib.suppress(RuntimeError, ValueError):
                results = self._run(self._call.inputs(), attrs)
                if [one.shape for one, _ in results] == [one.shape for one in self.values]:
                    return results
        return self._run(self._call.inputs(), self._call.attrs)

    @property
    def is_exact(self) -> bool:
        return not self._computed

    def _as_number(self, value: Any) -> Any:
        is_number = dtype_name(value.dtype) in ("float64", "complex128")
        return value if is_number else self._library.cast(value, "float64")

    def _deviations(self, trials: Sequence[tuple[int, int]]) -> Iterator[dict[int, Any]]:
        """Noise may make the function fail, as on a matrix that is barely definite."""
        for seed, sign in trials if self._computed else ():
            self.noise.start(seed, sign)
            try:
                results = self._noisy_run()
            except Exception as error:
                if is_out_of_memory(error):
                    raise
                self._error = error
                continue
            yield {place: self._deviation(place, results[place][0]) for place in self._computed}

    def _deviation(self, place: int, result: Any) -> Any:
        moved, value = self._as_number(result), self._as_number(self.values[place])
        deviation = abs(moved - value)
        if math.isfinite(deviation.max()):
            return deviation
        deviation = self._xp.where(moved == value, 0.0, deviation)
        return self._xp.nan_to_num(deviation, nan=math.inf, posinf=math.inf)

    def _has_finite_inputs(self) -> bool:
        inputs = map(self._library.widened, self._call.inputs())
        return all(self._xp.isfinite(one).all() for one in inputs)

    def _finite(self, array: Any) -> Any:
        return self._xp.nan_to_num(array, nan=0.0, posinf=0.0)

    def _finished(self, place: int, bound: Any) -> Any:
        value = self.values[place]
        size = abs(self._as_number(value))
        is_finite = math.isfinite(size.max())
        if rounding := self.noise.last_rounding(self._call.output_dtypes[place]):
            least = size if is_finite else self._finite(size)
            least *= rounding[0]
            least += rounding[1]
            bound = self._xp.maximum(bound, least)
        if is_finite:
            return bound
        return self._xp.where(value != value, math.inf if self._has_finite_inputs() else 0.0, bound)

    def _answers(self, bounds: dict[int, Any]) -> list[Answer]:
        return [
            Answer(value, self._finished(place, bounds[place]) if place in bounds else None)
            for place, value in enumerate(self.values)
        ]

    def _is_discrete(self, place: int) -> bool:
        return self.noise.last_rounding(self._call.output_dtypes[place]) is None

    def _is_index(self, place: int) -> bool:
        return self.noise.has_ranked and self._call.output_dtypes[place] in ("int32", "int64")

    def thorough(self) -> list[Answer]:
        xp, count = self._xp, 0
        spreads = {
            place: self._finite(abs(self._as_number(self.values[place]))) * 0
            for place in self._computed
        }
        for deviations in self._deviations(_TRIALS):
            count += 1
            for place, deviation in deviations.items():
                gather = xp.maximum if self._is_discrete(place) else xp.hypot
                spreads[place] = gather(spreads[place], deviation)
        is_unstable = count < len(_TRIALS) // 2
        if is_unstable and self._error and not (self._call.is_extreme or self.noise.has_factorised):
            raise ValueError(
                "no bound can be derived, so give TOLERANCES or verify: with rounding errors added,"
                f" the reference raises {type(self._error).__name__}: {self._error}"
            ) from self._error
        bounds = {}
        for place, spread in spreads.items():
            if is_unstable:
                bounds[place] = spread + math.inf
            elif self._is_index(place):  # The trials need not have met every candidate.
                bounds[place] = xp.where(spread > 0, math.inf, spread)
            elif self._is_discrete(place):
                bounds[place] = spread
            else:
                spread = spread / math.sqrt(count)
                worst = float(self._finite(spread).max())
                largest = float(self._finite(abs(self.values[place])).max())
                if self._call.is_extreme and worst > _CHAOS * largest:
                    spread = spread.clip(min=worst)
                bounds[place] = _SPREADS * spread
        if self._call.is_extreme:
            self._admit_own_result(bounds)
        return self._answers(bounds)

    def _admit_own_result(self, bounds: dict[int, Any]) -> None:
        """Inputs that are meant to be hard may defeat the library too, and then prove nothing."""
        try:
            results = self._call.function(self._call.inputs(), **self._call.attrs)
        except RuntimeError:  # It has no kernel for the dtype.
            return
        for place, bound in bounds.items():
            result = self._library.widened(self._library.as_array(results[place]))
            error = self._deviation(place, result)
            if not self._is_discrete(place) and (error > self._finished(place, bound)).any():
                bound = bound.clip(min=_SPREADS * float(self._finite(error).max()))
                bounds[place] = self._xp.maximum(bound, error)

    def _weights(self, place: int) -> Any:
        """Errors go partly with an element's own size, and partly with that of the others."""
        size = abs(self._as_number(self.values[place]))
        size = size if math.isfinite(size.max()) else self._finite(size)
        size += float(size.mean()) + 1e-300
        return size

    def share_of(self, place: int, errors: Any) -> float:
        """Of the weights, for all but the thousandth of the elements that may have jumped."""
        step = self._library.count(errors) // 65536 | 1
        errors, weights = (one.reshape(-1)[::step] for one in (errors, self._weights(place)))
        shares = self._finite(errors) / weights
        return float(shares[shares.argsort()[len(shares) - 1 - len(shares) // 1000]])

    @property
    def is_smooth_and_large(self) -> bool:
        count = sum(map(self._library.count, self.values))
        return count >= _LARGE and not any(map(self._is_discrete, self._computed))

    def _pooled(self, place: int, share: float) -> Any:
        return min(share, _MOST_ROUGH_SHARE) * self._weights(place)

    def scaled(self, shares: Shares) -> list[Answer]:
        """With no trial. Like the next, it is too rough to fail a solution by."""
        return self._answers({i: self._pooled(i, shares.get(i, 0)) for i in self._computed})

    def rough(self, least: Shares) -> tuple[list[Answer], Shares]:
        """From one trial, pooled over the elements."""
        bounds, shares = {}, {}
        for deviations in self._deviations(_TRIALS[:1]):
            for place, deviation in deviations.items():
                if self._is_discrete(place):
                    step = 0 if self._is_index(place) else float(self._finite(deviation).max())
                    is_integer = "int" in self._call.output_dtypes[place]
                    bounds[place] = deviation.clip(min=min(step, 1) if is_integer else 0)
                    continue
                own = _ROUGH_SPREADS * self.share_of(place, deviation)
                shares[place] = max(own, least.get(place, 0))
                bounds[place] = self._xp.maximum(self._pooled(place, shares[place]), deviation)
        return self._answers(bounds) if bounds else self.scaled(least), shares


class Deriver:
    """Keeps the scale of each case's bounds from call to call."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._thorough: dict[Hashable, Shares] = {}  # One trial says little of few elements.
        self._rough: dict[Hashable, Shares] = {}

    def derive(
        self, case: Hashable, fills: Hashable, call: Call, is_thorough: bool
    ) -> tuple[list[Answer], bool]:
        """The answers, and whether their bounds are rough."""
        derivation = Derivation(self._library, call)
        if is_thorough:
            answers = derivation.thorough()
            self._rough.pop((case, fills), None)  # It may have been too tight.
            if not call.is_extreme and case not in self._thorough:
                self._thorough[case] = {
                    place: derivation.share_of(place, bound)
                    for place, (_, bound) in enumerate(answers)
                    if bound is not None
                }
            return answers, False
        if (case, fills) in self._rough and derivation.is_smooth_and_large:
            return derivation.scaled(self._rough[case, fills]), not derivation.is_exact
        answers, self._rough[case, fills] = derivation.rough(self._thorough.get(case, {}))
        return answers, not derivation.is_exact


def is_out_of_memory(error: BaseException) -> bool:
    text = str(error)
    return (
        isinstance(error, MemoryError) or "can't allocate memory" in text or "out of memory" in text
    )
