"""Counts the honest and mistaken kernels of tests/bounds/functions that derived bounds reject.

Usage: PYTHON tools/measure_bounds.py BUILD_FOLDER [--seeds N] [--only REGEX]

PYTHON must have PyTorch and NumPy. It exits 1 if an honest kernel is rejected, or if fewer than 98%
of the mistakes are.
"""

import argparse
import importlib
import itertools
import json
import os
import queue
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import torch

ROOT = Path(__file__).resolve().parent.parent
FUNCTIONS = ROOT / "tests/bounds/functions"
sys.path += [str(FUNCTIONS), str(ROOT / "harness/worker/python")]
sys.dont_write_bytecode = True
ALLCLOSE_TRIALS = 5
FREE_CPUS: "queue.Queue[int]" = queue.Queue()
SOLUTION = """import functools, sys
sys.path.append({folder!r})
from kjudge_arrays import contiguous
from {function} import {kernel} as kernel

@functools.wraps(kernel)
def solution(*tensors, **attrs):
    result = kernel(*tensors, **attrs)
    return result if result is None else contiguous(result)
"""


class Trial(NamedTuple):
    method: str
    function: str
    kernel: str
    is_honest: bool
    is_rejected: bool
    note: str = ""
    share_of_bound: float = 0


def kernels_of(function: str) -> dict[Any, bool]:
    """Each with whether it is honest."""
    module = importlib.import_module(function)
    return dict.fromkeys(module.HONEST, True) | dict.fromkeys(module.MISTAKES, False)


def by_kjudge(options: argparse.Namespace, function: str, seeds: range) -> list[Trial]:
    kernels = {kernel.__name__: is_honest for kernel, is_honest in kernels_of(function).items()}
    command = [options.build / "tests/check_seeds", sys.executable, FUNCTIONS / f"{function}.py"]
    command += [seeds[0], len(seeds), options.random_cases]
    cpu = FREE_CPUS.get()
    with tempfile.TemporaryDirectory() as folder:
        for kernel in kernels:
            command.append(path := Path(folder, f"{kernel}.py"))
            path.write_text(
                SOLUTION.format(folder=str(FUNCTIONS), function=function, kernel=kernel)
            )
        pinned = ["taskset", "--cpu-list", str(cpu), *map(str, command)]
        ran = subprocess.run(pinned, stdout=subprocess.PIPE, text=True)
    FREE_CPUS.put(cpu)
    results = [json.loads(line) for line in ran.stdout.splitlines()]
    trials = []
    for seed, (kernel, is_honest) in itertools.product(seeds, kernels.items()):
        own = [one for one in results if (one["seed"], one["solution"]) == (seed, kernel)]
        # A mistake counts as caught only by its values, and not by a crash on an odd shape.
        failed = [
            one
            for one in own
            if one["verdict"] == "wrong_answer" or (is_honest and one["verdict"] != "pass")
        ]
        if not own:
            trials.append(Trial("kjudge", function, kernel, is_honest, is_honest, "not judged"))
        elif failed:
            note = f"seed {seed}, {failed[0]['case']}: {failed[0]['cause']}"
            trials.append(Trial("kjudge", function, kernel, is_honest, True, note))
        else:
            worst = max(one["error_ratio"] for one in own)
            trials.append(
                Trial("kjudge", function, kernel, is_honest, False, f"seed {seed}", worst)
            )
    return trials


def by_allclose(function: str, seeds: range) -> list[Trial]:
    """The usual protocol: normal inputs of the benchmark's shape, against the eager reference."""
    problems = importlib.import_module("kjudge_problem")
    problem = problems.Problem(FUNCTIONS / f"{function}.py")
    importlib.import_module("kjudge_survey").Survey(problem)  # For valid indices and ranges.
    case = problems.Case(problem.cases[0]["inputs"], problem.examples[0].attrs)
    trials = []
    for seed in seeds:
        torch.manual_seed(seed)
        rejected = set()
        for _ in range(ALLCLOSE_TRIALS):
            inputs = []
            for one in case.inputs:
                dtype = getattr(torch, one["dtype"])
                inputs.append(
                    torch.randn(one["shape"], dtype=dtype if dtype.is_complex else None).to(dtype)
                )
            problem.adjust(case, inputs, ["normal"] * len(inputs))
            right = problem.outputs([one.clone() for one in inputs], case.attrs)
            for kernel in kernels_of(function):
                copies = [one.clone() for one in inputs]
                result = kernel(*copies, **case.attrs)
                got = [copies[place] for place in sorted(problem.mutated)] or (
                    list(result) if isinstance(result, tuple) else [result]
                )
                for tolerance in (1e-2, 1e-4):
                    pairs = (map(problem.library.widened, pair) for pair in zip(got, right))
                    if not all(torch.allclose(a, b, tolerance, tolerance) for a, b in pairs):
                        rejected.add((tolerance, kernel))
        trials += [
            Trial(
                f"allclose {tolerance:.0e}",
                function,
                kernel.__name__,
                is_honest,
                (tolerance, kernel) in rejected,
            )
            for tolerance in (1e-2, 1e-4)
            for kernel, is_honest in kernels_of(function).items()
        ]
    return trials


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--random-cases", type=int, default=40)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    functions = [path.stem for path in sorted(FUNCTIONS.glob("*.py")) if path.stem != "parts"]
    functions = [function for function in functions if re.search(options.only, function)]
    torch.set_num_threads(1)
    trials = [trial for function in functions for trial in by_allclose(function, seeds)]
    for cpu in os.sched_getaffinity(0):
        FREE_CPUS.put(cpu)
    with ThreadPoolExecutor(FREE_CPUS.qsize()) as pool:
        for found in pool.map(lambda function: by_kjudge(options, function, seeds), functions):
            trials += found
            for one in found:
                if one.is_honest == one.is_rejected:
                    what = "is rejected" if one.is_honest else "is missed"
                    print(f"{one.function}.{one.kernel} {what}: {one.note}", flush=True)

    counts = Counter((one.method, one.is_honest, one.is_rejected) for one in trials)
    print(f"{len(functions)} functions, {len(seeds)} seeds")
    for method in sorted({one.method for one in trials}):
        honest, mistaken = (
            counts[method, kind, True] + counts[method, kind, False] for kind in (True, False)
        )
        print(
            f"{method}: rejected {counts[method, True, True]} of {honest} honest kernels"
            f" and {counts[method, False, True]} of {mistaken} mistakes"
        )
    shares = {
        f"{one.function}.{one.kernel}": one.share_of_bound
        for one in sorted(trials, key=lambda one: one.share_of_bound)
        if one.is_honest
    }
    nearest = sorted(shares, key=shares.__getitem__, reverse=True)[:12]
    print(
        "Honest kernels' worst shares of a bound:",
        ", ".join(f"{name} {shares[name]:.2f}" for name in nearest),
    )
    is_strict = counts["kjudge", False, True] >= 49 * counts["kjudge", False, False]
    return 0 if is_strict and counts["kjudge", True, True] == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
