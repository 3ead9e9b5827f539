#!/usr/bin/env bash
# try_wheel.sh WHEEL [SUITE [OPTION...]]: installs the wheel with no index, away from the checkout, and uses it.
#
# With a SUITE, such as bookworm, that is done as an ordinary user with no network, in a new tree
# that has only Python and g++, and the whole tour is run. That takes root and debootstrap, to which
# the OPTIONs go: --components=main,universe for Ubuntu.
set -euo pipefail

# use_wheel WHEEL [tour]: in an empty folder.
use_wheel() {
  export HOME=$PWD/home
  unset XDG_CACHE_HOME KJUDGE_CACHE KJUDGE_PYTHON
  python3 -m venv venv
  venv/bin/pip install --quiet --no-index "$1"
  export PATH=$PWD/venv/bin:$PATH

  kjudge new argmin --output mine.cpp
  kjudge run argmin --solution mine.cpp --json mine.json
  kjudge new --problem own >/dev/null
  kjudge check own
  rm kjudge.json

  python - <<'TEXT'
import pathlib, kjudge
assert pathlib.Path(kjudge.__file__).with_name("py.typed").exists()
with kjudge.Judge("argmin", filter="^small") as judge:
    assert judge.check("mine.cpp").passed
    result = judge.check(source="def solution(:", language="python")
    assert (result.verdict, result.kind) == ("fail", "compile_error"), result
TEXT

  # It takes its own interpreter, which here has no NumPy, and says so.
  (kjudge check argmin --solution numpy_argmin || true) | grep -F "$PWD/venv/bin/python"

  local status=0
  CUDA_VISIBLE_DEVICES=-1 kjudge run --device cuda --suite gpu --require cuda || status=$?
  ((status == 3))

  if [[ ${2:-} == tour ]]; then kjudge run --json tour.json; fi
  python3 - ./*.json <<'TEXT'
import json, sys
for path in sys.argv[1:]:
    timed = {(r["problem"], r["solution"]) for r in json.load(open(path))["results"] if "time" in r}
    name, count = ("cpu", 6) if "tour" in path else ("mine", 1)
    assert sum(solution == name for _, solution in timed) == count, timed
TEXT
}

wheel=$(readlink -f -- "$1")
work=$(mktemp -d)
trap 'rm -rf --one-file-system -- "$work"' EXIT

(($(stat --format %s "$wheel") < 45 << 20)) || { echo "The wheel is over 45 MiB." >&2; exit 1; }
python3 -m zipfile --extract "$wheel" "$work/unpacked"
if grep -rlF "$(cd -- "$(dirname -- "$0")/.." && pwd)/" "$work/unpacked"; then
  echo "Those files name the checkout." >&2
  exit 1
fi

if (($# == 1)); then
  (cd "$work" && use_wheel "$wheel")
else
  debootstrap --variant=minbase --include=python3,python3-venv,g++ \
    "${@:3}" "$2" "$work/tree" >"$work/debootstrap.log" || { tail "$work/debootstrap.log" >&2; exit 1; }
  install -d -o 1000 -g 1000 "$work/tree/work"
  install -m 644 "$wheel" "$work/tree/"
  unshare --mount --net --pid --fork --root "$work/tree" --wd /work --mount-proc \
    setpriv --reuid 1000 --regid 1000 --clear-groups env -i PATH=/usr/bin:/bin \
    bash -euo pipefail -c "$(declare -f use_wheel); use_wheel /${wheel##*/} tour"
fi
echo "The wheel works."
