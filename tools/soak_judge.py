"""Puts many solutions through one kjudge.Judge, with crashes and hangs among them, and exits 1 if
it leaks a process, a descriptor, a file or memory. See docs/python-api.md.
"""

import argparse
import contextlib
import ctypes
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import kjudge

_PR_SET_CHILD_SUBREAPER = 36
_MEMORY_SLACK_KIB = 2048
_RIGHT = "return np.ascontiguousarray(x.argmin(dim)).reshape(x.argmin(dim).shape)"
# The body of a solution, and the kind of its result.
_SOLUTIONS = [
    (_RIGHT, "pass"),
    ("return x.argmax(dim)", "wrong_answer"),
    ("raise ValueError('no')", "crash"),
    ("ctypes.string_at(8)", "crash"),
    ("os._exit(3)", "crash"),
    ("while True: pass", "timeout"),
    ("x.flat[0] = 0", "violation"),
    ("return (", "compile_error"),
    ("raise NotImplementedError", "unsupported"),
    (f"os.fork() or time.sleep(1000); {_RIGHT}", "pass"),
    ("os.fork() or time.sleep(1000); os.abort()", "crash"),
    (f"open(os.environ['KJUDGE_COMPILE_CACHE'] + '/kept', 'w'); {_RIGHT}", "pass"),
]


class Holdings(NamedTuple):
    """Of this process and all that descend from it."""

    processes: int
    descriptors: int
    files: int
    memory_kib: int


def _status(process: int) -> dict[str, str]:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def _family() -> dict[int, dict[str, str]]:
    """Waits for the orphans that have ended, as init would."""
    everyone = {}
    for process in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            everyone[process] = _status(process)
    family = [os.getpid()]
    for parent in family:
        for process, status in everyone.items():
            is_ours = parent == os.getpid()
            if int(status["PPid"]) == parent and not (
                is_ours and os.waitpid(process, os.WNOHANG)[0]
            ):
                family.append(process)
    return {process: everyone[process] for process in family}


def holdings(folder: Path) -> Holdings:
    time.sleep(0.3)  # For those that were killed to go.
    family = _family()
    return Holdings(
        processes=len(family),
        descriptors=sum(len(os.listdir(f"/proc/{process}/fd")) for process in family),
        files=len(list(folder.rglob("*"))),
        memory_kib=sum(
            int(status.get(key, "0").split()[0])
            for status in family.values()
            for key in ("RssAnon", "RssShmem", "VmSwap")
        ),
    )


def check_all(judge: kjudge.Judge, numbers: range) -> None:
    for number in numbers:
        body, kind = _SOLUTIONS[number % len(_SOLUTIONS)]
        source = "import ctypes, os, time\nimport numpy as np\n"
        source += f"def solution(x, dim=None):  # {number}\n    {body}\n"
        limit_s = 0.05 if kind == "timeout" else 30
        result = judge.check(source=source, timeout=limit_s, compile_timeout=limit_s)
        if result.kind != kind:
            sys.exit(f"check {number} gave {result.kind}, not {kind}:\n{source}\n{result.cause}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=1000)
    parser.add_argument("--sandbox", action="store_true")
    options = parser.parse_args()
    # A process that lost its parent is then still counted.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    # Both counts come after whole rounds, when the same few sources are the latest.
    settled = 2 * len(_SOLUTIONS)
    total = settled + max(-(-(options.checks - settled) // len(_SOLUTIONS)), 1) * len(_SOLUTIONS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cache/builds").mkdir(parents=True)
        (folder / "cache/builds" / ("python-sandboxed" if options.sandbox else "python")).mkdir()
        os.environ.update(KJUDGE_CACHE=str(folder / "cache"), TMPDIR=name)
        before = holdings(folder)
        with kjudge.Judge("argmin", filter="^small-8x1000", sandbox=options.sandbox) as judge:
            check_all(judge, range(settled))
            early = holdings(folder)
            check_all(judge, range(settled, total))
            late = holdings(folder)
        closed = holdings(folder)
    rows = {"before": before, f"after {settled}": early, f"after {total}": late, "closed": closed}
    for label, row in {"": Holdings._fields, **rows}.items():
        print(f"{label:<12}", *(f"{cell:>12}" for cell in row))
    if (
        late[:3] != early[:3]
        or closed[:3] != before[:3]
        or late.memory_kib > early.memory_kib + _MEMORY_SLACK_KIB
    ):
        sys.exit("It leaks.")
    print("Nothing leaked.")


if __name__ == "__main__":
    main()
