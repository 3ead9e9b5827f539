"""Times `cpu` beside every peer on cases drawn by a seed. See docs/results.md."""

from __future__ import annotations

import argparse
import collections
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from headline_shapes import MAKERS, cases_of

ROOT = Path(__file__).resolve().parent.parent
PEERS = {
    "argmin": ["numpy_argmin", "torch_eager", "torch_compile", "jax_jit"],
    "mvn_log_prob": ["torch_eager", "torch_compile", "jax_jit"],
    "cdist_backward": ["torch_eager", "torch_matmul", "torch_compile", "jax_jit"],
    "distributed_irfft2": ["fftw_mpi", "torch_gloo"],
}


def run(problem: str, chosen: argparse.Namespace, options: list[str]) -> Path:
    file: Path = chosen.keep / f"{problem}.jsonl"
    report = file.with_suffix(".json")
    cases = cases_of(problem, chosen.seed, chosen.cases)
    file.write_text("".join(json.dumps(case) + "\n" for case in cases))
    peers = [] if chosen.no_peers else PEERS.get(problem, ["torch_eager", "torch_compile"])
    command = [str(chosen.kjudge), "run", problem, "--case", str(file), "--json", str(report)]
    command += ["--no-baseline", "--time-partial", "--no-shrink", "--timeout", "120", *options]
    for solution in ["cpu", *peers]:
        command += ["--solution", solution]
    ran = subprocess.run(command, capture_output=True, text=True)
    if ran.returncode > 1:
        sys.exit(ran.stdout + ran.stderr)
    return report


def summarise(problem: str, report: Path) -> None:
    by_case: dict[str, dict[str, Any]] = collections.defaultdict(dict)
    for result in json.loads(report.read_text())["results"]:
        if "time" in result:
            by_case[result["case"]][result["solution"]] = result
        elif result["solution"] == "cpu":
            sys.exit(f"{result['case']}: {result['verdict']}: {result.get('cause')}")
    leads, shares = [], []
    for name, results in by_case.items():
        own = results.pop("cpu")
        seconds = own["time"]["median_s"]
        shares.append(own["roofline"]["floor_s"] / seconds)
        line = (
            f"  {name:72} {1e3 * seconds:8.3f} ms {shares[-1]:5.0%} of {own['roofline']['bound']}"
        )
        if with_exchange_s := own["roofline"].get("with_exchange_s"):
            line += f", {with_exchange_s / seconds:.0%} with the exchange"
        if results:
            peer_s, peer = min((one["time"]["median_s"], name) for name, one in results.items())
            leads.append(peer_s / seconds)
            line += f", {leads[-1]:.2f}x {peer}"
        print(line)
    line = f"{problem}: {statistics.geometric_mean(shares):.0%} of the roofline"
    line += f", least {min(shares):.0%}"
    if leads:
        line += (
            f"; {statistics.geometric_mean(leads):.2f}x the fastest peer, least {min(leads):.2f}x"
        )
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to kjudge.")
    parser.add_argument("--problem", action="append", choices=list(MAKERS))
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--cases", type=int, default=10, help="for each problem")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--kjudge", type=Path, default=ROOT / "build/bin/kjudge")
    parser.add_argument("--keep", type=Path, default=ROOT / "results/local/headline")
    chosen, options = parser.parse_known_args()
    chosen.keep.mkdir(parents=True, exist_ok=True)
    for problem in chosen.problem or MAKERS:
        summarise(problem, run(problem, chosen, options))


if __name__ == "__main__":
    main()
