"""Times the checks of a PyTorch solution to argmin through one kjudge.Judge, beside the command's.
See docs/python-api.md.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import kjudge

SOURCE = """import torch
def solution(x, dim=None, keepdim=False):
    return torch.argmin(x, dim=dim, keepdim=keepdim).contiguous()
"""


def seconds(check: Callable[[], object]) -> float:
    start = time.perf_counter()
    if not check():
        sys.exit("the solution did not pass")
    return time.perf_counter() - start


def measure(path: Path, sandbox: bool, checks: int) -> None:
    command = [sys.executable, "-m", "kjudge", "check", "argmin", "--solution", str(path)]
    command += ["--sandbox"] * sandbox
    cold = seconds(lambda: subprocess.run(command, capture_output=True).returncode == 0)
    with kjudge.Judge("argmin", sandbox=sandbox) as judge:
        first, *later = (
            seconds(lambda: judge.check(source=f"{SOURCE}# {time.time()}"))
            for _ in range(checks + 1)
        )
    print(
        f"sandbox={sandbox}: the command {cold:.2f} s; a Judge's first check {first:.2f} s,"
        f" then a median of {statistics.median(later):.2f} s and at most {max(later):.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=10)
    checks = parser.parse_args().checks
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mine.py"
        path.write_text(SOURCE)
        for sandbox in (False, True):
            measure(path, sandbox, checks)


if __name__ == "__main__":
    main()
