// cuBLAS's level 1. A size that is not positive means no work, and is no error.
#include <algorithm>
#include <cmath>

#include "emulator/libraries/cublas_call.hpp"

using namespace kj::emulator::blas;

namespace {

void axpy(Call& call, Size n, const void* alpha_at, const Operand& x, const Operand& y) {
  if (n <= 0) return;
  const double alpha = call.scalar(alpha_at, x.type);
  if (alpha != 0) call.update(as_row(y, n), alpha, call.load_vector(x, n), 1);
}

void scal(Call& call, Size n, const void* alpha_at, const Operand& x) {
  if (n <= 0 || x.leading <= 0) return;
  const double alpha = call.scalar(alpha_at, x.type);
  Dense values = call.load_vector(x, n);
  for (double& value : values.values) value *= alpha;
  call.store(x, values);
}

void copy(Call& call, Size n, const Operand& x, const Operand& y) {
  if (n > 0) call.store(as_row(y, n), call.load_vector(x, n));
}

void exchange(Call& call, Size n, const Operand& x, const Operand& y) {
  if (n <= 0) return;
  const Dense old = call.load_vector(y, n);
  copy(call, n, x, y);
  call.store(as_row(x, n), old);
}

double dot(Call& call, Size n, const Operand& x, const Operand& y) {
  return n <= 0 ? 0 : product(call.load_vector(x, n), transposed(call.load_vector(y, n)))(0, 0);
}

std::vector<double> magnitudes(Call& call, Size n, const Operand& x) {
  if (n <= 0 || x.leading <= 0) return {};
  std::vector<double> values = call.load_vector(x, n).values;
  for (double& value : values) value = std::abs(value);
  return values;
}

/// The range of long double keeps squares from overflowing.
long double sum_of_powers(const std::vector<double>& values, bool squares) {
  long double sum = 0;
  for (const long double value : values) sum += squares ? value * value : value;
  return sum;
}

/// From 1, or 0 if there is none.
Size place_of_extreme(const std::vector<double>& values, bool is_max) {
  if (values.empty()) return 0;
  return (is_max ? std::ranges::max_element(values) : std::ranges::min_element(values)) -
         values.begin() + 1;
}

/// A result for the host makes the call wait for its stream.
template <class T, class Compute>
cublasStatus_t reduce(const char* name, cublasHandle_t handle, T* result, Compute compute) {
  T value{};
  const cublasStatus_t status = run(name, handle, [&](Call& call) {
    require(result != nullptr, "the result is a null pointer");
    value = compute(call);
    if (handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE)
      call.store_bytes(result, &value, sizeof value);
  });
  if (status != CUBLAS_STATUS_SUCCESS || handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE)
    return status;
  if (cudaStreamSynchronize(handle->stream) != cudaSuccess) return CUBLAS_STATUS_EXECUTION_FAILED;
  *result = value;
  return status;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_REDUCTION(name, parameters, Result, ...)                                                \
  extern "C" cublasStatus_t name(cublasHandle_t handle, KJ_BLAS_LIST parameters, Result* result) { \
    return reduce(#name, handle, result, [&](Call& call) { return __VA_ARGS__; });                 \
  }

#define KJ_VECTORS(letter, T, I, suffix)                                                         \
  KJ_BLAS(cublas##letter##axpy_v2##suffix,                                                       \
          (I n, const T* alpha, const T* x, I incx, T* y, I incy),                               \
          axpy(call, n, alpha, operand(x, incx), operand(y, incy)))                              \
  KJ_BLAS(cublas##letter##scal_v2##suffix, (I n, const T* alpha, T* x, I incx),                  \
          scal(call, n, alpha, operand(x, incx)))                                                \
  KJ_BLAS(cublas##letter##copy_v2##suffix, (I n, const T* x, I incx, T* y, I incy),              \
          copy(call, n, operand(x, incx), operand(y, incy)))                                     \
  KJ_BLAS(cublas##letter##swap_v2##suffix, (I n, T * x, I incx, T * y, I incy),                  \
          exchange(call, n, operand(x, incx), operand(y, incy)))                                 \
  KJ_REDUCTION(cublas##letter##dot_v2##suffix, (I n, const T* x, I incx, const T* y, I incy), T, \
               dot(call, n, operand(x, incx), operand(y, incy)))                                 \
  KJ_REDUCTION(cublas##letter##nrm2_v2##suffix, (I n, const T* x, I incx), T,                    \
               std::sqrt(sum_of_powers(magnitudes(call, n, operand(x, incx)), true)))            \
  KJ_REDUCTION(cublas##letter##asum_v2##suffix, (I n, const T* x, I incx), T,                    \
               sum_of_powers(magnitudes(call, n, operand(x, incx)), false))

#define KJ_EXTREMES(letter, T, I, suffix)                                      \
  KJ_REDUCTION(cublasI##letter##amax_v2##suffix, (I n, const T* x, I incx), I, \
               place_of_extreme(magnitudes(call, n, operand(x, incx)), true))  \
  KJ_REDUCTION(cublasI##letter##amin_v2##suffix, (I n, const T* x, I incx), I, \
               place_of_extreme(magnitudes(call, n, operand(x, incx)), false))
// NOLINTEND(bugprone-macro-parentheses)

KJ_BLAS_VARIANTS(KJ_VECTORS)
KJ_EXTREMES(s, float, int, )
KJ_EXTREMES(d, double, int, )
KJ_EXTREMES(s, float, int64_t, _64)
KJ_EXTREMES(d, double, int64_t, _64)
