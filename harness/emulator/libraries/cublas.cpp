// cuBLAS's handles, their settings, and its helpers for copies.
#include <mutex>
#include <set>

#include "emulator/libraries/cublas_call.hpp"
#include "emulator/libraries/staging.hpp"

using namespace kj::emulator;
using namespace kj::emulator::blas;

namespace {

std::mutex handles_mutex;
auto& handles = *new std::set<cublasHandle_t>;  // A solution's static destructors may still call.

template <class T>
cublasStatus_t get(const char* name, cublasHandle_t handle, T cublasContext::* setting, T* value) {
  return with_handle(name, handle, [&] {
    require(value != nullptr, "the result is a null pointer");
    *value = handle->*setting;
  });
}

template <class T>
cublasStatus_t set(const char* name, cublasHandle_t handle, T cublasContext::* setting, T value,
                   bool is_valid) {
  return with_handle(name, handle, [&] {
    require(is_valid, "there is no such mode");
    handle->*setting = value;
  });
}

cublasStatus_t copy_matrix(const char* name, Size rows, Size columns, Size element_bytes,
                           const void* from, Size from_leading, void* to, Size to_leading,
                           cudaMemcpyKind kind) {
  if (rows < 0 || columns < 0 || element_bytes <= 0 || from_leading <= 0 || to_leading <= 0) {
    return refused(name, "sizes must not be negative, and strides must be positive",
                   CUBLAS_STATUS_INVALID_VALUE);
  }
  return cudaMemcpy2D(to, to_leading * element_bytes, from, from_leading * element_bytes,
                      rows * element_bytes, columns, kind) == cudaSuccess
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_MAPPING_ERROR;
}

}  // namespace

bool kj::emulator::blas::is_live(cublasHandle_t handle) {
  const std::lock_guard lock(handles_mutex);
  return handles.contains(handle);
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (handle == nullptr)
    return refused(__func__, "the result is a null pointer", CUBLAS_STATUS_INVALID_VALUE);
  const std::lock_guard lock(handles_mutex);
  *handle = *handles.insert(new cublasContext).first;
  return CUBLAS_STATUS_SUCCESS;
}

// Programs often open cuBLASLt beside cuBLAS, and never use it. Its header is large, and may be
// absent.
extern "C" cublasStatus_t cublasLtCreate(cublasHandle_t* handle) { return cublasCreate(handle); }
extern "C" cublasStatus_t cublasLtDestroy(cublasHandle_t handle) { return cublasDestroy(handle); }

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return with_handle(__func__, handle, [&] {
    cudaDeviceSynchronize();  // As documented: it frees device memory.
    const std::lock_guard lock(handles_mutex);
    handles.erase(handle);
    delete handle;
  });
}

cublasStatus_t cublasGetVersion(cublasHandle_t, int* version) {
  if (version == nullptr)
    return refused(__func__, "the result is a null pointer", CUBLAS_STATUS_INVALID_VALUE);
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return set(__func__, handle, &cublasContext::stream, stream, true);
}
cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return get(__func__, handle, &cublasContext::stream, stream);
}
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  return set(__func__, handle, &cublasContext::pointer_mode, mode,
             mode == CUBLAS_POINTER_MODE_HOST || mode == CUBLAS_POINTER_MODE_DEVICE);
}
cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return get(__func__, handle, &cublasContext::pointer_mode, mode);
}
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  const unsigned plain = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  return set(__func__, handle, &cublasContext::math_mode, mode, plain < 16);
}
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return get(__func__, handle, &cublasContext::math_mode, mode);
}
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return set(__func__, handle, &cublasContext::atomics_mode, mode,
             mode == CUBLAS_ATOMICS_ALLOWED || mode == CUBLAS_ATOMICS_NOT_ALLOWED);
}
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  return get(__func__, handle, &cublasContext::atomics_mode, mode);
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t) {
  return with_handle(__func__, handle, [&] {
    require(reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0,
            "the workspace must be aligned to 256 bytes");
  });
}

const char* cublasGetStatusName(cublasStatus_t status) {
#define KJ_STATUS(name) \
  if (status == CUBLAS_STATUS_##name) return "CUBLAS_STATUS_" #name
  KJ_STATUS(SUCCESS);
  KJ_STATUS(NOT_INITIALIZED);
  KJ_STATUS(ALLOC_FAILED);
  KJ_STATUS(INVALID_VALUE);
  KJ_STATUS(ARCH_MISMATCH);
  KJ_STATUS(MAPPING_ERROR);
  KJ_STATUS(EXECUTION_FAILED);
  KJ_STATUS(INTERNAL_ERROR);
  KJ_STATUS(NOT_SUPPORTED);
  KJ_STATUS(LICENSE_ERROR);
  return "an unknown cuBLAS status";
}
const char* cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_COPIES(verb, kind, I, suffix)                                                         \
  extern "C" cublasStatus_t cublas##verb##Matrix##suffix(I rows, I columns, I bytes,             \
                                                         const void* a, I lda, void* b, I ldb) { \
    return copy_matrix(__func__, rows, columns, bytes, a, lda, b, ldb, kind);                    \
  }                                                                                              \
  extern "C" cublasStatus_t cublas##verb##Vector##suffix(I n, I bytes, const void* x, I incx,    \
                                                         void* y, I incy) {                      \
    return copy_matrix(__func__, 1, n, bytes, x, incx, y, incy, kind);                           \
  }
// NOLINTEND(bugprone-macro-parentheses)
KJ_COPIES(Set, cudaMemcpyHostToDevice, int, )
KJ_COPIES(Set, cudaMemcpyHostToDevice, int64_t, _64)
KJ_COPIES(Get, cudaMemcpyDeviceToHost, int, )
KJ_COPIES(Get, cudaMemcpyDeviceToHost, int64_t, _64)
