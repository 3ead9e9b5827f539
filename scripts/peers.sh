# shellcheck shell=bash
# `./run.sh peers`: an environment with CPU PyTorch, JAX and NumPy, where kjudge looks for one.
# shellcheck disable=SC2154  # cache_dir comes from packages.sh

peers_packages=(numpy safetensors packaging pyyaml einops)

peers_versions() {
  "$1/bin/python" -c 'import einops, jax, numpy, torch, yaml; print(f"PyTorch {torch.__version__}, JAX {jax.__version__} and NumPy", numpy.__version__)' 2>/dev/null
}

peers_by_conda() {
  local tool newest channel=(--override-channels --channel conda-forge)
  for tool in micromamba mamba conda; do
    command -v "$tool" >/dev/null || continue
    say "installing PyTorch from conda-forge with $tool, and JAX with pip (about 450 MB to download)"
    # Left to itself, the solver takes the newest Python, and whichever PyTorch that has.
    newest=$("$tool" search --json "${channel[@]}" pytorch-cpu | grep -Po '"version": *"\K[0-9.]+(?=")' | sort -V | tail -n 1)
    "$tool" create --yes --quiet --prefix "$1" "${channel[@]}" "pytorch-cpu=$newest" "${peers_packages[@]}" pip >&2 || return
    # conda-forge's JAX and PyTorch seldom agree on the libraries that they share.
    "$1/bin/python" -m pip install --quiet jax >&2
    return
  done
  return 1
}

peers_by_pip() {
  python3 -c 'import ensurepip' 2>/dev/null || require_packages python3 python3-venv
  say "installing PyTorch, JAX and NumPy with pip"
  python3 -m venv "$1" && "$1/bin/python" -m pip install --quiet "${peers_packages[@]}" jax >&2 || return
  # The default index has only the CUDA build of PyTorch, which works but takes gigabytes.
  "$1/bin/python" -m pip install --quiet --retries 1 --index-url https://download.pytorch.org/whl/cpu torch >&2 ||
    "$1/bin/python" -m pip install --quiet torch >&2
}

set_up_peers() {
  local folder=$cache_dir/peers method versions
  # One that has PyTorch is added to, and never removed: there may be no network to replace it.
  if ! peers_versions "$folder" >/dev/null && "$folder/bin/python" -c 'import torch' 2>/dev/null &&
    ! "$folder/bin/python" -m pip install --quiet "${peers_packages[@]}" jax >&2; then
    say "could not add ${peers_packages[*]} and jax to $folder"
    exit 3
  fi
  for method in true peers_by_conda peers_by_pip; do
    if "$method" "$folder" && versions=$(peers_versions "$folder"); then
      say "$versions are in $folder, where kjudge finds them"
      return
    fi
    rm -rf -- "$folder"
    mkdir -p "$cache_dir"
  done
  say "could not install PyTorch, JAX and NumPy; an interpreter of your own can be given with --python"
  exit 3
}
