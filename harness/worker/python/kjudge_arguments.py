"""The nested arguments of a suite's test, and the flat list of tensors that the judge holds."""

import contextlib
import copy
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from kjudge_draws import WithoutData, draw_of, following_draws
from kjudge_library import seed_libraries
from kjudge_suite import Suite, Variant

_PLAIN = (torch.Tensor, int, float, str, torch.dtype, type(None))


def _mapped(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        items = [_mapped(function, item) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if isinstance(value, dict):
        return {key: _mapped(function, item) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = copy.copy(value)
        vars(value).update(_mapped(function, vars(value)))
        return value
    return function(value)


def _leaves(value: Any) -> list[Any]:
    found: list[Any] = []
    _mapped(found.append, value)
    return found


def tensors_in(value: Any) -> list[Any]:
    return [leaf for leaf in _leaves(value) if isinstance(leaf, torch.Tensor)]


@contextlib.contextmanager
def without_data() -> Iterator[WithoutData]:
    with torch.device("meta"), WithoutData() as mode:
        yield mode


def generated(suite: Suite, variant: Variant, seed: int) -> list[Any]:
    seed_libraries(seed)
    return suite.arguments(variant, seed)


class Arguments:
    """What is no tensor stays as it is with seed 0. The tensors may have no data.

    A tensor that the suite leaves unwritten is room for the solution, and none of its inputs.
    """

    def __init__(self, suite: Suite, variant: Variant, needs_constants: bool = True) -> None:
        self._nested = None
        with contextlib.suppress(Exception), without_data() as mode, following_draws():
            nested = generated(suite, variant, 0)
            if not needs_constants or all(
                isinstance(leaf, _PLAIN) and not (mode.has_guessed and isinstance(leaf, float))
                for leaf in _leaves(nested)
            ):
                self._nested = nested
        if self._nested is None:
            with following_draws():
                self._nested = generated(suite, variant, 0)
        tensors = tensors_in(self._nested)
        outputs = [self._nested[place] for place in suite.output_arguments()]
        self._is_input = [
            not is_unwritten(tensor) or any(tensor is output for output in outputs)
            for tensor in tensors
        ]
        self.inputs = self.inputs_of(self._nested)
        self.in_place = [
            next(i for i, one in enumerate(self.inputs) if one is output) for output in outputs
        ]

    def inputs_of(self, nested: Any) -> list[Any]:
        return [one for one, is_input in zip(tensors_in(nested), self._is_input) if is_input]

    def holding(self, inputs: Sequence[Any], device: Any) -> list[Any]:
        given, is_input = iter(inputs), iter(self._is_input)

        def replaced(leaf: Any) -> Any:
            if isinstance(leaf, torch.nn.Module):
                return copy.deepcopy(leaf).to(device)
            if not isinstance(leaf, torch.Tensor):
                return leaf
            if next(is_input):
                return next(given)
            room = torch.empty_strided(leaf.shape, leaf.stride(), dtype=leaf.dtype, device=device)
            return room.fill_(torch.nan if room.is_floating_point() else 1)

        return _mapped(replaced, self._nested)  # type: ignore[no-any-return]

    def copying(self, places: Sequence[int], nested: list[Any]) -> list[Any]:
        """With copies of some inputs, which can then be written to."""
        inputs = self.inputs_of(nested)
        wanted = {id(inputs[place]) for place in places}
        return _mapped(lambda leaf: leaf.clone() if id(leaf) in wanted else leaf, nested)  # type: ignore[no-any-return]


def is_unwritten(tensor: Any) -> bool:
    draw = draw_of(tensor)
    return draw is not None and draw.kind == "empty"
