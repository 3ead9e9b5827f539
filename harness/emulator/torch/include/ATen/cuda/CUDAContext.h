#pragma once

#include <emulated/torch/cuda.hpp>

// NVIDIA's Python packages have cuBLAS's headers apart from the runtime's.
#if __has_include(<cublas_api.h>)
#include <cublas_v2.h>

#define TORCH_CUDABLAS_CHECK(call) ::c10::cuda::check_cublas(call)

namespace c10::cuda::inline emulated {

inline void check_cublas(cublasStatus_t status) {
  TORCH_CHECK(status == CUBLAS_STATUS_SUCCESS, "cuBLAS error ", static_cast<int>(status));
}

inline cublasHandle_t getCurrentCUDABlasHandle() {
  static std::array<cublasHandle_t, INT8_MAX> handles;
  cublasHandle_t& handle = handles.at(current_device());
  if (handle == nullptr) check_cublas(cublasCreate(&handle));
  check_cublas(cublasSetStream(handle, getCurrentCUDAStream()));
  return handle;
}

}  // namespace c10::cuda::inline emulated
#endif
