"""Prints the versions of Python and of the array libraries that it has, without importing them."""

import contextlib
import importlib.metadata
import platform

_LIBRARIES = {"torch": "PyTorch", "numpy": "NumPy", "triton": "Triton", "jax": "JAX"}


def main() -> None:
    found = [f"Python {platform.python_version()}"]
    for package, name in _LIBRARIES.items():
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found.append(f"{name} {importlib.metadata.version(package)}")
    print(", ".join(found))


if __name__ == "__main__":
    main()
