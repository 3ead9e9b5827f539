"""What `kjudge describe` prints of a Python problem."""

import inspect

from kjudge_inputs import Declaration
from kjudge_problem import Problem


def docstring(problem: Problem) -> str:
    reference = problem.module.reference
    return inspect.getdoc(problem.module) or inspect.cleandoc(reference.__doc__ or "")


def _inputs(problem: Problem) -> str:
    names, lines = problem.definition.input_names, ["Inputs, in order:", ""]
    for place in range(max(len(case["inputs"]) for case in problem.cases)):
        name = names[place] if names[place:] else f"the gradient of result {place - len(names)}"
        notes = [problem.declarations.get(place, Declaration()).text()]
        notes += ["updated in place, and so an output too"] if place in problem.mutated else []
        lines.append(": ".join(filter(None, [f"- {name}", "; ".join(filter(None, notes))])))
    if backward := problem.definition.backward:
        wanted = "each floating input that is trained" if backward is True else ", ".join(backward)
        lines += ["", f"The outputs are the gradients of {wanted}, in the inputs' order."]
    return "\n".join(lines)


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
    return "\n\n".join(filter(None, (docstring(problem), _inputs(problem), _rule(problem))))
