# shellcheck shell=bash
# `./run.sh wheel`: builds the wheel, and bundles the libraries that it needs.
# shellcheck disable=SC2154  # cache_dir comes from packages.sh

# The machine that runs the wheel has these or lacks them; they are never bundled.
unbundled_libraries=('libcublas*' 'libcudart*' 'libcufft*' 'libmpi.so*')

# Every bundled libNAME... must have a notice, by the start of NAME. cmake/notices.cmake installs them.
require_notices() {
  local files libraries notices library notice
  files=$("$1" -m zipfile --list "$2" | cut -d' ' -f1)
  mapfile -t libraries < <(sed -n 's|^kjudge/lib/kjudge/vendor/[a-z]*/lib\([^/]*\.so\).*|\1|p' <<<"$files")
  mapfile -t notices < <(sed -n 's|^kjudge/share/doc/kjudge/notices/\(.*\)\.txt$|\1|p' <<<"$files")
  for library in "${libraries[@]}"; do
    for notice in "${notices[@]}"; do
      if [[ $library == "$notice"* ]]; then continue 2; fi
    done
    say "the wheel would bundle lib$library without its notice (see cmake/notices.cmake)"
    exit 3
  done
}

# build_wheel SOURCE BUILD DIST
build_wheel() {
  local requirements=$1/scripts/wheel-requirements.txt tools drafts=$2/wheels log=$2/wheel.log
  tools=$cache_dir/wheel-tools-$(cksum <"$requirements" | cut -d' ' -f1)
  if [[ ! -x $tools/bin/auditwheel ]]; then
    python3 -c 'import ensurepip' 2>/dev/null || require_packages python3 python3-venv
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
  fi
  rm -rf -- "$drafts"
  say "building the wheel; the first time takes some minutes, and $log follows it"
  # The backend would choose the compilers under other names than CMake does, and so miss ccache.
  if ! {
    CC=${CC:-cc} CXX=${CXX:-c++} CMAKE_ARGS=${KJUDGE_CMAKE_OPTIONS:-} CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
      "$tools/bin/pip" wheel "$1" --verbose --no-deps --no-build-isolation \
      --config-settings "build-dir=$2" --wheel-dir "$drafts" &&
      PATH=$tools/bin:$PATH auditwheel repair "$drafts"/kjudge-*.whl --wheel-dir "$drafts/repaired" \
        --lib-sdir /lib/kjudge/vendor/bundled "${unbundled_libraries[@]/#/--exclude=}"
  } >"$log" 2>&1; then
    tail -n 60 "$log" >&2
    say "the wheel did not build"
    exit 3
  fi
  require_notices "$tools/bin/python" "$drafts"/repaired/kjudge-*.whl
  if grep -q '^gpu-missing: .' "$2/share/kjudge/cuda.txt"; then
    say "this wheel cannot use a GPU: $(sed -n 's/^gpu-missing: //p' "$2/share/kjudge/cuda.txt")"
  fi
  mkdir -p "$3"
  rm -f -- "$3"/kjudge-*.whl
  mv -- "$drafts"/repaired/kjudge-*.whl "$3"
  ls -- "$3"/kjudge-*.whl
}
