"""What a problem's INPUTS say of each input, and how generated values are brought in line."""

import dataclasses
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Optional

from kjudge_library import Library, call_by_name, dtype_name, is_inexact
from kjudge_sizes import evaluate

# The fills that stand for an input's usual values.
_USUAL_FILLS = ("normal", "varied", "rare_ties", "rare_large", "rare_special")
_SENTINEL_SHARE = 1 / 8
_DISTRIBUTIONS: dict[str, Callable[[Library, Any, float, float], Any]] = {
    "normal": lambda library, shape, mean, deviation: mean + deviation * library.normal(shape),
    "uniform": lambda library, shape, low, high: low + (high - low) * library.uniform(shape),
    "lognormal": lambda library, shape, mean, deviation: library.xp.exp(
        mean + deviation * library.normal(shape)
    ),
}


def axis_name(place: int, dim: int) -> str:
    """What a range may call the size of an input's dimension."""
    return f"_input{place}_{dim}"


@dataclasses.dataclass
class Declaration:
    range: Optional[Sequence[Any]] = None
    distribution: Any = None
    make: Optional[Callable[..., Any]] = None
    sentinel: Any = None
    weight: bool = False

    @property
    def sets_values(self) -> bool:
        return bool(self.range or self.make) or (self.distribution, self.sentinel) != (None, None)

    def text(self, dtype: str, names: Sequence[str]) -> str:
        parts = ["a weight, the same in every call"] if self.weight else []
        if self.range:
            low, high = (
                default if end is None else end for end, default in zip(self.range, ("-inf", "inf"))
            )
            parts.append(f"from {low} to {'' if is_inexact(dtype) else 'below '}{high}")
        if self.sentinel is not None:
            parts.append(f"at times {self.sentinel}")
        return re.sub(
            r"_input(\d+)_(\d+)",
            lambda axis: f"{names[int(axis[1])]}.shape[{axis[2]}]",
            "; ".join(parts),
        )


def _declaration(name: str, stated: Any) -> Declaration:
    keys = [field.name for field in dataclasses.fields(Declaration)]
    if not isinstance(stated, dict) or not set(stated) <= set(keys):
        raise ValueError(f"INPUTS[{name!r}] must be a dict with some of the keys {keys}")
    declared = Declaration(**stated)
    ends, distribution = declared.range, declared.distribution
    if ends is not None and not (
        isinstance(ends, (tuple, list))
        and len(ends) == 2
        and all(end is None or isinstance(end, (int, float, str)) for end in ends)
    ):
        raise ValueError(f"the range of {name} must be (low, high)")
    is_triple = isinstance(distribution, (tuple, list)) and len(distribution) == 3
    is_known = hasattr(distribution, "sample") or (is_triple and distribution[0] in _DISTRIBUTIONS)
    if distribution is not None and not is_known:
        raise ValueError(
            f"the distribution of {name} must be one of torch.distributions, or (NAME, a, b) with a"
            f" NAME of {list(_DISTRIBUTIONS)}"
        )
    if declared.make is not None and not callable(declared.make):
        raise ValueError(f"make of {name} must be a function")
    return declared


def read_declarations(stated: Any, names: Sequence[str]) -> dict[int, Declaration]:
    """By the input's place."""
    if not isinstance(stated, dict):
        raise ValueError("INPUTS must be a dict, by the inputs' names")
    for name in stated:
        if name not in names:
            raise ValueError(f"INPUTS names {name!r}, which is none of {list(names)}")
    return {names.index(name): _declaration(name, one) for name, one in stated.items()}


def state_declaration(name: str, tensor: Any, library: Library) -> Declaration:
    """A module's own values. They are jittered, since a scale of 1 hides a kernel that omits it."""

    def make() -> Any:
        value = library.widened(tensor.detach().cpu())
        if not value.is_floating_point() or not (tensor.requires_grad or "running_" in name):
            return value
        jitter = library.uniform(value.shape) - 0.5
        return value * (1 + jitter / 2) if value.any() else jitter

    return Declaration(make=make, weight=True)


class InputShaper:
    """Draws from the library's random state, which the caller seeds."""

    def __init__(self, library: Library, known: Mapping[str, Any]) -> None:
        self._library, self._xp = library, library.xp
        self._known = known  # Sizes and attrs, by name.

    def _end(self, end: Any, default: float) -> Any:
        if isinstance(end, str):
            return float(evaluate(end, self._known))
        return default if end is None else end

    def _sampled(self, distribution: Any, shape: Sequence[int]) -> Any:
        if not hasattr(distribution, "sample"):
            return _DISTRIBUTIONS[distribution[0]](self._library, shape, *distribution[1:])
        return self._library.cast(self._library.as_array(distribution.sample(shape)), "float64")

    def _whole_in_range(self, values: Any, fill: str, low: int, high: int) -> Any:
        xp, library = self._xp, self._library
        if fill == "ends":
            return low + (high - 1 - low) * library.cast(values > 0, "int64")
        if fill in ("ties", "sparse", ""):  # Few values, which collide.
            return library.cast(xp.floor(values * 1.0), "int64") % (high - low) + low
        drawn = xp.floor(library.uniform(values.shape) * (high - low))
        whole = library.cast(drawn, "int64")
        if high - low > 2**53:  # The draw has too few bits.
            whole = whole ^ library.cast(library.uniform(values.shape) * 2**12, "int64")
        return (whole + low).clip(low, high - 1)

    def real_in_range(self, values: Any, fill: str, low: float, high: float) -> Any:
        """What lies outside is reflected at the ends, so that tiny, tied and sparse values last."""
        if math.isinf(low) and math.isinf(high):
            return values
        if math.isinf(high):
            return self._xp.where(values >= low, values, low + abs(values - min(low, 0)))
        if math.isinf(low):
            return -self.real_in_range(-values, fill, -high, math.inf)
        if fill in _USUAL_FILLS:
            return low + (high - low) * self._library.uniform(values.shape)
        folded = high - abs((values - low) % (2 * (high - low)) - (high - low))
        return self._xp.where((values >= low) & (values <= high), values, folded)

    def shaped(self, values: Any, dtype: str, fill: str, declared: Declaration) -> Any:
        """`values` are the fill's, widened."""
        if declared.make:
            made = call_by_name(declared.make, **{**self._known, "shape": tuple(values.shape)})
            return self._library.as_array(made)
        shaped = self._in_range(values, dtype, fill, declared)
        if declared.sentinel is None or fill == "ends":
            return shaped
        is_planted = self._library.uniform(values.shape) < _SENTINEL_SHARE
        sentinel = self._end(declared.sentinel, 0)
        return self._xp.where(is_planted, sentinel if is_inexact(dtype) else int(sentinel), shaped)

    def _in_range(self, values: Any, dtype: str, fill: str, declared: Declaration) -> Any:
        if declared.distribution is not None and fill in _USUAL_FILLS:
            values, fill = self._sampled(declared.distribution, values.shape), ""
        if not declared.range:
            return values
        low, high = self._end(declared.range[0], -math.inf), self._end(declared.range[1], math.inf)
        if not low < high:
            raise ValueError(f"the range from {low:g} to {high:g} is empty")
        if is_inexact(dtype):
            return self.real_in_range(values, fill, low, high)
        if math.isinf(low) or math.isinf(high):
            return self.real_in_range(self._library.cast(values, "int64"), fill, low, high - 1)
        return self._whole_in_range(values, fill, math.ceil(low), math.ceil(high))


def shape_inputs(
    library: Library,
    inputs: list[Any],
    fills: Sequence[str],
    declarations: Mapping[int, Declaration],
    names: Sequence[str],
    known: Mapping[str, Any],
) -> None:
    """In place and in order, so that `make` can take earlier inputs. One with no fill is given."""
    axes = {
        axis_name(i, d): size for i, one in enumerate(inputs) for d, size in enumerate(one.shape)
    }
    for place, declared in sorted(declarations.items()):
        if place >= len(inputs) or not fills[place] or not declared.sets_values:
            continue
        if library.count(inputs[place]) == 0:
            continue
        others = dict(zip(names, inputs)) if declared.make else {}
        shaper = InputShaper(library, {**others, **known, **({} if declared.make else axes)})
        dtype = dtype_name(inputs[place].dtype)
        values = shaper.shaped(library.widened(inputs[place]), dtype, fills[place], declared)
        library.store(inputs[place], library.cast(library.as_array(values), dtype))
