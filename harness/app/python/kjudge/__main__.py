"""The wheel's `kjudge` command: the program in this package, told which interpreter is its own."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and a program that replaces it would too.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = Path(__file__).parent / "bin" / "kjudge"
    os.execve(
        program, ["kjudge", *sys.argv[1:]], os.environ | {"KJUDGE_OWN_PYTHON": sys.executable}
    )


if __name__ == "__main__":
    main()
