"""Finds smaller sizes for a suite's test, and the sizes that a solution may be written for."""

import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Optional

from kjudge_suite import Sizes

# A size keeps its remainder by the largest of these that lets the test fit.
_TILES = (1024, 256, 128, 64, 32, 16, 8, 4, 2, 1)
_LEAST_GAIN = 0.03
_SMALL_DIVISOR = 16


class Footprint(NamedTuple):
    bytes: float
    work: float  # Elements and operations.

    def is_within(self, limit: "Footprint") -> bool:
        return self.bytes <= limit.bytes and self.work <= limit.work


Measure = Callable[[Sizes], Optional[Footprint]]  # None where the problem refuses the sizes.


def _halvings(original: Sizes, sizes: Sizes, steps: Sequence[int]) -> Iterator[Sizes]:
    """The largest first. Sizes that were equal go together, unless only one of them can.

    Last come sizes together with their multiples, as where one literal is 4 times another.
    """
    order = sorted(range(len(sizes)), key=lambda place: -sizes[place])
    groups = [
        tuple(i for i in order if (original[i], sizes[i]) == pair)
        for pair in dict.fromkeys((original[i], sizes[i]) for i in order)
    ]
    alone = [(i,) for tied in groups if len(tied) > 1 for i in tied]
    multiples = [
        tuple(i for i in order if sizes[i] % sizes[tied[0]] == 0 and sizes[i] >= sizes[tied[0]])
        for tied in groups
        if sizes[tied[0]] > 1
    ]
    for group in dict.fromkeys(groups + alone + multiples):
        size, step = sizes[group[-1]], math.lcm(*(steps[i] for i in group))
        cut = min(max(size // 2 // step, 1), (size - max(step, 2)) // step) * step
        if cut > 0:
            yield tuple(
                one - cut * one // size if i in group else one for i, one in enumerate(sizes)
            )


def scale_down(
    original: Sizes, measure: Measure, limit: Footprint, steps: Sequence[int] = ()
) -> Sizes:
    """Each size changes by a multiple of its step. The result may still be above the limit."""
    measure = functools.cache(measure)
    path = [(original, measure(original) or Footprint(0, 0))]
    # Channels stay a multiple of the groups, for one.
    kept = [
        math.lcm(
            step,
            *(
                d
                for d in (*original, 3)
                if d <= _SMALL_DIVISOR and d % 2 and size % d == 0 and d < size
            ),
        )
        for size, step in zip(original, steps or itertools.repeat(1))
    ]
    for tile in _TILES:
        while not path[-1][1].is_within(limit):
            sizes, now = path[-1]
            for smaller in _halvings(original, sizes, [math.lcm(tile, step) for step in kept]):
                then = measure(smaller)
                if then and any(new < (1 - _LEAST_GAIN) * old for new, old in zip(then, now)):
                    path.append((smaller, then))
                    break
            else:
                break
    # Where weights of a fixed size are in the way, the last steps gained next to nothing.
    least = path[-1][1]
    goal = Footprint(
        limit.bytes if least.bytes <= limit.bytes else 1.1 * least.bytes,
        limit.work if least.work <= limit.work else 2 * least.work,
    )
    return next(sizes for sizes, footprint in path if footprint.is_within(goal))


def _numbers_in(source: str) -> set[int]:
    code = re.sub(r"(?m)(?:(?:^|\s)# |//\s).*$|/\*(?s:.*?)\*/", "", source)
    number = r"\d[\d_]{0,17}"
    products = re.findall(rf"(?<![\w.]){number}(?:\s*\*\s*{number})*(?![\d.e])", code)
    factors = [[int(one.replace("_", "")) for one in text.split("*")] for text in products]
    shifts = {1 << int(bits) for bits in re.findall(r"\b(?:1\s*<<|2\s*\*\*)\s*(\d\d?)\b", code)}
    return {math.prod(one) for one in factors} | {n for one in factors for n in one} | shifts


def steps_assumed_by(source: str, original: Sizes, sizes: Sizes) -> Optional[list[int]]:
    """For each size, the multiple of which the source's numbers may need. None if these have it.

    A source that has a size itself, or a product of some, gets that whole size as its step.
    """
    numbers = {number for number in _numbers_in(source) if number > 2}
    steps = [math.lcm(*(n for n in numbers if size % n == 0)) for size in original]
    for count in (2, 3, 4) if len(original) <= _SMALL_DIVISOR else ():
        for group in itertools.combinations(range(len(original)), count):
            if (product := math.prod(original[i] for i in group)) in numbers and product > _TILES[
                0
            ]:
                steps = [original[i] if i in group else step for i, step in enumerate(steps)]
    return steps if any(size % step for size, step in zip(sizes, steps)) else None
