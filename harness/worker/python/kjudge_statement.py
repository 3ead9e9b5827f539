"""What `kjudge describe` prints of a Python problem, and the solution that `kjudge new` adds."""

import inspect
from collections.abc import Sequence
from typing import Any

from kjudge_inputs import Declaration
from kjudge_library import dtype_name
from kjudge_problem import Case, Problem


def docstring(problem: Problem) -> str:
    reference = problem.module.reference
    is_own = getattr(reference, "__module__", "") == problem.module.__name__
    return inspect.getdoc(problem.module) or inspect.cleandoc((is_own and reference.__doc__) or "")


def _input_names(problem: Problem) -> list[str]:
    names = problem.definition.input_names
    count = max(len(case["inputs"]) for case in problem.cases) - len(names)
    return names + (["gradient"] if count == 1 else [f"gradient{i}" for i in range(count)])


def _tensor_text(dtype: object, shape: Sequence[Any]) -> str:
    return f"{dtype_name(dtype)} {list(shape)}"


def _inputs(problem: Problem) -> str:
    names, first = _input_names(problem), problem.cases[0]["inputs"]
    lines = ["Inputs, in order, as in the first benchmark:", ""]
    for place, name in enumerate(names):
        stated = first[place] if first[place:] else {}
        notes = (
            [_tensor_text(stated["dtype"], stated["shape"])]
            if {"dtype", "shape"} <= set(stated)
            else []
        )
        declared = problem.declarations.get(place, Declaration())
        notes.append(declared.text(stated.get("dtype", "float32"), names))
        notes += ["updated in place, and so an output too"] if place in problem.mutated else []
        lines.append(f"- {name}: {'; '.join(filter(None, notes))}")
    return "\n".join(lines)


def _attrs(problem: Problem) -> str:
    texts = [
        f"{name} ({kind.__name__}{'' if default is None else f', by default {default!r}'})"
        for name, (kind, default) in problem.attrs.items()
    ]
    return f"Attrs: {', '.join(texts)}." if texts else ""


def _outputs(problem: Problem) -> str:
    first = problem.cases[0]
    case = Case(first["inputs"], problem.typed_attrs(first.get("attrs", {})))
    try:
        results = problem.try_out(case, lambda inputs: problem.outputs(inputs, case.attrs))
    except Exception:  # The judge meets the error again, and can say in which case.
        return ""
    text = f"Outputs: {', '.join(_tensor_text(one.dtype, one.shape) for one in results)}."
    if backward := problem.definition.backward:
        wanted = "each floating input that is trained" if backward is True else ", ".join(backward)
        text += f" They are the gradients of {wanted}, in the inputs' order."
    return text


def _rule(problem: Problem) -> str:
    if hasattr(problem.module, "verify"):
        return "The problem's own `verify` says whether the outputs are right."
    if not problem.tolerances:
        return "Each element must be within a bound that is derived from the reference's rounding."
    return "Each element must be within atol + rtol * |expected|:\n\n" + "\n".join(
        f"- {dtype}: rtol {rtol:g}, atol {atol:g}"
        for dtype, (rtol, atol) in sorted(problem.tolerances.items())
    )


def statement(problem: Problem) -> str:
    parts = (
        docstring(problem),
        _inputs(problem),
        _attrs(problem),
        _outputs(problem),
        _rule(problem),
    )
    return "\n\n".join(filter(None, parts))


def starter(problem: Problem) -> str:
    """What follows a copy of the problem's file, in which CASES is called TIMED_CASES."""
    names = [name.replace(".", "_") for name in _input_names(problem)]
    names = [name if name.isidentifier() else f"layer{name}" for name in names]
    is_fixed = len({len(case["inputs"]) for case in problem.cases}) == 1
    tensors = ", ".join(names) if is_fixed and len(set(names)) == len(names) else "*tensors"
    attrs = [f"{name}=None" for name in problem.attrs]  # kjudge passes their defaults.
    passed = [f"{name}={name}" for name in problem.attrs]
    return f"""

from kjudge_definition import as_solution  # noqa: E402

_by_reference = as_solution(globals())


def solution({", ".join(filter(None, [tensors, *attrs]))}):
    # Put your kernel here, and then delete what is above. Outputs must be contiguous.
    return _by_reference({", ".join(filter(None, [tensors, *passed]))})
"""
