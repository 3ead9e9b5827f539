"""Builds, once for each PyTorch, what it needs to run on the CUDA emulator.

Usage, by the judge alone: kjudge_torch_setup.py CACHE G++ CUDA_INCLUDE_DIR
It prints the folder that has the bridge, the precompiled header and `options.json`.
"""

import fcntl
import hashlib
import importlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

EMULATOR = Path(__file__).resolve().parent.parent / "emulator"
COMPILER = EMULATOR / "kjudge-emulate-cuda"
_KEPT_FOLDERS = 3  # Each takes half a gigabyte.
_IN_USE_S = 3600


def stamp(files: Iterable[Path]) -> str:
    """Changes when any of the files does."""
    return repr([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:24]


def _key(torch: Path, gxx: str, headers: str) -> str:
    own = [file for name in ("prelude", "torch") for file in (EMULATOR / name).rglob("*")]
    own = [*sorted(filter(Path.is_file, own)), COMPILER, Path(__file__)]
    others = [torch / "lib/libtorch_cpu.so", Path(gxx), Path(headers, "cuda_runtime_api.h")]
    contents = [hashlib.sha256(file.read_bytes()).hexdigest() for file in own]
    return digest(f"{EMULATOR} {contents} {stamp(others)}")


def _pythons_symbols() -> list[str]:
    shared = Path(sysconfig.get_config_var("LIBDIR"), sysconfig.get_config_var("INSTSONAME"))
    files = [sys.executable, *([str(shared)] if ".so" in shared.name and shared.exists() else [])]
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", *files], text=True)
    return sorted({word for word in listing.split() if word.startswith(("Py", "_Py"))})


def _build(folder: Path, torch_folder: Path, gxx: str, headers: str) -> None:
    torch: Any = importlib.import_module("torch")
    extensions: Any = importlib.import_module("torch.utils.cpp_extension")
    paths = [EMULATOR / "torch/include", *extensions.include_paths(), sysconfig.get_path("include")]
    # Moving /usr/include forward would break the standard library's #include_next.
    flags = [f"-isystem{path}" for path in paths if path != "/usr/include"]
    flags += [
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        "-DTORCH_API_INCLUDE_EXTENSION_H",
    ]
    libraries = [f"-L{torch_folder}/lib", f"-Wl,-rpath,{torch_folder}/lib", "-ltorch_cpu", "-lc10"]
    prelude = folder / "prelude.hpp"
    prelude.write_text("#include <emulated/torch/prelude.hpp>\n")
    options = [f"--compiler={gxx}", f"--headers={headers}", f"--prelude={prelude}", *flags]

    # As one unit, so that PyTorch's headers are read once.
    parts = sorted((EMULATOR / "torch/bridge").glob("*.cpp"))
    (folder / "bridge.cpp").write_text("".join(f'#include "{part}"\n' for part in parts))
    bridge = [gxx, "-std=c++20", "-shared", "-fPIC", "-fvisibility=hidden", *flags]
    bridge += [f"-I{EMULATOR}/prelude", f"-idirafter{headers}", "bridge.cpp", "-o", "bridge.so"]
    bridge += [*libraries, f"-L{EMULATOR}", f"-Wl,-rpath,{EMULATOR}", "-lkjudge_cudart"]
    precompile = [str(COMPILER), "--precompile", *options, "-o", f"{prelude}.gch"]
    jobs = [subprocess.Popen(command, cwd=folder) for command in (bridge, precompile)]
    if any([job.wait() for job in jobs]):  # noqa: C419 (both are waited for)
        sys.exit(f"the emulator's bridge does not compile with PyTorch {torch.__version__}")

    # The interpreter has these. Any other undefined symbol must stay an error.
    allowed = "".join(f"--ignore-unresolved-symbol={name}\n" for name in _pythons_symbols())
    (folder / "python-symbols").write_text(allowed)
    link = [*libraries, str(folder / "bridge.so")]
    (folder / "options.json").write_text(json.dumps([*options, "-fpch-preprocess", *link]))


def _remove_old(cache: Path) -> None:
    folders = sorted(cache.iterdir(), key=os.path.getmtime)
    for folder in folders[:-_KEPT_FOLDERS]:
        if time.time() - os.path.getmtime(folder) > _IN_USE_S:
            shutil.rmtree(folder)


def main(cache: Path, gxx: str, headers: str) -> None:
    found = importlib.util.find_spec("torch")
    if found is None or found.origin is None:
        sys.exit(f"{sys.executable} has no package torch ({os.environ['KJUDGE_ADVICE']})")
    torch = Path(found.origin).parent
    folder = cache / _key(torch, gxx, headers)
    folder.mkdir(parents=True, exist_ok=True)
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
    os.utime(folder)
    if not (folder / "options.json").exists():
        _remove_old(cache)
        _build(folder, torch, gxx, headers)
    print(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3])
