#!/usr/bin/env bash
# The logic of the GitHub action, for any CI. Run it in the repository to gate. docs/ci.md lists the
# GATE_ variables that it reads.
set -euo pipefail

kjudge=${GATE_KJUDGE:-$(dirname -- "${BASH_SOURCE[0]}")/../run.sh}
output=${GATE_OUTPUT:-kjudge-reports}
summary=${GITHUB_STEP_SUMMARY:-/dev/null}
branch=${GATE_HISTORY_BRANCH:-}
mkdir -p -- "$output"
output=$(realpath -- "$output")

# Splits at spaces and obeys quotes, but expands nothing.
words() { xargs --no-run-if-empty printf '%s\0' <<<"$1"; }
for text in "${GATE_ARGUMENTS:-}" "${GATE_PROBLEMS:-}"; do words "$text" >/dev/null || exit 2; done
mapfile -d '' arguments < <(words "${GATE_ARGUMENTS:-}")
mapfile -d '' problems < <(words "${GATE_PROBLEMS:-}")

compare_with_base() {
  local base=${GATE_BASE:-} options=(--threshold "${GATE_THRESHOLD:-3%}") problem parents status=0
  # A branch's first push has a base of zeros.
  if [[ -z ${base//0/} ]]; then
    echo "There is no base commit to compare with." | tee -a "$summary"
    return
  fi
  if ! git rev-parse --quiet --verify --end-of-options "$base^{commit}" >/dev/null; then
    git fetch --quiet --depth=1 --end-of-options origin "${base#origin/}" || return 3
    base=$(git rev-parse FETCH_HEAD)
  fi
  # A pull request's merge commit is compared with its first parent, which a shallow clone lacks.
  mapfile -t parents < <(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p')
  if ((${#parents[@]} == 2)); then
    git cat-file -e "${parents[0]}" 2>/dev/null || git fetch --quiet --depth=1 origin "${parents[0]}" || true
  fi
  if [[ ${GITHUB_EVENT_NAME:-${CI_PIPELINE_SOURCE:-}} != push && ${GATE_RECORD:-} != true ]]; then
    options+=(--pull-request)
  fi
  for problem in "${problems[@]}"; do options+=(--problem "$problem"); done
  if [[ -n ${GATE_BUDGET:-} ]]; then options+=(--budget "$GATE_BUDGET"); fi
  if [[ -n ${GATE_THRESHOLDS:-} ]]; then options+=(--thresholds "$GATE_THRESHOLDS"); fi
  if [[ ${GATE_FAIL_UNSURE:-} == true ]]; then options+=(--fail-unsure); fi
  rm -f -- "$output"/gate.{json,html,xml}
  "$kjudge" ab --git "$base" HEAD "${options[@]}" "${arguments[@]}" \
    --json "$output/gate.json" --html "$output/gate.html" --shrink-to "$output/shrunk" || status=$?
  rmdir --ignore-fail-on-non-empty -- "$output/shrunk" 2>/dev/null || true
  if [[ -f $output/gate.json ]]; then
    "$kjudge" report "$output/gate.json" --format markdown >>"$summary"
    "$kjudge" report "$output/gate.json" --output "$output/gate.xml"
  else
    printf '## Inconclusive: kjudge exited with status %d before it had a report\n' "$status" >>"$summary"
  fi
  return "$status"
}

# Commits through an index of its own, so that the checkout stays as it is. A push that loses a race
# is made again on top of the winner.
add_to_branch() {
  local store=$1 parents=() commit
  local -x GIT_INDEX_FILE=$store/.index
  local -x GIT_AUTHOR_NAME=kjudge GIT_AUTHOR_EMAIL=kjudge@example.invalid
  local -x GIT_COMMITTER_NAME=kjudge GIT_COMMITTER_EMAIL=kjudge@example.invalid
  git read-tree --empty || return
  if git fetch --quiet --depth=1 origin "refs/heads/$branch" 2>/dev/null; then
    parents=(-p "$(git rev-parse FETCH_HEAD)")
    git read-tree FETCH_HEAD && git checkout-index --all --force --prefix="$store/" || return
  fi
  "$kjudge" history "$store" --add "$output/run.json" || return
  git -C "$store" --git-dir="$(git rev-parse --absolute-git-dir)" --work-tree=. add --force -- '*.json' || return
  commit=$(git commit-tree "${parents[@]}" -m "Add the times of $(git rev-parse HEAD)" "$(git write-tree)") || return
  git push --quiet origin "$commit:refs/heads/$branch"
}

record_history() {
  local status=0 attempt
  "$kjudge" run "${problems[@]}" "${arguments[@]}" --json "$output/run.json" || status=$?
  if ((status > 1)); then return "$status"; fi
  store=$(mktemp -d)
  trap 'rm -rf -- "$store"' EXIT
  for attempt in 1 2 3 4 5; do
    if (cd "$(git rev-parse --show-toplevel)" && add_to_branch "$store"); then
      "$kjudge" report "$store" --output "$output/history.html"
      return "$status"
    fi
    sleep "$attempt"
  done
  echo "Could not push to $branch. Does the job have the permission contents: write?" >&2
  return 3
}

if [[ $kjudge == */* ]]; then kjudge=$(realpath -- "$kjudge"); fi
verdict=0
compare_with_base || verdict=$?
recorded=0
if [[ -n $branch && ${GATE_RECORD:-} == true ]]; then record_history || recorded=$?; fi
exit $((verdict != 0 ? verdict : recorded))
