"""A suite's test at some sizes, as the oracle holds it: its inputs, and calls of its reference."""

import functools
import math
import traceback
from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import torch
from kjudge_arguments import Arguments, generated, is_unwritten, tensors_in, without_data
from kjudge_dispatch import Tally, tally_operators
from kjudge_draws import Draw, draw_of
from kjudge_inputs import InputShaper
from kjudge_library import Library, seed_libraries
from kjudge_suite import Function, Suite, Variant
from kjudge_suite_scaling import Footprint

OWN_FILL = "suite"
# A reference that loops over its elements would take hours to run without data.
_MOST_OPERATORS = 20_000


class Outline(NamedTuple):
    """What one run shows that does not depend on values."""

    outputs: list[Any]
    written: list[int]  # The inputs that it changes, and that are no outputs.
    weights: list[Any]
    tally: Tally


def _size_of(tensors: Sequence[Any]) -> Footprint:
    return Footprint(sum(one.nbytes for one in tensors), sum(one.numel() for one in tensors))


class SuiteCase:
    def __init__(self, suite: Suite, variant: Variant, library: Library) -> None:
        self._suite, self.variant, self._library = suite, variant, library
        self.arguments = Arguments(suite, variant)
        self._usable_forms: dict[str, str] = {}

    @functools.cached_property
    def _reference(self) -> Function:
        return self._suite.reference(self.variant)

    def _run(self, reference: Function, inputs: list[Any], device: Any) -> list[Any]:
        with torch.no_grad():
            results = reference(*self.arguments.holding(inputs, device))
        return [inputs[place] for place in self.arguments.in_place] or tensors_in(results)

    def _outline_from(self, reference: Function, inputs: list[Any], device: str) -> Outline:
        versions = [one._version for one in inputs]
        most = _MOST_OPERATORS if device == "meta" else math.inf
        outputs, tally = tally_operators(lambda: self._run(reference, inputs, device), most)
        if not outputs:
            raise ValueError("its reference gives no tensor")
        written = {i for i, one in enumerate(inputs) if one._version != versions[i]}
        is_module = isinstance(reference, torch.nn.Module)
        return Outline(
            [torch.empty_like(one, device="meta") for one in outputs],
            sorted(written - set(self.arguments.in_place)),
            [*reference.parameters(), *reference.buffers()] if is_module else [],  # type: ignore[attr-defined]
            tally,
        )

    @functools.cached_property
    def _run_without_data(self) -> tuple[Optional[Outline], Optional[int]]:
        try:
            with without_data():
                inputs = [one.to("meta") for one in self.arguments.inputs]
                return self._outline_from(self._suite.reference(self.variant), inputs, "meta"), None
        except AssertionError as error:
            return None, traceback.extract_tb(error.__traceback__)[-1].lineno
        except Exception:
            return None, None

    @property
    def outline_without_data(self) -> Optional[Outline]:
        return self._run_without_data[0]

    @property
    def assertion_without_data(self) -> Optional[int]:
        """The line of the one that stops the reference."""
        return self._run_without_data[1]

    @functools.cached_property
    def outline(self) -> Outline:
        if self.outline_without_data:
            return self.outline_without_data
        return self._outline_from(self._reference, [*map(torch.clone, self._own_inputs(0))], "cpu")

    @property
    def inputs_footprint(self) -> Footprint:
        return _size_of(self.arguments.inputs)

    @property
    def footprint(self) -> Footprint:
        outputs, _, weights, tally = self.outline
        held = _size_of([*self.arguments.inputs, *weights, *outputs])
        return Footprint(max(held.bytes, tally.largest_bytes), held.work + tally.operations)

    @functools.cached_property
    def _first_inputs(self) -> list[Any]:
        return self.arguments.inputs_of(generated(self._suite, self.variant, 0))

    def _own_inputs(self, seed: int) -> list[Any]:
        """As the suite makes them."""
        inputs = None
        if not self._suite.tests[self.variant.test].is_fixed:
            inputs = self.arguments.inputs_of(generated(self._suite, self.variant, seed))
        if inputs is None or [t.shape for t in inputs] != [t.shape for t in self.arguments.inputs]:
            inputs = self._first_inputs
        return [
            torch.full_like(one, not one.dtype.is_signed or -77) if is_unwritten(sketch) else one
            for one, sketch in zip(inputs, self.arguments.inputs)
        ]

    @functools.cached_property
    def draws(self) -> dict[int, Draw]:
        """Of the inputs that may hold any values."""
        draws = {place: draw_of(one) for place, one in enumerate(self.arguments.inputs)}
        return {place: draw for place, draw in draws.items() if draw and draw.kind != "empty"}

    def _hard_values(self, values: Any, fill: str, draw: Draw) -> Any:
        if self._suite.widens_ranges:
            return values
        wide = self._library.widened(values)
        if draw.kind == "normal":
            return draw.shift + draw.scale * wide
        low, high = sorted((draw.shift, draw.shift + draw.scale))
        return InputShaper(self._library, {}).real_in_range(wide, fill, low, high)

    def _is_in_domain(self, inputs: list[Any]) -> bool:
        try:
            results = map(self._library.widened, self.call(self.writable(inputs)))
            return all(2 * one.isfinite().sum() >= one.numel() for one in results)
        except Exception:
            return False

    def fill(self, inputs: list[Any], fills: Sequence[str], seed: int) -> None:
        """`inputs` hold their fills' standard values. One with no fill is given.

        Where those are outside the function's domain it tries their sizes, and then the suite's.
        """
        own = self._own_inputs(seed)
        hard = {
            place: self._hard_values(inputs[place], fills[place], draw)
            for place, draw in self.draws.items()
            if fills[place] not in ("", OWN_FILL)
        }
        key = " ".join(fills)
        for form in (
            [self._usable_forms[key]]
            if key in self._usable_forms
            else ["signed", "positive", "own"]
        ):
            for place, view in enumerate(inputs):
                values = own[place] if form == "own" else hard.get(place, own[place])
                if fills[place]:
                    self._library.store(
                        view, values.abs() if form == "positive" and place in hard else values
                    )
            if not hard or key in self._usable_forms or form == "own" or self._is_in_domain(inputs):
                self._usable_forms[key] = form
                return

    def writable(self, inputs: list[Any]) -> list[Any]:
        written = {*self.outline.written, *self.arguments.in_place}
        return [one.clone() if place in written else one for place, one in enumerate(inputs)]

    def move_to(self, device: str) -> None:
        if isinstance(self._reference, torch.nn.Module):
            self._reference.to(device)

    def call(self, inputs: list[Any]) -> list[Any]:
        """`inputs` are writable."""
        reference = self._reference
        if self.outline.tally.draws_random_numbers:
            seed_libraries(0)
        return self._run(reference, inputs, inputs[0].device if inputs else "cpu")
