"""The wheel's `kjudge` command: the program in this package, told which interpreter is its own."""

import os
import signal
import sys

from ._program import find_program, program_environment


def main() -> None:
    # Python ignores these, and a program that replaces it would too.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(find_program(), ["kjudge", *sys.argv[1:]], program_environment())


if __name__ == "__main__":
    main()
