"""`load` and `load_inline` of torch.utils.cpp_extension, building for the CUDA emulator."""

import ctypes
import importlib
import importlib.util
import inspect
import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, Union

from kjudge_abi import RefusalError, Status
from kjudge_emulation import not_emulated, setup_folder, solution_line
from kjudge_torch_setup import COMPILER, digest, stamp

torch: Any = importlib.import_module("torch")
Texts = Union[str, Sequence[str], None]

_NOT_EMULATED_STATUS = 77
_ERROR = re.compile(r"^.*(?:error: |undefined reference).*$", re.MULTILINE)
# Errors that may come from what the precompiled header leaves out.
_WANTS_WHOLE_TORCH = re.compile(
    r"pybind11|kj::pytorch|'py\b|'_?Py[A-Z_]|'(PYBIND11|THP|HANDLE_TH|TORCH_)|/torch/csrc/"
    r"|(member of|in namespace) '(torch|std)\b|'torch::\w+' has not|is not a namespace-name"
    r"|'lambda|<lambda"
)
_WANTS_GPU = re.compile(
    r"^(?P<place>[^:]+:\d+):.*?(?:'(?P<member>\w+)' (?:is not a member of|in namespace)"
    r" '(?:at|c10)::cuda|undefined reference to `(?P<symbol>(?:at|c10)::cuda::[\w:]+))"
)
_GPU_HEADER = re.compile(r"/((?:ATen|c10)/(?:native/)?cud(?:a|nn)/[\w/.]+):\d+")


class BuildError(RefusalError, RuntimeError):
    """PyTorch raises a RuntimeError."""


def _listed(texts: Any) -> list[str]:
    return [str(text) for text in ([texts] if isinstance(texts, (str, Path)) else texts or [])]


def _words(flags: Texts) -> list[str]:
    """PyTorch hands its flags to a shell. nvcc takes a value as the next word too."""
    return shlex.split(
        re.sub(r"(^|\s)(-[DUIL]|-isystem|-include)\s+", r"\1\2", " ".join(_listed(flags)))
    )


def _compile_flags(flags: Texts) -> list[str]:
    """Only macros and headers: the rest tunes code for hardware, or is nvcc's alone."""
    kept = [word for word in _words(flags) if re.match("-[DUI]|-isystem|-include|-fopenmp", word)]
    return [word for word in kept if "__CUDA_NO_" not in word]


def _link_flags(flags: Texts) -> list[str]:
    """The emulator links its own stand-ins for NVIDIA's libraries."""
    served = r"-l(cu(da|blas|fft|rand|solver|sparse|dnn)\w*|nccl|nvrtc|nvToolsExt|\w+_cuda)$"
    return [word for word in _words(flags) if not re.match(served, word)]


def _refuse(name: str, diagnostics: str) -> BuildError:
    first = next(iter(_ERROR.findall(diagnostics)), diagnostics.strip())
    if wanted := _WANTS_GPU.search(first.split("ld: ")[-1]):
        not_emulated(f"{wanted['place']}: PyTorch's {wanted['member'] or wanted['symbol']}")
    if (header := _GPU_HEADER.search(first)) and str(COMPILER.parent) not in first:
        not_emulated(f"{solution_line()}: PyTorch's <{header[1]}>")
    return BuildError(Status.NOT_A_SOLUTION, f"{first}\nwhile building '{name}':\n{diagnostics}")


def _compile(name: str, words: list[str], folder: Path) -> None:
    setup = setup_folder()
    command = [str(COMPILER), *json.loads((setup / "options.json").read_text()), *words]
    command += [f"-DTORCH_EXTENSION_NAME={name}", "--depfile=depends", "-o", "extension.so"]
    whole = ["-includeemulated/torch/whole.hpp", "-ltorch_python", f"-Wl,@{setup}/python-symbols"]
    for more in ([], whole):
        done = subprocess.run(
            [*command, *more], cwd=folder, capture_output=True, text=True, errors="replace"
        )
        if done.returncode == 0:
            return
        if done.returncode == _NOT_EMULATED_STATUS:
            not_emulated(done.stderr.strip().splitlines()[-1].split(" can't be emulated")[0])
        if not any(map(_WANTS_WHOLE_TORCH.search, _ERROR.findall(done.stderr))):
            break
    raise _refuse(name, done.stderr)


def _stamp_of(depends: str) -> str:
    words = re.findall(r"(?:\\ |[^\s\\])+", depends)
    files = {Path(word.replace("\\ ", " ")) for word in words if word.startswith("/")}
    return stamp(sorted(filter(Path.is_file, files)))


def _build(name: str, texts: dict[str, str], words: list[str]) -> Path:
    """`texts` are sources that are in no file. The result is kept while its sources last."""
    cache = Path(os.environ["KJUDGE_COMPILE_CACHE"], "emulated")
    cache.mkdir(exist_ok=True)
    key = digest(repr([name, texts, words, setup_folder()]))
    record = cache / f"{key}.depends"

    def product() -> Path:
        return cache / f"{key}-{digest(_stamp_of(record.read_text()))}.so"

    if not (record.exists() and product().exists()):
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            for file, text in texts.items():
                Path(scratch, file).write_text(text)
            _compile(name, [*texts, *words], Path(scratch))
            Path(scratch, "depends").replace(record)
            Path(scratch, "extension.so").replace(product())
    return product()


_modules: dict[Path, ModuleType] = {}


def _import(name: str, file: Path) -> ModuleType:
    library = ctypes.PyDLL(str(file))
    if not hasattr(library, "kj_module_block"):  # It has the real pybind11.
        spec: Any = importlib.util.spec_from_file_location(name, file)
        module: ModuleType = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module
    space = f"kjudge_extension_{len(_modules)}"
    library.kj_bind_module.restype = ctypes.c_char_p
    module = ModuleType(name)
    for function in (
        library.kj_bind_module(space.encode(), library.kj_module_block).decode().split()
    ):
        setattr(module, function, getattr(getattr(torch.ops, space), f"bound_{function}"))
    return module


def _load(name: str, texts: dict[str, str], files: list[str], options: dict[str, Any]) -> Any:
    words = [os.path.abspath(file) for file in files]
    code = [*texts.values(), *(Path(file).read_text(errors="replace") for file in files)]
    if any("TORCH_LIBRARY" in text for text in code):
        words.append("-includetorch/library.h")
    words += [f"-I{os.path.abspath(path)}" for path in _listed(options.get("extra_include_paths"))]
    for word in _compile_flags(options.get("extra_cflags")) + _compile_flags(
        options.get("extra_cuda_cflags")
    ):
        words.append(f"-I{os.path.abspath(word[2:])}" if word.startswith("-I") else word)
    file = _build(name, texts, words + _link_flags(options.get("extra_ldflags")))
    if not options.get("is_python_module", True):
        torch.ops.load_library(str(file))
        return str(file)
    if file not in _modules:
        _modules[file] = _import(name, file)
    return _modules[file]


def _located(sources: Texts, file: str) -> str:
    """Marked with their lines in the Python file that has them word for word, else in `file`."""
    caller = Path(solution_line().rpartition(":")[0])
    whole = caller.read_text(errors="replace") if caller.is_file() else ""
    text, line = "", 1
    for source in _listed(sources):
        at = whole.find(source)
        place = (whole.count("\n", 0, at) + 1, str(caller)) if at >= 0 else (line, file)
        text += f"#line {place[0]} {json.dumps(place[1], ensure_ascii=False)}\n{source}\n"
        line += source.count("\n") + 1
    return text


def _only_declares(sources: Texts) -> bool:
    code = re.sub(r"//.*|/\*(?s:.*?)\*/|#\s*include\s*<.*>", "", "\n".join(_listed(sources)))
    return not re.search(r'[{#="]|\b(using|typedef|static|inline|template)\b', code)


def _load_inline(name: str, options: dict[str, Any]) -> Any:
    host = "#include <torch/extension.h>\n" + _located(options["cpp_sources"], "main.cpp")
    if options.get("functions") is not None:
        file, _, line = solution_line().rpartition(":")
        host += f"#line {line} {json.dumps(file, ensure_ascii=False)}\n"
        bindings = (f'm.def("{one}", {one}); ' for one in _listed(options["functions"]))
        host += f"PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ {''.join(bindings)}}}\n"
    device = _located(options.get("cuda_sources"), "cuda.cu")
    # A unit costs seconds however small it is, and mere declarations cannot disturb the other.
    if not device or _only_declares(options["cpp_sources"]):
        return _load(name, {"cuda.cu": host + device}, [], options)
    return _load(name, {"main.cpp": host, "cuda.cu": device}, [], options)


def patch(module: Any) -> None:
    signatures = {
        name: inspect.signature(getattr(module, name)) for name in ("load", "load_inline")
    }

    def load(*arguments: Any, **keywords: Any) -> Any:
        options = signatures["load"].bind(*arguments, **keywords).arguments
        return _load(options["name"], {}, _listed(options["sources"]), options)

    def load_inline(*arguments: Any, **keywords: Any) -> Any:
        options = signatures["load_inline"].bind(*arguments, **keywords).arguments
        return _load_inline(options["name"], options)

    module.load, module.load_inline = load, load_inline
