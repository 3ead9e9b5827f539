"""Measures how often the gate is wrong, with real kernels. See docs/regressions.md.

Both sides are one shipped kernel behind slowed.c, which makes the slow side take 5% longer. The
other new side differs from the old in its code, but not in its speed.
"""

import argparse
import collections
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure_timing import spinning

ROOT = Path(__file__).resolve().parent.parent
KJUDGE = ROOT / "build/bin/kjudge"


def build(folder: Path, name: str, problem: str, share: float) -> Path:
    kernel = ROOT / "build/lib/kjudge/solutions" / problem / "cpu.so"
    built = folder / f"{name}.so"
    flags = [f"-I{ROOT / 'build/include'}", f'-DKERNEL="{kernel}"', f"-DSHARE={share}"]
    subprocess.run(
        ["cc", "-O2", "-shared", "-fPIC", *flags, ROOT / "tools/slowed.c", "-o", built], check=True
    )
    return built


def gate(arguments: list[object]) -> str:
    """What one run of `ab` or `compare` comes to."""
    ran = subprocess.run([KJUDGE, *map(str, arguments), "--json", "-"], capture_output=True)
    if not ran.stdout:
        sys.exit(ran.stderr.decode())
    outcomes = {one["outcome"] for one in json.loads(ran.stdout)["comparisons"]}
    if ran.returncode != 0:
        return f"exit {ran.returncode}"
    return "faster" if "faster" in outcomes else "unsure" if "unsure" in outcomes else "same"


def measure_ab(label: str, arguments: list[object], runs: int) -> None:
    counts: collections.Counter[str] = collections.Counter()
    seconds = []
    for done in range(1, runs + 1):
        start = time.monotonic()
        counts[gate(["ab", *arguments])] += 1
        seconds.append(time.monotonic() - start)
        took = f"{sum(seconds) / done:.1f} s a run, {max(seconds):.1f} at most"
        print(f"ab, {label}: {dict(counts)} of {done}; {took}", flush=True)


def measure_compare(folder: Path, sides: list[Path], options: list[str], runs: int) -> None:
    """Each stored report is compared with those of the next five turns."""
    for turn in range(runs):
        for side in sides:
            report = folder / f"{side.stem}-{turn}.json"
            command = [KJUDGE, "run", *options, "--solution", side, "--json", report]
            subprocess.run(list(map(str, command)), check=True, capture_output=True)
    pairs = [(turn, (turn + step) % runs) for turn in range(runs) for step in range(1, 6)]
    for side in sides:
        counts = collections.Counter(
            gate(
                [
                    "compare",
                    folder / f"{sides[0].stem}-{old}.json",
                    folder / f"{side.stem}-{new}.json",
                ]
            )
            for old, new in pairs
        )
        print(f"compare, {side.stem}: {dict(counts)} of {len(pairs)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problem", default="cdist_backward")
    parser.add_argument("--filter", default="^([0-9]|small)", help="the default keeps timed cases")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--budget", help="the default is that of `ab`")
    parser.add_argument("--only", choices=["as_fast", "slowed"], help="for `ab`")
    parser.add_argument("--busy", action="store_true", help="with a process spinning beside it")
    parser.add_argument("--compare", action="store_true", help="measure `compare` and not `ab`")
    parser.add_argument("--keep", type=Path, help="a folder for the reports of --compare")
    chosen = parser.parse_args()
    options = [chosen.problem, "--filter", chosen.filter]
    with tempfile.TemporaryDirectory() as name, spinning(1 if chosen.busy else 0):
        old, same, slow = (
            build(Path(name), side, chosen.problem, share)
            for side, share in (("old", 0), ("as_fast", 1e-9), ("slowed", 0.05))
        )
        if chosen.compare:
            measure_compare(chosen.keep or Path(name), [same, slow], options, chosen.runs)
            return
        for new in (same, slow):
            if chosen.only in (None, new.stem):
                budget = ["--budget", chosen.budget] if chosen.budget else []
                measure_ab(new.stem, [*options, old, new, *budget, "--fail-fast"], chosen.runs)


if __name__ == "__main__":
    main()
