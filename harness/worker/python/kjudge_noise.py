"""The model of honest rounding, as noise on float64 values of either array library.

An amplitude here is about a quarter of the error that is to be allowed. docs/bounds.md has the
method.
"""

import array
import random
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Optional

from kjudge_library import Library


class Format(NamedTuple):
    roundoff: float
    largest: float
    underflow: float  # What a small value may lose: its last bit, or all where it is flushed.
    vanishes: float  # Below this, a value is 0.


_FLOAT32 = Format(2**-24, 3.4e38, 2**-126, 2**-149)
FORMATS = {
    "float64": Format(1.5 * 2**-53, 1.79e308, 2**-1022, 2**-1074),  # With the reference's own.
    "float32": _FLOAT32,
    "tf32": _FLOAT32._replace(roundoff=2**-11),
    "float16": Format(2**-11, 65504, 2**-24, 2**-25),
    "bfloat16": _FLOAT32._replace(roundoff=2**-8, vanishes=2**-134),
}
FORMATS |= {
    "complex128": FORMATS["float64"],
    "complex64": _FLOAT32,
    "fp16": FORMATS["float16"],
    "bf16": FORMATS["bfloat16"],
}

# In roundoffs. Arithmetic gets more than storage, since exp, pow and the like are not rounded
# correctly.
_STORAGE = 1.5
_ARITHMETIC = 4
# Where terms repeat, their roundings add up instead of cancelling. No kernel that is of any use
# adds more than this many one after another.
_BIAS_PER_TERM = 0.15
_LONGEST_CHAIN = 2**18
_POOL = 65521


class Noise:
    """One for all the trials on one set of inputs, which share what `remember` keeps."""

    def __init__(self, library: Library, dtypes: Sequence[str], precision: str) -> None:
        self._library, self._xp = library, library.xp
        is_double = any(dtype in ("float64", "complex128") for dtype in dtypes)
        # A reference that widens its inputs does not oblige a solution to.
        self._finest = FORMATS["float64" if is_double else "float32"].roundoff
        self._precision = FORMATS.get(precision)
        self._memory: dict[Hashable, Any] = {}
        self._offsets = random.Random()
        self._sign = 0
        self.was_used = False  # Without that, the answer is exact.
        self.has_ranked = False  # Computed values were put in order.
        self.has_factorised = False

    def start(self, seed: int, sign: int) -> None:
        """Trials with one seed and opposite signs mirror each other. A sign of 0 adds no noise."""
        self._offsets.seed(seed)
        self._sign = sign

    @property
    def is_on(self) -> bool:
        return self._sign != 0

    def remember(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]

    def _draws(self, like: Any) -> Any:
        """Of either sign and from 0.5 to 1.5 in size, so that none is about 0."""
        count = self._library.count(like)
        is_complex = self._library.is_complex(like)
        pool = self._library.draws(count * (2 if is_complex else 1) + 2 * _POOL, like)
        first = self._offsets.randrange(_POOL)
        draws = pool[first : first + count]
        if is_complex:
            draws = draws + 1j * pool[first + count : first + 2 * count]
        return draws.reshape(like.shape)

    def _scaled(self, value: Any, amplitude: Any) -> Any:
        return self._library.scaled(value, self._draws(value), self._sign * amplitude)

    def _added(self, value: Any, amplitude: Any) -> Any:
        return value + self._draws(value) * (self._sign * amplitude)

    def _arithmetic(self, dtype: str) -> float:
        """The roundoff of the registers that a dtype is computed in."""
        return max(min(FORMATS[dtype].roundoff, _FLOAT32.roundoff), self._finest)

    def _storage(self, dtype: str) -> float:
        return _STORAGE * max(FORMATS[dtype].roundoff, self._finest)

    def operand(self, value: Any, dtype: str, may_be_shortened: bool) -> Any:
        """Allows for any form of the operation that is exact for nearby operands."""
        self.was_used = True
        if not self.is_on:
            return value
        amplitude: Any = _ARITHMETIC * self._arithmetic(dtype)
        if may_be_shortened and self._precision:
            amplitude += _STORAGE * self._precision.roundoff
            amplitude = amplitude + self._underflow(abs(value), self._precision)
        return self._scaled(value, amplitude)

    def running(self, statistic: Any, count: int, dtype: str) -> Any:
        """For a mean that `count` elements lose. In Welford's method, each meets another mean."""
        if not self.is_on:
            return statistic
        return self._scaled(statistic, self._arithmetic(dtype) * count**0.5)

    def attr(self, value: Any) -> Any:
        """A kernel takes a real attr as a float, after which 1 - 0.999 is no longer 0.001."""
        if not isinstance(value, float) or value == array.array("f", [value])[0]:
            return value
        return value * (1 + self._sign * self._offsets.choice((-1, 1)) * self._finest)

    def threshold(self, value: Any, dtype: str) -> Any:
        """For a computed value that is about to be compared or rounded."""
        if not self.is_on:
            return value
        amplitude = 2 * self._storage(dtype) + _ARITHMETIC * self._arithmetic(dtype)
        moved = self._scaled(value, amplitude)
        # After noise, only what has been rounded is whole.
        return (
            moved
            if self._library.is_complex(value)
            else self._xp.where(value == value.round(), value, moved)
        )

    def untied(self, value: Any, dtype: str) -> Any:
        """For computed values that are about to be put in order, and may all have underflowed.

        A NaN may stand for any value, so it goes to either end.
        """
        if not self.is_on:
            return value
        ends = self._draws(value) * (self._sign * float("inf"))
        vanishes = max(FORMATS[dtype].vanishes if dtype in FORMATS else 0, 2**-1000)
        return self._xp.where(value != value, ends, self._added(value, vanishes))

    def result(self, value: Any, dtype: str, near_one: bool = False) -> Any:
        """`near_one` is for a function that is honestly computed by adding or subtracting 1."""
        self.was_used = True
        if not self.is_on:
            return value
        arithmetic = _ARITHMETIC * self._arithmetic(dtype)
        if near_one:
            value = self._added(value, arithmetic)
        return self._scaled(value, self._storage(dtype) + arithmetic / 2)

    def _underflow(self, size: Any, limits: Format) -> Any:
        return limits.underflow / size.clip(min=limits.underflow / 0.66)

    def in_range(self, key: Hashable, value: Any, dtype: str, operands: Sequence[Any]) -> Any:
        """Some trials overflow and flush to 0 as the dtype does, and the others never do."""
        limits, xp = FORMATS[dtype], self._xp

        def leaves_range() -> bool:
            size = abs(value)
            if not self._library.count(size) or (
                size.min() > limits.underflow / limits.roundoff
                and size.max() < 0.9 * limits.largest
            ):
                return False
            is_small = (size < limits.underflow / limits.roundoff) & (size > 0)
            return bool((is_small | (size > 0.9 * limits.largest)).any())

        if not self.is_on or not self.remember((key, "range"), leaves_range):
            return value
        size = abs(value)
        value = self._scaled(value, self._underflow(size, limits))
        if self._sign < 0:
            value = xp.where(size > limits.largest, value * float("inf"), value)
            return xp.where(size < limits.vanishes, value * 0, value)
        if self._library.is_complex(value) or not all(xp.isfinite(one).all() for one in operands):
            return value
        return xp.nan_to_num(value, nan=float("nan"), posinf=1e300, neginf=-1e300)

    def sum_amplitude(self, total: Any, squares: Any, terms: Any, dtype: str) -> Any:
        """For a sum in any order of so many nonzero `terms`. NaN where some order overflows."""
        xp = self._xp
        norm = xp.sqrt(abs(squares))
        partial_sum = abs(total) + norm
        additions = xp.sqrt(abs(terms)) + _BIAS_PER_TERM * terms.clip(max=_LONGEST_CHAIN)
        amplitude = self._arithmetic(dtype) * additions * partial_sum + self._storage(dtype) * norm
        amplitude = xp.nan_to_num(amplitude, nan=0.0, posinf=0.0)
        may_overflow = (partial_sum + 3 * norm > FORMATS[dtype].largest) & xp.isfinite(partial_sum)
        return xp.where(may_overflow, float("nan"), amplitude)

    def _largest(self, value: Any) -> float:
        size = self._xp.nan_to_num(abs(value), nan=0.0, posinf=0.0)
        return float(size.max()) if self._library.count(size) else 0.0

    def normwise_amplitude(self, value: Any, dtype: str) -> float:
        """For a method that mixes all elements, so that each errs as much as the largest does."""
        return _ARITHMETIC * self._arithmetic(dtype) * self._largest(value)

    def summed(self, value: Any, amplitude: Any, dtype: str, is_product: bool = False) -> Any:
        value = self.result(self._added(value, amplitude), dtype)
        if is_product and self._precision:
            value = self._scaled(value, _STORAGE * self._precision.roundoff)
        return value

    def opaque(self, value: Any, dtype: str, length: int, interpolates: bool = False) -> Any:
        """For an operator whose method is unknown, and whose longest dimension is `length`."""
        if not self.is_on:
            return self.result(value, dtype)
        arithmetic = self._arithmetic(dtype)
        chain = _BIAS_PER_TERM * min(length, _LONGEST_CHAIN) * arithmetic
        share = self._storage(dtype) + (_ARITHMETIC + length**0.5) * arithmetic
        share += length * arithmetic if interpolates else 0
        value = self._added(self._scaled(value, chain), share * self._largest(value))
        return self.result(value, dtype)

    def last_rounding(self, dtype: str) -> Optional[tuple[float, float]]:
        """The least relative and absolute bound of a computed output. None if it is discrete."""
        if dtype not in FORMATS:
            return None
        shortened = 4 * self._precision.roundoff if self._precision else 0
        return FORMATS[dtype].roundoff * 1.01 + shortened, FORMATS[dtype].underflow
