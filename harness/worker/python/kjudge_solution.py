"""A Python solution: loading its file, and calling it on the tensors of a case."""

import importlib.util
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from kjudge_abi import ATTR_REAL, ATTR_TEXT, Attr, Call, RefusalError, Status
from kjudge_arrays import Arrays, arrays_named, contiguous
from kjudge_compile import compiled
from kjudge_cuda import CudaArrays
from kjudge_defines import DefiningLoader
from kjudge_definition import Definition
from kjudge_emulation import emulate_cuda
from kjudge_extension_file import import_extension
from kjudge_imports import prepare_imports
from kjudge_library import call_by_name, seed_libraries, several


def import_file(path: Path) -> ModuleType:
    # Under a name of its own, so that a file called numpy.py does not stand in for NumPy.
    loader = DefiningLoader("kjudge_user_solution", str(path))
    spec = importlib.util.spec_from_file_location(loader.name, path, loader=loader)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    prepare_imports(path)
    loader.exec_module(module)
    return module


def _attr_value(attr: Attr) -> Any:
    if attr.kind == ATTR_REAL:
        return attr.real
    if attr.kind == ATTR_TEXT:
        return attr.text.decode()
    # The ABI has one kind for flags, integers and lists; the judge says which are which.
    name, values = attr.name.decode(), attr.ints[: attr.count]
    if name in os.environ["KJUDGE_LIST_ATTRS"].split():
        return tuple(values)
    return bool(values[0]) if name in os.environ["KJUDGE_FLAG_ATTRS"].split() else values[0]


def attrs_of(call: Call) -> dict[str, Any]:
    return {attr.name.decode(): _attr_value(attr) for attr in call.attrs[: call.attr_count]}


def _in_place_outputs(call: Call) -> set[int]:
    inputs = {(tensor.data, tensor.shape) for tensor in call.inputs[: call.input_count]}
    outputs = call.outputs[: call.output_count]
    return {i for i, tensor in enumerate(outputs) if (tensor.data, tensor.shape) in inputs}


class Solution:
    def __init__(self, path: Path) -> None:
        if "KJUDGE_TORCH_SETUP" in os.environ:
            emulate_cuda()
        self._load(path)

    def _load(self, path: Path) -> None:
        is_extension = "KJUDGE_EXTENSION_SOURCES" in os.environ
        self.module = import_extension() if is_extension else import_file(path)
        self.device = getattr(self.module, "DEVICE", os.environ.get("KJUDGE_DEVICE", "cpu"))
        function = getattr(self.module, "solution", None)
        role = os.environ.get("KJUDGE_AS_REFERENCE")  # The file is a problem.
        self.returns_views = bool(role)
        if role:
            definition = Definition(vars(self.module))
            self._parameters, function = definition.parameters, definition.function
        elif callable(function):
            self._parameters = inspect.signature(getattr(function, "forward", function)).parameters
        else:
            raise RefusalError(Status.NOT_A_SOLUTION, "it does not define a function `solution`")
        self.function = compiled(function, is_whole=False) if role == "compiled" else function
        # Unless it says otherwise, a file that imports NumPy alone means NumPy.
        imports_numpy_alone = "numpy" in sys.modules and "torch" not in sys.modules
        default = "numpy" if imports_numpy_alone else "torch"
        self.arrays: Arrays = (
            CudaArrays(getattr(self.module, "ARRAYS", "torch"))
            if self.device == "cuda"
            else arrays_named(getattr(self.module, "ARRAYS", default))
        )
        self.takes_out = "out" in self._parameters and not self.returns_views
        self._takes_state = "state" in self._parameters and hasattr(self.module, "prepare")

    def bound_to(
        self, call: Call
    ) -> tuple[Callable[..., Any], Callable[[list[Any]], list[Any]], dict[str, Any]]:
        """For one case: the function, what turns inputs into its arguments, and its keywords."""
        return self.function, list, self._prepared(call, self._keywords(call))

    def _prepared(self, call: Call, keywords: dict[str, Any]) -> dict[str, Any]:
        """The keywords, with what `prepare` makes of the weights if the function takes `state`."""
        if not self._takes_state or self.returns_views:
            return keywords
        weights = [
            self.arrays.wrap(call.inputs[i]) if call.is_weight[i] else None
            for i in range(call.input_count)
        ]
        return keywords | {"state": call_by_name(self.module.prepare, *weights, **attrs_of(call))}

    def _keywords(self, call: Call) -> dict[str, Any]:
        """The attrs that the function accepts. An unset one that it requires is None."""
        given = attrs_of(call)
        for name in os.environ["KJUDGE_ATTRS"].split():
            if (
                name in self._parameters
                and self._parameters[name].default is inspect.Parameter.empty
            ):
                given.setdefault(name, None)
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in self._parameters.values()):
            return given
        return {name: value for name, value in given.items() if name in self._parameters}


class Case:
    """All that can be made before the clock starts, for each slot of one case."""

    def __init__(self, solution: Solution, calls: Sequence[Call], returned: Any) -> None:
        self._arrays, self._returned = solution.arrays, returned
        self._arrays.use_threads(calls[0].threads)
        self._devices: list[int] = []
        if isinstance(self._arrays, CudaArrays):
            self._arrays.use_stream(calls[0])
            self._devices = [t.device_id for t in calls[0].outputs[: calls[0].output_count]]
        self._function, arguments_of, keywords = solution.bound_to(calls[0])
        self._returns_views, self._random_seed = solution.returns_views, calls[0].random_seed
        self._in_place = _in_place_outputs(calls[0])
        # Outputs that were updated in place need not be returned, if no other comes after them.
        self._least_returned = (
            max(set(range(calls[0].output_count)) - self._in_place, default=-1) + 1
        )
        self._slots: list[tuple[list[Any], dict[str, Any]]] = []
        for call in calls:
            inputs = [self._arrays.wrap(tensor) for tensor in call.inputs[: call.input_count]]
            if solution.takes_out:
                out = [self._arrays.wrap(tensor) for tensor in call.outputs[: call.output_count]]
                keywords = keywords | {"out": out[0] if len(out) == 1 else out}
            self._slots.append((arguments_of(inputs), keywords))
        self._wanted = [
            (self._arrays.wrap(tensor).dtype, tensor.shape, tensor.strides)
            for tensor in calls[0].outputs[: calls[0].output_count]
        ]
        self._results: list[Any] = []

    def run(self, first: int, count: int, passes: int) -> None:
        self.run_slots([*range(first, count), *range(first)] * passes, first)

    def run_slots(self, slots: list[int], first: int | None) -> None:
        """What earlier calls returned is dropped each time that slot `first` comes round."""
        for slot in slots:
            if slot == first:
                self._results.clear()
            inputs, keywords = self._slots[slot]
            if self._random_seed:
                seed_libraries(self._random_seed)
            result = self._function(*inputs, **keywords)
            if result is None and ("out" in keywords or self._least_returned == 0):
                continue
            values = several(result) if isinstance(result, (tuple, list)) else (result,)
            if not self._least_returned <= len(values) <= len(self._wanted):
                raise _wrong(f"it returned {len(values)} tensors, not {len(self._wanted)}")
            for index, value in enumerate(values):
                if index in self._in_place:
                    continue
                array = self._checked(index, contiguous(value) if self._returns_views else value)
                self._results.append(array)
                self._returned[slot * len(self._wanted) + index] = self._arrays.address(array)

    def _checked(self, index: int, value: Any) -> Any:
        array = self._arrays.as_array(value)
        if array is None:
            where = "on a GPU" if self._devices else "in host memory"
            raise _wrong(f"output {index} is a {type(value).__name__}, not a tensor {where}")
        if self._devices and array.get_device() != self._devices[index]:
            raise _wrong(f"output {index} is on {array.device}, not cuda:{self._devices[index]}")
        dtype, shape, strides = self._wanted[index]
        if array.dtype != dtype:
            raise _wrong(f"output {index} has dtype {array.dtype}, not {dtype}")
        if array.shape != shape:
            raise _wrong(f"output {index} has shape {list(array.shape)}, not {list(shape)}")
        got = self._arrays.strides(array)
        if got == strides or 0 in shape:
            return array
        if any(size != 1 and a != b for size, a, b in zip(shape, got, strides)):
            raise _wrong(
                f"output {index} has the wrong layout: strides {list(got)}, not {list(strides)}"
            )
        return array


def _wrong(message: str) -> RefusalError:
    return RefusalError(Status.WRONG_RESULT, message)
