"""Runs clang-tidy on every file of a build, except those that passed before with the same inputs.

clang-tidy spends nearly all its time in the libraries' headers, so files with the same flags are
linted as one translation unit. Where their private names clash, the group is split.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER [PATH_PREFIX...]
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
# Warnings are the compiler's job. A Highway kernel is the same text for every target.
EXTRA_FLAGS = ["-w", "-DHWY_COMPILE_ONLY_STATIC"]
GROUP_SIZE = 24


@dataclass(frozen=True)
class Unit:
    file: Path
    compiler: str
    flags: tuple[str, ...]
    passed: Path  # Exists once this file has passed with these inputs.


def run(command: list[str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, capture_output=True, text=True, check=False)


@functools.cache
def fingerprint(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def members_of(entry: dict[str, str]) -> list[dict[str, str]]:
    """The entry itself, or one for each file that a unity build has joined in it."""
    if not entry["file"].endswith(".cxx"):
        return [entry]
    names = re.findall(r'^#include "(.*)"', Path(entry["file"]).read_text(), re.MULTILINE)
    return [{**entry, "file": name} for name in names]


def unit_of(entry: dict[str, str], cache: Path, version: str) -> Unit:
    compiler, *words = shlex.split(entry["command"])
    flags = [word for word in words[: words.index("-o")] if not word.endswith("_EXPORTS")]
    rule = run([compiler, *flags, "-M", entry["file"]])
    included = shlex.split(rule.stdout.replace("\\\n", " "))[1:]
    parts = [version, fingerprint(ROOT / ".clang-tidy"), *flags, *EXTRA_FLAGS, rule.stderr]
    parts += [fingerprint(Path(name)) for name in included]
    key = hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()
    return Unit(Path(entry["file"]), compiler, tuple(flags), cache / key)


def groups_of(units: list[Unit]) -> list[list[Unit]]:
    alike: dict[object, list[Unit]] = defaultdict(list)
    for unit in sorted(units, key=lambda unit: unit.file):
        # A test has such lines only in the files that it writes.
        code = "" if unit.file.stem.endswith("_test") else unit.file.read_text()
        is_entry = re.search(r"^int (main|kj_run)\(", code, re.MULTILINE)
        family = unit.file.relative_to(ROOT).parts[:2]
        if family[0] == "reference":
            family = ("problems", unit.file.stem)
        is_alone = unit.file.suffix == ".c" or (is_entry and family[0] != "solutions")
        is_judge = family[0] == "harness" and family[1] != "emulator"
        alike[unit.file if is_alone else (unit.flags, family[0] if is_judge else family)].append(
            unit
        )
    groups = [
        members[start : start + GROUP_SIZE]
        for members in alike.values()
        for start in range(0, len(members), GROUP_SIZE)
    ]
    return sorted(groups, key=len, reverse=True)


def lint(group: list[Unit]) -> bool:
    flags = [*group[0].flags, *EXTRA_FLAGS]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{unit.file}"  // NOLINT\n' for unit in group)
        joined.flush()
        source = joined.name if len(group) > 1 else str(group[0].file)
        # With one check that reads no syntax tree, this only asks whether the group compiles.
        trial = [*TIDY, "--checks=-*,readability-duplicate-include", "--header-filter=^$"]
        if len(group) > 1 and run([*trial, source, "--", *flags]).returncode != 0:
            halves = group[: len(group) // 2], group[len(group) // 2 :]
            return all([lint(half) for half in halves])  # Both must run.
        result = run([*TIDY, source, "--", *flags])
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    for unit in group:
        unit.passed.touch()
    return True


def main(build: str, cache: str, *prefixes: str) -> int:
    Path(cache).mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()[0]
    wanted = tuple(str(ROOT / prefix) for prefix in prefixes or [""])
    entries = {
        entry["file"]: entry
        for compiled in json.loads(Path(build, "compile_commands.json").read_text())
        for entry in members_of(compiled)
        if entry["file"].endswith((".cpp", ".c")) and entry["file"].startswith(wanted)
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units = list(pool.map(lambda entry: unit_of(entry, Path(cache), version), entries.values()))
        stale = [unit for unit in units if not unit.passed.exists()]
        is_clean = all(list(pool.map(lint, groups_of(stale))))
    outcome = "no findings" if is_clean else "see the findings above"
    print(f"clang-tidy: {len(stale)} of {len(units)} files had changed; {outcome}")
    return 0 if is_clean and units else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
