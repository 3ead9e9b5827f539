#!/usr/bin/env bash
# install.sh BUILD: makes, in the current folder, a machine whose GPU is the emulator. kjudge is as it
# was built, but for its nvcc-built kernels. The times mean nothing, but they come by a GPU's path.
set -euo pipefail

rm -rf driver toolkit kjudge
mkdir -p driver toolkit/{bin,lib}
cmake --install "$1" --prefix "$PWD/kjudge" >/dev/null
own=$PWD/kjudge/lib/kjudge
for recipe in "$own"/solutions/*/*.cuda; do
  emulated=${recipe%/*}/emulated/$(basename "$recipe" .cuda).so
  if [[ -s $emulated ]]; then ln -f "$emulated" "${recipe%.cuda}.so"; else rm -f "${recipe%.cuda}".*; fi
  if [[ -e $recipe ]]; then
    sed -i -e 's/^nvcc-missing:.*/nvcc-missing:/' -e '/^nvcc-version: nvcc *$/d' "$recipe"
  fi
done
rm -f "$own/cuda_probe.so"

cp libcuda.so.1 libmock_kernels.so driver/
ln -s libcuda.so.1 driver/libnvidia-ml.so.1
ln -s "$own/emulator/libkjudge_cudart.so" driver/
runtime=$(sed -n 's/^needs: libcudart\.so\.//p' "$own/cuda_probe.cuda")
for major in "$runtime" $((runtime - 1)); do ln -s ../../driver/libcuda.so.1 "toolkit/lib/libcudart.so.$major"; done
ln -s "$own/emulator/libkjudge_cublas.so" "toolkit/lib/libcublas.so.$runtime"
ln -s "$own/emulator/libkjudge_cufft.so" "toolkit/lib/libcufft.so.$((runtime - 1))"
ln -s "$own/emulator/libkjudge_nccl.so" toolkit/lib/libnccl.so.2
for recipe in "$own"/solutions/*/*.cuda; do echo "nvcc-version: nvcc release $runtime.0" >>"$recipe"; done

cat >toolkit/bin/nvcc <<TEXT
#!/usr/bin/env bash
major=$runtime
if [[ \${MOCK_GPU:-} == *older* ]]; then major=\$((major - 1)); fi
words=(--headers='$(sed -n 's/^KJUDGE_CUDA_INCLUDE:PATH=//p' "$1/CMakeCache.txt")' -O2 -fno-sanitize=all)
for word; do
  case \$word in
    --version) exec echo "Cuda compilation tools, release \$major.0, mock" ;;
    --dependency-output=*) words+=("--depfile=\${word#*=}") ;;
    */probe.cu) if [[ \${MOCK_GPU:-} == *no_probe* ]]; then exit 1; else words+=("\$word"); fi ;;
    -I* | -isystem | -o | /*) words+=("\$word") ;;
  esac
done
exec '$own/emulator/kjudge-emulate-cuda' "\${words[@]}"
TEXT
chmod +x toolkit/bin/nvcc
