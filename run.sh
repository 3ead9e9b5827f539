#!/usr/bin/env bash
# Installs what is missing, builds kjudge and runs it.
set -euo pipefail

root=$(cd -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")" && pwd)
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
# shellcheck source=scripts/peers.sh
source "$root/scripts/peers.sh"
# shellcheck source=scripts/wheel.sh
source "$root/scripts/wheel.sh"

usage() {
  cat <<'TEXT'
Usage: ./run.sh [--no-install] [COMMAND [ARGUMENTS]]

  ./run.sh                 check and time a tour of the problems, and write a report to results/local/
  ./run.sh test [ARGS]     run the tests; ARGS go to ctest
  ./run.sh peers           set up PyTorch, JAX and NumPy, for Python solutions and peers
  ./run.sh build           only build
  ./run.sh wheel           make a wheel that needs no other package, in dist/
  ./run.sh package         make a .deb for any CPU of this architecture, in build-package/
  ./run.sh ARGS            run kjudge ARGS; `./run.sh help` lists its commands

Each first installs the Debian or Ubuntu packages that are missing, and builds what has changed.
With --no-install it lists the packages and stops.

KJUDGE_BUILD_DIR names another build folder; KJUDGE_CMAKE_OPTIONS adds options for CMake.

Example:
  ./run.sh run argmin --solution mine.cpp
TEXT
}

configure() {
  local options stamp="$build_dir/configured.txt" wanted
  read -ra options <<<"${KJUDGE_CMAKE_OPTIONS:-}"
  # The tests need more packages. A folder that has had them keeps them.
  if grep -qsx KJUDGE_TESTS:BOOL=ON "$build_dir/CMakeCache.txt"; then with_tests=ON; fi
  wanted="$root $build_dir $with_tests"
  # A build folder that was moved or copied still points at the old place.
  if [[ -f $build_dir/CMakeCache.txt ]] &&
    ! grep -qxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$build_dir/CMakeCache.txt"; then
    options+=(--fresh)
  fi
  wanted+=" ${KJUDGE_CMAKE_OPTIONS:-}"
  if [[ -f $build_dir/build.ninja && -f $stamp && $(<"$stamp") == "$wanted" ]]; then return; fi
  say "configuring in $build_dir"
  # A folder that was configured by hand keeps its generator.
  if ! CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$build_dir" -DKJUDGE_UNITY=ON "-DKJUDGE_TESTS=$with_tests" \
    "${options[@]}" >"$build_dir/configure.log" 2>&1; then
    cat "$build_dir/configure.log" >&2
    say "CMake failed. kjudge needs these, by their Debian names: ${build_packages[*]}"
    exit 3
  fi
  printf '%s' "$wanted" >"$stamp"
}

# Shows the build's progress only if it has more than a moment's work to do.
build() {
  local log="$build_dir/build.log" builder
  cmake --build "$build_dir" --target "$1" --parallel "$(nproc)" >"$log" 2>&1 &
  builder=$!
  # A background job ignores Ctrl-C, so pass it on.
  trap 'pkill -TERM -P "$builder" 2>/dev/null; kill "$builder" 2>/dev/null; exit 130' INT TERM
  local ticks=0 step
  while kill -0 "$builder" 2>/dev/null; do
    sleep 0.05
    ticks=$((ticks + 1))
    if ((ticks == 40)); then say "building; the first time takes some minutes"; fi
    if ((ticks < 40 || ticks % 10 != 0)); then continue; fi
    step=$(grep -o '^\[[0-9]*/[0-9]*\]' "$log" | tail -n 1 || true)
    if [[ -t 2 && -z ${NO_COLOR:-} ]]; then
      printf '%-20s\r' "$step" >&2
    elif ((ticks % 600 == 0)); then
      say "building $step"
    fi
  done
  trap - INT TERM
  if ! wait "$builder"; then
    grep -v '^\[[0-9]*/[0-9]*\]' "$log" >&2 || true
    say "the build failed"
    exit 3
  fi
}

prepare_build_dir() {
  require_packages "${build_packages[@]}"
  if ! mkdir -p "$build_dir" || [[ ! -w $build_dir ]]; then
    say "cannot write to $build_dir (set XDG_CACHE_HOME or KJUDGE_BUILD_DIR to a writable folder)"
    exit 3
  fi
}

set_up() {
  prepare_build_dir
  {
    flock 9
    configure
    build "$1"
  } 9>"$build_dir/.lock"
}

if [[ ${1:-} == --no-install ]]; then
  may_install=false
  shift
fi

# A checkout that this user cannot write to is built, and reported on, in the user's cache.
work_dir=$root
if [[ ! -w $root || (-e $root/build && ! -w $root/build) ]]; then
  work_dir="$cache_dir/checkout-$(cksum <<<"$root" | cut -d' ' -f1)"
fi
build_dir=$(readlink -m -- "${KJUDGE_BUILD_DIR:-$work_dir/build}")
with_tests=OFF

case ${1:-} in
  -h | --help) usage ;;
  peers) set_up_peers ;;
  build) set_up kjudge_product ;;
  wheel)
    build_dir=$(readlink -m -- "${KJUDGE_BUILD_DIR:-$work_dir/build-wheel}")
    build_packages+=("${wheel_packages[@]}")
    prepare_build_dir
    {
      flock 9
      build_wheel "$root" "$build_dir" "$work_dir/dist"
    } 9>"$build_dir/.lock"
    ;;
  package)
    build_dir=$(readlink -m -- "${KJUDGE_BUILD_DIR:-$work_dir/build-package}")
    KJUDGE_CMAKE_OPTIONS="-DKJUDGE_NATIVE=OFF ${KJUDGE_CMAKE_OPTIONS:-}"
    build_packages+=(dpkg-dev file)
    set_up kjudge_product
    exec cpack --config "$build_dir/CPackConfig.cmake" -B "$build_dir"
    ;;
  test)
    with_tests=ON
    build_packages+=("${test_packages[@]}")
    set_up all
    exec ctest --test-dir "$build_dir" --output-on-failure --no-tests=error --parallel "$(nproc)" "${@:2}"
    ;;
  *)
    export KJUDGE_COMMAND=$0 KJUDGE_RESULTS=${KJUDGE_RESULTS:-$work_dir/results/local}
    if [[ $0 != */* && -f $0 ]]; then KJUDGE_COMMAND=./$0; fi
    # A first result need not wait for the other five problems, or for CUDA.
    if [[ $# -eq 0 && ! -x $build_dir/bin/kjudge ]]; then
      set_up kjudge_first_stop
      "$build_dir/bin/kjudge" run --device cpu
      say "that was the first problem; the whole tour follows when the rest is built"
    fi
    # Options alone, or nothing at all, mean `run`.
    if [[ $# -eq 0 || ($1 == -* && $1 != --version) ]]; then set -- run "$@"; fi
    set_up kjudge_product
    exec "$build_dir/bin/kjudge" "$@"
    ;;
esac
