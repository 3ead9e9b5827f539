# shellcheck shell=bash
# Installs what CI needs, and lists the parts that its tests may count on. Sourced from the root.
# shellcheck disable=SC2034  # used by the scripts that source this one
# shellcheck source=scripts/packages.sh
source scripts/packages.sh

require_packages "${build_packages[@]}" "${test_packages[@]}" "${wheel_packages[@]}" \
  ccache clang-format-19 clang-tidy-19 libomp-19-dev shellcheck dpkg-dev file git iproute2 \
  python3 python3-venv libbenchmark-tools python3-scipy runsc
# Ubuntu has Chromium only as a snap. Without it, its test is skipped.
if ! command -v chromium >/dev/null && grep -qx ID=debian /etc/os-release; then require_packages chromium; fi
./run.sh peers
"$cache_dir/peers/bin/python" -m pip install --quiet pytest
# A test that needs one of these fails without it, where it would otherwise skip.
parts=torch,jax,numpy,safetensors,pytest,python,mpi,sandbox,tools
if command -v chromium >/dev/null; then parts+=,chromium; fi
if ((EUID == 0)); then parts+=,network-namespaces,gvisor; fi
cuda_parts=
cuda_options=
if command -v nvcc >/dev/null; then
  cuda_parts=,cuda-emulator,nvcc,nccl,triton
  # Apart from the peers' packages, where torch.compile would import it at every start.
  [[ -d $cache_dir/triton/triton ]] ||
    "$cache_dir/peers/bin/python" -m pip install --quiet --no-deps --target "$cache_dir/triton" triton==3.6.0
  cuda_options=-DKJUDGE_NVCC=ON
else
  echo "There is no nvcc on PATH, so the CUDA solutions are not compiled for a GPU."
fi
