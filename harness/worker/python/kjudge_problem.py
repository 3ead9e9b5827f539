"""A Python problem: its file's names, checked and completed, and calls of its function."""

import math
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Optional

from kjudge_definition import Definition, differentiable, stated_inputs
from kjudge_inputs import read_declarations, shape_inputs, state_declaration
from kjudge_library import (
    Json,
    Library,
    Shape,
    call_by_name,
    dtype_name,
    is_inexact,
    seed_libraries,
    several,
)
from kjudge_sizes import Template, infer_template, names_in
from kjudge_solution import import_file

ATTR_KINDS = (bool, int, tuple, float, str)  # In the order of kj::AttrKind.
_MISSPELT = {"INPUT": "INPUTS", "TOLERANCE": "TOLERANCES", "BACKWARDS": "BACKWARD"}
# Above this, a run without data is tried first.
_MOST_TRIED_ELEMENTS = 1 << 18


class Case(NamedTuple):
    """Each of `inputs` has a "dtype" and a "shape", and may have "strides"."""

    inputs: list[Json]
    attrs: Json

    @property
    def shapes(self) -> list[Shape]:
        return [tuple(one["shape"]) for one in self.inputs]

    def resized(self, shapes: Sequence[Shape]) -> "Case":
        inputs = [
            {"dtype": one["dtype"], "shape": shape} for one, shape in zip(self.inputs, shapes)
        ]
        return Case(inputs, self.attrs)


def _stated_case(case: Any) -> Json:
    """An input may be a bare shape."""
    whole = dict(case) if isinstance(case, dict) else {}
    whole["inputs"] = []
    for stated in stated_inputs(case):
        tensor = dict(stated) if isinstance(stated, dict) else {"shape": stated}
        if not isinstance(tensor.get("shape", ()), (tuple, list)):
            raise ValueError(
                f"an input must be a shape or a dict, not {stated!r} (CASES is a list of cases,"
                " each a list of inputs; leave an optional input out)"
            )
        if "file" not in tensor:
            tensor["dtype"] = _usual_name(dtype_name(tensor.get("dtype", "float32")))
        whole["inputs"].append(tensor)
    return whole


def _usual_name(dtype: str) -> str:
    aliases = {"half": "float16", "fp16": "float16", "bf16": "bfloat16", "fp32": "float32"}
    aliases |= {"double": "float64", "fp64": "float64", "short": "int16", "long": "int64"}
    aliases |= {"cfloat": "complex64", "cdouble": "complex128"}
    return aliases.get(dtype, dtype)


class Problem:
    def __init__(self, path: Path) -> None:
        self.source = path.read_text(encoding="utf-8-sig", errors="replace")
        # So that a module's parameters are the same in every run.
        if re.search(r"(?m)^(import|from) +torch\b", self.source):
            Library(is_torch=True).xp.manual_seed(0)
        self.module = module = import_file(path)
        for wrong, right in _MISSPELT.items():
            if isinstance(getattr(module, wrong, None), (dict, bool)) and not hasattr(
                module, right
            ):
                raise ValueError(f"it defines {wrong}; did you mean {right}?")
        self.definition = definition = Definition(vars(module))
        self.library = Library("torch" in sys.modules and getattr(module, "ARRAYS", "") != "numpy")
        self.cases = [_stated_case(case) for case in module.CASES]
        self.attrs = self._find_attrs()
        self.tolerances = self._read_tolerances()
        self.declarations = read_declarations(getattr(module, "INPUTS", {}), definition.input_names)
        for place, (name, tensor) in enumerate(definition.state.items(), definition.stated_count):
            declared = self.declarations.setdefault(
                place, state_declaration(name, tensor, self.library)
            )
            declared.weight = True
        self.mutated: set[int] = set()  # The inputs that it writes to.
        self.templates: list[Template] = []
        self.examples: list[Case] = []  # Those with a template, without gradients.
        for number, case in enumerate(self.cases):
            try:
                self._complete(case)
            except (ValueError, TypeError) as error:
                raise ValueError(f"CASES[{number}]: {error}") from error

    def _find_attrs(self) -> dict[str, tuple[type, Any]]:
        """The parameters after the tensors, whose kinds are those of their values."""
        attrs = {}
        for place, one in enumerate(self.definition.parameters.values()):
            is_tensor = place < self.definition.stated_count and one.kind is not one.KEYWORD_ONLY
            if is_tensor or one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
                continue
            default = None if one.default is one.empty else one.default
            values = [default, *(case.get("attrs", {}).get(one.name) for case in self.cases)]
            kinds = {tuple if isinstance(v, list) else type(v) for v in values if v is not None}
            if kinds == {int, float}:
                kinds = {float}
            if len(kinds) > 1 or not kinds <= set(ATTR_KINDS):
                raise ValueError(f"{one.name} must be one of bool, int, tuple, float and str")
            if kinds:
                attrs[one.name] = (kinds.pop(), default)
        return attrs

    def _read_tolerances(self) -> dict[str, list[float]]:
        tolerances = {
            dtype_name(dtype): [float(rtol), float(atol)]
            for dtype, (rtol, atol) in (getattr(self.module, "TOLERANCES", None) or {}).items()
        }
        if not all(0 <= value < math.inf for pair in tolerances.values() for value in pair):
            raise ValueError("TOLERANCES must be finite, and not negative")
        return tolerances

    def typed_attrs(self, attrs: Mapping[str, Any]) -> Json:
        defaults = {name: value for name, (_, value) in self.attrs.items() if value is not None}
        return defaults | {
            name: self.attrs[name][0](value)
            for name, value in attrs.items()
            if name in self.attrs and value is not None
        }

    def _complete(self, case: Json) -> None:
        """Gives it numbers for its named sizes, a name, and the inputs that kjudge adds."""
        inputs, attrs = case["inputs"], self.typed_attrs(case.get("attrs", {}))
        values = case.pop("sizes", {})
        stated = [list(one.get("shape", ())) for one in inputs]
        state = [list(tensor.shape) for tensor in self.definition.state.values()]
        template = None
        if any(isinstance(size, str) for shape in stated for size in shape):
            used = set().union(*(names_in(size) for shape in stated for size in shape))
            for name, value in values.items():
                if not isinstance(value, int) or value < 1 or name not in used:
                    raise ValueError(f"the size {name} must be a positive integer, used in a shape")
            template = Template(stated + state, values, attrs)
            shapes = template.shapes(values)
            if shapes is None:
                raise ValueError(f"with {values}, the sizes {stated} are not all whole numbers")
            for one, shape in zip(inputs, shapes):
                one["shape"] = shape
        names = ("x".join(map(str, one.get("shape", ()))) for one in inputs)
        stated_attrs = (f"{key}{value}" for key, value in case.get("attrs", {}).items())
        case.setdefault("name", "-".join([*names, *stated_attrs]))
        floating = [one["dtype"] for one in inputs if "float" in one.get("dtype", "")]
        for tensor in self.definition.state.values():
            follows_input = tensor.is_floating_point() and floating and tensor.dtype.itemsize > 1
            dtype = floating[0] if follows_input else dtype_name(tensor.dtype)
            inputs.append({"dtype": dtype, "shape": tuple(tensor.shape)})
        if not all("shape" in one and "dtype" in one for one in inputs):
            return
        example = Case([{"dtype": one["dtype"], "shape": one["shape"]} for one in inputs], attrs)
        if template or self.accepts(example):
            self.templates.append(template or self._inferred_template(example))
            self.examples.append(example)
        inputs += self.gradient_inputs(example)

    def _inferred_template(self, example: Case) -> Template:
        count = self.definition.stated_count
        fixed = example.shapes[count:]
        found = infer_template(
            example.shapes[:count],
            example.attrs,
            lambda shapes: self.accepts(example.resized(shapes + fixed)),
        )
        return Template([*found.expressions, *fixed], found.values, example.attrs)

    def without_gradients(self, case: Case) -> Case:
        count = len(self.definition.input_names) if self.definition.backward else None
        return Case(case.inputs[:count], case.attrs)

    def gradient_inputs(self, case: Case) -> list[Json]:
        if not self.definition.backward:
            return []
        results = self.try_out(
            case, lambda x: differentiable(self.definition.forward(*x, **case.attrs))
        )
        return [{"dtype": dtype_name(one.dtype), "shape": tuple(one.shape)} for one in results]

    def match(self, case: Case) -> Optional[tuple[Template, dict[str, int]]]:
        """The template that the case's shapes follow, and its sizes there."""
        shapes = self.without_gradients(case).shapes
        for template in sorted(self.templates, key=lambda one: one.attrs != case.attrs):
            if (values := template.solve(shapes)) is not None:
                return template, values
        return None

    def adjust(self, case: Case, inputs: list[Any], fills: Sequence[str]) -> None:
        """Brings generated inputs in line with INPUTS and `adjust`, in place."""
        found = self.match(case)
        sizes = found[1] if found else self._stated_sizes
        known = {**case.attrs, **{name: size for name, size in sizes.items() if name[0] != "_"}}
        names = self.definition.input_names
        shape_inputs(self.library, inputs, fills, self.declarations, names, known)
        if not hasattr(self.module, "adjust"):
            return
        own = inputs[: self.definition.stated_count]
        results = call_by_name(self.module.adjust, *map(self.library.widened, own), **case.attrs)
        if len(several(results)) != len(own):
            raise ValueError(f"adjust must return {len(own)} tensors")
        for array, result, fill in zip(own, several(results), fills):
            if fill:
                self.library.store(array, self.library.as_array(result))

    @property
    def _stated_sizes(self) -> dict[str, int]:
        first = self.module.CASES[0]
        return dict(first.get("sizes", {})) if isinstance(first, dict) else {}

    def mild_inputs(self, case: Case, integer: int = 0) -> list[Any]:
        """Values that few functions refuse."""
        inputs = []
        for one in case.inputs:
            values = 0.25 + self.library.uniform(one["shape"]) / 2
            values = values if is_inexact(one["dtype"]) else values * 0 + integer
            inputs.append(self.library.laid_out(values, one["dtype"], one.get("strides")))
        self.adjust(
            case, inputs, ["uniform" if is_inexact(one["dtype"]) else "ties" for one in case.inputs]
        )
        return inputs

    def without_data(self, case: Case) -> list[Any]:
        torch = self.library.xp
        inputs = [
            torch.empty(one["shape"], dtype=self.library.dtype(one["dtype"]), device="meta")
            for one in case.inputs
        ]
        return [
            tensor.new_empty_strided(one["shape"], one["strides"]) if "strides" in one else tensor
            for tensor, one in zip(inputs, case.inputs)
        ]

    def try_out(self, case: Case, function: Any) -> Any:
        """For what does not depend on values, such as the outputs' shapes."""
        seed_libraries(0)
        has_meta = self.library.is_torch
        if has_meta and sum(map(math.prod, case.shapes)) > _MOST_TRIED_ELEMENTS:
            try:
                return function(self.without_data(case))
            except Exception:  # Not every operator runs without data.
                has_meta = False
        try:
            return function(self.mild_inputs(case))
        except Exception as error:
            if has_meta and isinstance(
                error, (self.library.xp.linalg.LinAlgError, NotImplementedError)
            ):
                return function(self.without_data(case))
            if all(is_inexact(one["dtype"]) for one in case.inputs):
                raise
            return function(self.mild_inputs(case, integer=1))

    def accepts(self, case: Case) -> bool:
        """For a case without gradients."""
        try:
            self.try_out(case, lambda inputs: self.definition.forward(*inputs, **case.attrs))
        except Exception:
            return False
        return True

    def outputs(self, inputs: list[Any], attrs: Json) -> list[Any]:
        """What the function returns, then what else it has written to."""
        results = several(self.definition.function(*inputs, **attrs))
        for result in results:
            if not hasattr(result, "dtype"):
                raise ValueError(f"it must return tensors, not a {type(result).__name__}")
        written = [inputs[place] for place in sorted(self.mutated) if place < len(inputs)]
        return results + [one for one in written if not any(one is other for other in results)]
