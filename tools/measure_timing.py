"""Measures how far `run`'s times can be trusted. See docs/timing.md.

warm: `run --cache warm` over a plain repeated call, as `profile --cache warm` times it.
busy: each time beside four spinning processes to a core, over the time on the quiet machine.
"""

import argparse
import collections
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

KJUDGE = Path(__file__).resolve().parent.parent / "build/bin/kjudge"


@contextlib.contextmanager
def spinning(count: int) -> Iterator[None]:
    # Each in a session of its own, or the scheduler may give them one share between them.
    command = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(command, start_new_session=True) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def kjudge(*arguments: str) -> Any:
    ran = subprocess.run([KJUDGE, *arguments], capture_output=True)
    return json.loads(ran.stdout) if ran.stdout else sys.exit(ran.stderr.decode())


def measure_warm(runs: int, options: list[str]) -> None:
    ratios, shares = collections.defaultdict(list), collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for rows in (64, 128, 256, 512) * runs:
            tensor = {"dtype": "float32", "shape": [rows, 512]}
            case = Path(folder, "case.json")
            case.write_text(json.dumps({"attrs": {"dim": 1}, "inputs": [tensor]}))
            common = ["argmin", "--case", str(case), "--solution", "cpu", "--cache", "warm"]
            common += options
            result = kjudge("run", *common, "--no-baseline", "--json", "-")["results"][0]
            flags = ["--benchmark_format=json", "--benchmark_min_time=0.05"]
            plain_s = 1e-6 * kjudge("profile", *common, *flags)["benchmarks"][0]["real_time"]
            ratios[rows].append(result["time"]["median_s"] / plain_s)
            shares[rows].append(result["roofline"]["fraction"])
    for rows, found in ratios.items():
        print(
            f"{rows}x512: {statistics.median(found):.3f} of a plain call, as the median of {runs}"
            f" pairs ({min(found):.2f} to {max(found):.2f}); at most {max(shares[rows]):.0%} of the"
            " roofline"
        )


def times(options: list[str]) -> dict[str, float]:
    results = kjudge("run", *options, "--json", "-")["results"]
    return {
        f"{one['problem']} {one['solution']} {one['case']}": one["time"]["median_s"]
        for one in results
        if "time" in one
    }


def measure_busy(runs: int, options: list[str]) -> None:
    quiet = times(options)
    with spinning(4 * len(os.sched_getaffinity(0))):
        ratios = [(s / quiet[key], key) for _ in range(runs) for key, s in times(options).items()]
    for ratio, key in sorted(ratios)[-5:]:
        print(f"{ratio:.1f} times the quiet time: {key}")
    print(f"{len(ratios)} times were reported, and {runs * len(quiet) - len(ratios)} withheld")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to kjudge.")
    parser.add_argument("what", choices=["warm", "busy"])
    parser.add_argument("--runs", type=int, default=15)
    chosen, options = parser.parse_known_args()
    (measure_warm if chosen.what == "warm" else measure_busy)(chosen.runs, options)


if __name__ == "__main__":
    main()
