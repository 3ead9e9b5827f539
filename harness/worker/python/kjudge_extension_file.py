"""A .cu file that takes torch::Tensor, as a Python solution."""

import importlib
import inspect
import os
import re
from pathlib import Path
from types import ModuleType
from typing import Any

from kjudge_abi import RefusalError, Status

_USUAL_NAMES = ("solution", "forward", "run")


def _lines_of(variable: str) -> list[str]:
    return [line for line in os.environ.get(variable, "").split("\n") if line]


def _entry_point(code: str) -> tuple[str, str]:
    """Its name in Python, and in C++."""
    if "PYBIND11_MODULE" in code:
        bound = dict(
            re.findall(r'\.\s*def\s*\(\s*"(\w+)"\s*,\s*(?:[\w:]+\s*\(\s*)?&?\s*([\w:]*)', code)
        )
    else:
        bound = {name: name for name in _USUAL_NAMES if re.search(rf"\b{name}\s*\(", code)}
    names = [name for name in _USUAL_NAMES if name in bound][:1] or list(bound)
    if len(names) != 1:
        raise RefusalError(
            Status.NOT_A_SOLUTION,
            "it must define or bind a function `solution` or `forward`, or bind just one function",
        )
    return names[0], bound[names[0]].rpartition(":")[2]


def _parameters(code: str, function: str) -> list[str]:
    found = re.search(rf"\b{function}\s*\(((?:[^()]|\([^()]*\))*)\)\s*\{{", code)
    text = found[1] if function and found else ""
    while (simpler := re.sub(r"<[^<>]*>|\([^()]*\)|\{[^{}]*\}", " ", text)) != text:
        text = simpler
    return re.findall(r"(\w+)\s*(?:=[^,]*)?(?:,|$)", text.strip())


def _as_solution(function: Any, parameters: list[str]) -> Any:
    """A parameter that is named as an attr, or `out`, gets that. The inputs fill the rest."""
    named = [name for name in parameters if name in [*os.environ["KJUDGE_ATTRS"].split(), "out"]]

    def solution(*inputs: Any, **keywords: Any) -> Any:
        left = list(inputs)
        arguments = [
            keywords[name] if name in named else left.pop(0) if left else None
            for name in parameters
        ]
        return function(*arguments, *left)

    solution.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in named]
    )
    return solution


def write_if_changed(path: Path, text: str) -> None:
    """A build goes by the times of its sources."""
    if not path.exists() or path.read_bytes() != text.encode():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def load_sources(sources: list[str], **options: Any) -> Any:
    """PyTorch's `load`, with --flags and --libs added to the options."""
    flags = _lines_of("KJUDGE_EXTENSION_FLAGS")
    for option, words in (
        ("extra_cflags", [flag for flag in flags if flag.startswith(("-D", "-I"))]),
        ("extra_cuda_cflags", flags),
        ("extra_ldflags", _lines_of("KJUDGE_EXTENSION_LIBRARIES")),
    ):
        options[option] = [*options.get(option, ()), *words]
    return importlib.import_module("torch.utils.cpp_extension").load("solution", sources, **options)


def import_extension() -> ModuleType:
    sources = _lines_of("KJUDGE_EXTENSION_SOURCES")
    code = "\n".join(Path(source).read_text(errors="replace") for source in sources)
    code = re.sub(r"//.*|/\*(?s:.*?)\*/", "", code)
    name, function = _entry_point(code)
    if "PYBIND11_MODULE" not in code:
        defining = [s for s in sources if _parameters(Path(s).read_text(errors="replace"), name)]
        inner = (defining or sources)[0]
        outer = Path(os.environ["KJUDGE_COMPILE_CACHE"], "bound.cu")
        text = f'#include <torch/extension.h>\n#include "{inner}"\n'
        text += f'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.def("{name}", {name}); }}\n'
        write_if_changed(outer, text)
        sources[sources.index(inner)] = str(outer)
    extension = load_sources(sources)
    module = ModuleType("kjudge_user_solution")
    vars(module)["solution"] = _as_solution(getattr(extension, name), _parameters(code, function))
    return module
