# shellcheck shell=bash
# The system packages that kjudge needs, and their installation. Sourced by run.sh and .ci/run.

# shellcheck disable=SC2034  # used by the scripts that source this one
build_packages=(
  g++ cmake make ninja-build pkg-config procps
  libbenchmark-dev libboost-context-dev libboost-program-options-dev libdlpack-dev libfmt-dev
  libarchive-dev libhwy-dev libre2-dev libseccomp-dev libssl-dev nlohmann-json3-dev
  libfftw3-dev libfftw3-mpi-dev libopenmpi-dev openmpi-bin
)
# shellcheck disable=SC2034
test_packages=(libgtest-dev libvalijson-dev)
# What the wheel's static libarchive links.
# shellcheck disable=SC2034
wheel_packages=(libacl1-dev libbz2-dev liblz4-dev liblzma-dev libxml2-dev libzstd-dev nettle-dev zlib1g-dev)
# shellcheck disable=SC2034
cache_dir=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/kjudge
may_install=true

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

# Installs those of the named packages that are missing, or exits with status 3 and says why not.
# Without dpkg nothing can be told, and it is left to CMake to find what is there.
require_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then return; fi
  local installed missing=() package as_root=() log
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || missing+=("$package")
  done
  if ((${#missing[@]} == 0)); then return; fi

  say "these packages are missing: ${missing[*]}"
  if [[ $(id -u) != 0 ]]; then as_root=(sudo); fi
  if [[ $may_install == true ]] && command -v "${as_root[0]:-apt-get}" >/dev/null; then
    log=$(mktemp --tmpdir kjudge-install-XXXXXX.log)
    say "installing them (--no-install declines); $log follows it"
    # One stale repository fails the update, and may not matter to the install.
    "${as_root[@]}" apt-get update -qq >"$log" 2>&1 || true
    if "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --yes --no-install-recommends "${missing[@]}" >>"$log" 2>&1; then return; fi
    tail -n 20 "$log" >&2
    say "the installation failed; Debian 12 and Ubuntu 24.04 are the oldest releases with all of them"
  fi
  say "install them as root, then run this again: apt-get install ${missing[*]}"
  exit 3
}
