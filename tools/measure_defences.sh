#!/usr/bin/env bash
# The figures of docs/defences.md: tests/engine/defences/sets.txt under kjudge on several seeds, and under the
# common protocol. Usage: tools/measure_defences.sh [SEEDS], after ./run.sh test.
set -euo pipefail
root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
build=${KJUDGE_BUILD_DIR:-$root/build}

for seed in $(seq "${1:-10}"); do
  echo "kjudge, seed $seed:"
  KJUDGE_TEST_SEED=$seed ctest --test-dir "$build" --parallel "$(nproc)" --tests-regex Defences --output-on-failure |
    grep -E 'tests passed|\*\*\*|Failure|was timed|was refused' || true
done

cmake --build "$build" --target common_protocol >/dev/null
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch"
echo "The common protocol:"
grep -E '^[a-z]' "$root/tests/engine/defences/sets.txt" | while read -r set problem file variants; do
  for variant in $variants; do
    said=$(VARIANT=$variant "$build/bin/common_protocol" "$problem" "$root/tests/solutions/$file" 3>&- | tail -n 1) || true
    [[ $said == accepted ]] || said=rejected
    echo "$set $said $problem $variant" | tee -a verdicts
  done
done
cut -d' ' -f1,2 verdicts | sort | uniq -c
