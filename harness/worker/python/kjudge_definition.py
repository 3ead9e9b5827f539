"""The function that a Python problem's file defines, on flat lists of tensors.

Its inputs are those of the cases, then a module's parameters and buffers, then for BACKWARD the
gradient of each floating output.
"""

import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any

from kjudge_arrays import contiguous
from kjudge_library import several


def stated_inputs(case: Any) -> list[Any]:
    """A case may be a bare list of inputs."""
    return list(case.get("inputs", []) if isinstance(case, dict) else case)


class Definition:
    def __init__(self, names: Mapping[str, Any], cases: str = "CASES") -> None:
        for name in ("reference", cases):
            if names.get(name) is None or names[name] in ([], ()):
                raise ValueError(f"a problem must define {name}")
        self._torch: Any = sys.modules.get("torch")
        forward = names["reference"]
        self.state: dict[str, Any] = {}
        self._module = None
        if self._torch and isinstance(forward, type) and issubclass(forward, self._torch.nn.Module):
            forward = forward()
        if self._torch and isinstance(forward, self._torch.nn.Module):
            self._module = forward
            self.state = dict(forward.named_parameters()) | dict(forward.named_buffers())
        self._forward = forward
        self.stated_count = max(len(stated_inputs(case)) for case in names[cases])
        self.parameters = self._parameters_of(forward if self._module is None else forward.forward)
        positional = [
            name
            for name, one in self.parameters.items()
            if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)
        ]
        self.input_names = [
            *(positional[i] if positional[i:] else f"input{i}" for i in range(self.stated_count)),
            *self.state,
        ]
        self.backward: Any = names.get("BACKWARD") or False
        if self.backward and not self._torch:
            raise ValueError("BACKWARD needs a PyTorch reference")
        if isinstance(self.backward, str):
            self.backward = [self.backward]
        for name in self.backward if isinstance(self.backward, (list, tuple)) else ():
            if name not in self.input_names:
                raise ValueError(f"BACKWARD names {name}, which is none of {self.input_names}")
        if (self.backward or self.state) and any(
            len(stated_inputs(case)) != self.stated_count for case in names[cases]
        ):
            raise ValueError("with BACKWARD or a module, all CASES must have as many inputs")

    @staticmethod
    def _parameters_of(function: Any) -> Mapping[str, inspect.Parameter]:
        if inspect.isbuiltin(function):
            raise ValueError(f"wrap {function.__name__} in a def, whose parameters can be read")
        return inspect.signature(function).parameters

    def forward(self, *tensors: Any, **attrs: Any) -> Any:
        if self._module is None:
            return self._forward(*tensors, **attrs)
        state = dict(zip(self.state, tensors[self.stated_count :]))
        arguments = tensors[: self.stated_count]
        return self._torch.func.functional_call(self._module, state, arguments, attrs)

    def _has_gradient(self, name: str, tensor: Any) -> bool:
        if self.backward is not True:
            return name in self.backward
        is_trained = name not in self.state or self.state[name].requires_grad
        return bool(is_trained and differentiable(tensor))

    def _gradients(self, *tensors: Any, **attrs: Any) -> Any:
        inputs, gradients = list(tensors[: len(self.input_names)]), tensors[len(self.input_names) :]
        places = [
            i for i, name in enumerate(self.input_names) if self._has_gradient(name, inputs[i])
        ]
        for place in places:
            inputs[place] = inputs[place].detach().requires_grad_()
        with self._torch.enable_grad():
            outputs = differentiable(self.forward(*inputs, **attrs))
        if [one.shape for one in outputs] != [one.shape for one in gradients]:
            shapes = [list(one.shape) for one in outputs]
            raise ValueError(f"the last inputs must be the outputs' gradients, of shapes {shapes}")
        pairs = [pair for pair in zip(outputs, gradients) if pair[0].requires_grad]
        return self._torch.autograd.grad(
            [output for output, _ in pairs],
            [inputs[place] for place in places],
            [gradient for _, gradient in pairs],
            materialize_grads=True,
        )

    @property
    def function(self) -> Callable[..., Any]:
        if self.backward:
            return self._gradients
        return self._forward if self._module is None else self.forward


def differentiable(result: Any) -> list[Any]:
    return [one for one in several(result) if one.is_floating_point() or one.is_complex()]


def as_solution(names: Mapping[str, Any]) -> Callable[..., Any]:
    """For the copy of a problem's file that `kjudge new` writes."""
    function = Definition(names, "TIMED_CASES").function
    return lambda *tensors, **attrs: contiguous(several(function(*tensors, **attrs))) or None
