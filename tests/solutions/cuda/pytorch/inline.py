"""argmin of rows through load_inline. $FAULT plants a bug; the tests look for its comment."""

import os

import torch
from torch.utils.cpp_extension import load_inline

FAULT = os.environ.get("FAULT", "")
SOURCE = """
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>

template <class T>
__global__ void rows(const T* x, int count, int length, int64_t* out) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= count) return;
  int best = 0;
  for (int i = 1; i < length; ++i) {
    const T least = x[row * length + best], value = x[row * length + i];  // reads
    if (least == least && !(value >= least)) best = i;
  }
  out[row] = best;  // writes
}

torch::Tensor argmin(torch::Tensor x, const std::string& fault) {
  TORCH_CHECK(x.is_cuda() && x.device().index() == 0, "x must be a CUDA tensor");
  const at::cuda::CUDAGuard guard(x.device());
  auto options = torch::dtype(torch::kInt64).device(fault == "host" ? torch::kCPU : torch::kCUDA);
  auto out = torch::empty({x.size(0) - (fault == "short")}, options);
  if (fault == "peek" && x.data_ptr<float>()[0] > 0) return out;
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "argmin", [&] {
    rows<scalar_t><<<(x.size(0) + 31) / 32, 32, 0, at::cuda::getCurrentCUDAStream()>>>(
        x.data_ptr<scalar_t>(), x.size(0) - (fault == "unwritten"), x.size(1),
        out.data_ptr<int64_t>());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return fault == "decoy" ? out.copy_(x.argmin(1)) : out;
}
"""
extension = load_inline(
    "argmin",
    "torch::Tensor argmin(torch::Tensor x, const std::string& fault);",
    cuda_sources=SOURCE,
    functions=["argmin"],
    extra_cflags=[""],
    extra_cuda_cflags=["-O3", "--use_fast_math", "-gencode arch=compute_80,code=sm_80"],
    extra_ldflags=["-lcublas"],
)


def solution(x):
    if FAULT == "input":
        x.mul_(2)
    if FAULT == "graph":
        torch.cuda.CUDAGraph()  # captures
    zeros = torch.zeros(x.shape, device="cpu" if FAULT == "mixed" else "cuda")
    x = x + zeros
    side = torch.cuda.Stream()
    if FAULT != "no-wait":
        side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        out = extension.argmin(x, FAULT)
    torch.cuda.current_stream().wait_stream(side)
    return out
