// All of <torch/extension.h>, with the real pybind11, read as a host compiler reads it.
#pragma once

#define KJ_WHOLE_TORCH 1
#pragma push_macro("__CUDACC__")
#pragma push_macro("__NVCC__")
#undef __CUDACC__
#undef __NVCC__
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDA_ARCH__
#include <torch/extension.h>
#include <torch/library.h>
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__NVCC__")
#pragma pop_macro("__CUDACC__")
