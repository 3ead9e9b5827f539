// One call to cuBLAS. Its operands are copied out of device memory as doubles, and its result is
// rounded once as it is copied back.
#pragma once

#include <cublas_v2.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "emulator/prelude/emulated/bridge.hpp"

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
};

namespace kj::emulator::blas {

using Size = long long;

/// Column-major, with no gaps. A vector is one row.
struct Dense {
  Dense(Size row_count, Size column_count)
      : rows(row_count), columns(column_count), values(rows * columns) {}
  double& operator()(Size row, Size column) { return values[column * rows + row]; }
  double operator()(Size row, Size column) const { return values[column * rows + row]; }

  Size rows, columns;
  std::vector<double> values;
};

Dense transposed(const Dense& matrix);
Dense product(const Dense& a, const Dense& b);

/// The elements that a routine may touch.
enum class Part { all, lower, upper, below_diagonal, above_diagonal };

/// A matrix as the caller passed it, or a batch of them.
struct Operand {
  const void* data;
  cudaDataType type;
  Size leading;
  Size batch_stride = 0;
  bool is_pointer_array = false;  ///< `data` is then an array in device memory.
};

template <class T>
inline constexpr cudaDataType type_of = sizeof(T) == 8   ? CUDA_R_64F
                                        : sizeof(T) == 4 ? CUDA_R_32F
                                                         : CUDA_R_16F;

template <class T>
Operand operand(const T* data, Size leading, Size batch_stride = 0) {
  return {data, type_of<T>, leading, batch_stride};
}
template <class T>
Operand operands(T* const* pointers, Size leading, cudaDataType type = type_of<T>) {
  return {static_cast<const void*>(pointers), type, leading, 0, true};
}

/// A vector's `leading` is its increment. If that is negative, its last element comes first.
Operand as_row(const Operand& vector, Size size);

/// Ends the call with `status`, and tells the harness why.
void require(bool holds, const char* rule, cublasStatus_t status = CUBLAS_STATUS_INVALID_VALUE);
/// For a routine's leading dimension, such as "lda".
void require_leading(const char* name, const Operand& matrix, Size rows);
[[noreturn]] void stop_not_emulated(const char* what);

bool is_transposed(cublasOperation_t operation);
bool is_left(cublasSideMode_t side);
Part triangle(cublasFillMode_t fill, cublasDiagType_t diagonal = CUBLAS_DIAG_NON_UNIT);

class Call {
 public:
  Call(const char* name, const cublasContext& context)
      : handle(context), work_(name, context.stream) {}

  /// alpha or beta, from the host or the device as the pointer mode says.
  double scalar(const void* pointer, cudaDataType type);
  Operand member(const Operand& batch, Size index);

  /// What is not in `part` reads as zero, and an unread diagonal as one.
  Dense load(const Operand& matrix, Size rows, Size columns, Part part = Part::all);
  /// The matrix that has this shape after it is transposed, if it is.
  Dense load_as(const Operand& matrix, bool transposes, Size rows, Size columns);
  void store(const Operand& matrix, const Dense& values, Part part = Part::all);
  void store_bytes(void* to, const void* from, std::size_t bytes);
  /// matrix = alpha * term + beta * matrix, where a factor of zero keeps NaN out.
  void update(const Operand& matrix, double alpha, Dense term, double beta, Part part = Part::all);

  Dense load_vector(const Operand& vector, Size size) {
    return load(as_row(vector, size), 1, size);
  }

  const cublasContext& handle;

 private:
  template <class Visit>
  void for_each_run(const Operand& matrix, Size rows, Size columns, Part part, Visit visit);

  LibraryCall work_;
};

/// Whether `handle` came from cublasCreate and has not been destroyed.
bool is_live(cublasHandle_t handle);
/// Checks the handle, and turns a broken rule into a status.
cublasStatus_t with_handle(const char* name, cublasHandle_t handle,
                           const std::function<void()>& body);
/// The same, as work on the handle's stream.
cublasStatus_t run(const char* name, cublasHandle_t handle,
                   const std::function<void(Call&)>& routine);

}  // namespace kj::emulator::blas

/// Defines an entry point, whose first parameter is the handle. The body has `call`.
#define KJ_BLAS(name, parameters, ...)                                             \
  extern "C" cublasStatus_t name(cublasHandle_t handle, KJ_BLAS_LIST parameters) { \
    return run(#name, handle, [&](Call& call) { __VA_ARGS__; });                   \
  }
#define KJ_BLAS_LIST(...) __VA_ARGS__

/// `define(letter, type, integer type, suffix)` for each precision and each width of integer.
#define KJ_BLAS_VARIANTS(define)                                                  \
  define(S, float, int, ) define(D, double, int, ) define(S, float, int64_t, _64) \
      define(D, double, int64_t, _64)
