"""The compiled program that belongs to this package."""

import os
import sys
from pathlib import Path

from ._errors import Error


def find_program() -> Path:
    """A wheel's package holds its prefix. Any other lies in PREFIX/lib/kjudge/api."""
    package = Path(__file__).resolve().parent
    for prefix in (package, *list(package.parents)[3:4]):
        if (prefix / "bin/kjudge").is_file():
            return prefix / "bin/kjudge"
    raise Error(
        f"{package} has no kjudge program: install the wheel, or put build/lib/kjudge/api on"
        " PYTHONPATH"
    )


def program_environment() -> dict[str, str]:
    """It tells the program which interpreter is its own."""
    return {**os.environ, "KJUDGE_OWN_PYTHON": sys.executable}
