// What is precompiled for PyTorch extensions. It is not rewritten, so CUDA's keywords come last.
#pragma once

// clang-format off
#include <emulated/functions.hpp>

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// Seeing __CUDACC__, these add what kernels use, such as at::Half's conversion to __half. Others
// would include Thrust.
#define __CUDACC__ 1
#include <c10/macros/Macros.h>
#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
#undef __CUDACC__
#define KJ_WITHOUT_TORCH_LIBRARY
#include <torch/types.h>
#undef KJ_WITHOUT_TORCH_LIBRARY

// Extensions count on getting these through <torch/extension.h>.
#include <algorithm>
#include <cfloat>
#include <chrono>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <random>
#include <thread>

#include "module.hpp"

#include <emulated/keywords.hpp>
// clang-format on

// PyTorch has nvcc leave out __half's operators, with which these comparisons are ambiguous. Here
// they stay, since many extensions ask for them back.
namespace c10 {
#define KJ_COMPARE(op)                                            \
  template <class T>                                              \
    requires std::same_as<T, Half> || std::same_as<T, BFloat16>   \
  bool operator op(const T& left, const T& right) {               \
    return static_cast<float>(left) op static_cast<float>(right); \
  }
KJ_COMPARE(==)
KJ_COMPARE(!=)
KJ_COMPARE(<)
KJ_COMPARE(<=)
KJ_COMPARE(>)
KJ_COMPARE(>=)
#undef KJ_COMPARE
}  // namespace c10

// From __restrict__, g++ would assume that no other thread writes while this one waits.
namespace at {
template <class T>
using RestrictPtrTraits = DefaultPtrTraits<T>;
}
