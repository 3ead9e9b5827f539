// cuBLAS's general matrix product, in all its forms.
#include "emulator/libraries/cublas_call.hpp"
#include "emulator/ptx/formats.hpp"

using namespace kj::emulator::blas;
using namespace kj::emulator::interpreter;

namespace {

struct Precision {
  cudaDataType scalars;
  Format factors = f64;  ///< What A and B are rounded to, where the caller asked for speed.
};

Precision precision_for(const Call& call, cudaDataType scalars) {
  const int mode = call.handle.math_mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  return {scalars, scalars == CUDA_R_32F && mode == CUBLAS_TF32_TENSOR_OP_MATH ? tf32 : f64};
}

bool is_real(cudaDataType type) {
  return type == CUDA_R_8I || type == CUDA_R_32I || type == CUDA_R_16F || type == CUDA_R_16BF ||
         type == CUDA_R_32F || type == CUDA_R_64F;
}

Precision precision_for(const Call& call, cublasComputeType_t compute) {
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return {CUDA_R_16F};
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return {CUDA_R_32I};
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: return {CUDA_R_64F};
    case CUBLAS_COMPUTE_32F: return precision_for(call, CUDA_R_32F);
    case CUBLAS_COMPUTE_32F_PEDANTIC: return {CUDA_R_32F};
    case CUBLAS_COMPUTE_32F_FAST_16F: return {CUDA_R_32F, f16};
    case CUBLAS_COMPUTE_32F_FAST_16BF: return {CUDA_R_32F, bf16};
    case CUBLAS_COMPUTE_32F_FAST_TF32: return {CUDA_R_32F, tf32};
    default: stop_not_emulated("this compute type of cuBLAS");
  }
}

void check_types(cudaDataType scalars, const Operand& a, const Operand& b, const Operand& c) {
  if (!is_real(a.type) || !is_real(b.type) || !is_real(c.type)) {
    stop_not_emulated("a cuBLAS product of complex, unsigned or 8-bit floating-point matrices");
  }
  const bool is_short = a.type == CUDA_R_16F || a.type == CUDA_R_16BF;
  bool is_known = a.type == scalars && c.type == scalars;
  if (scalars == CUDA_R_32I) is_known = a.type == CUDA_R_8I && c.type == scalars;
  if (scalars == CUDA_R_32F) {
    is_known |=
        (is_short && c.type == a.type) || ((is_short || a.type == CUDA_R_8I) && c.type == scalars);
  }
  require(is_known && a.type == b.type,
          "the types of A, B and C do not go with each other and the compute type",
          CUBLAS_STATUS_NOT_SUPPORTED);
  require(scalars != CUDA_R_32I || (a.leading % 4 == 0 && b.leading % 4 == 0),
          "an integer product needs lda and ldb to be multiples of 4", CUBLAS_STATUS_NOT_SUPPORTED);
}

void gemm(Call& call, Precision precision, cublasOperation_t on_a, cublasOperation_t on_b, Size m,
          Size n, Size k, const void* alpha_at, const Operand& a, const Operand& b,
          const void* beta_at, const Operand& c, Size batch = 1) {
  const bool turns_a = is_transposed(on_a), turns_b = is_transposed(on_b);
  require(m >= 0 && n >= 0 && k >= 0 && batch >= 0, "a size is negative");
  require_leading("lda", a, turns_a ? k : m);
  require_leading("ldb", b, turns_b ? n : k);
  require_leading("ldc", c, m);
  check_types(precision.scalars, a, b, c);
  if (m == 0 || n == 0 || batch == 0) return;
  const double alpha = call.scalar(alpha_at, precision.scalars),
               beta = call.scalar(beta_at, precision.scalars);
  const auto factor = [&](const Operand& matrices, Size i, bool turns, Size rows, Size columns) {
    Dense values = call.load_as(call.member(matrices, i), turns, rows, columns);
    if (precision.factors != f64 && matrices.type == CUDA_R_32F) {
      for (double& value : values.values)
        value = decode(precision.factors, encode(precision.factors, value));
    }
    return values;
  };
  for (Size i = 0; i < batch; ++i) {
    call.update(call.member(c, i), alpha,
                alpha == 0 || k == 0
                    ? Dense(m, n)
                    : product(factor(a, i, turns_a, m, k), factor(b, i, turns_b, k, n)),
                beta);
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_SHAPE(I) cublasOperation_t on_a, cublasOperation_t on_b, I m, I n, I k

#define KJ_GEMM(name, T, I)                                                                        \
  KJ_BLAS(name,                                                                                    \
          (KJ_SHAPE(I), const T* alpha, const T* a, I lda, const T* b, I ldb, const T* beta, T* c, \
           I ldc),                                                                                 \
          gemm(call, precision_for(call, type_of<T>), on_a, on_b, m, n, k, alpha, operand(a, lda), \
               operand(b, ldb), beta, operand(c, ldc)))

#define KJ_BATCHED(letter, T, I, suffix)                                                          \
  KJ_BLAS(cublas##letter##gemmBatched##suffix,                                                    \
          (KJ_SHAPE(I), const T* alpha, const T* const a[], I lda, const T* const b[], I ldb,     \
           const T* beta, T* const c[], I ldc, I batch),                                          \
          gemm(call, precision_for(call, type_of<T>), on_a, on_b, m, n, k, alpha,                 \
               operands(a, lda), operands(b, ldb), beta, operands(c, ldc), batch))                \
  KJ_BLAS(cublas##letter##gemmStridedBatched##suffix,                                             \
          (KJ_SHAPE(I), const T* alpha, const T* a, I lda, long long a_stride, const T* b, I ldb, \
           long long b_stride, const T* beta, T* c, I ldc, long long c_stride, I batch),          \
          gemm(call, precision_for(call, type_of<T>), on_a, on_b, m, n, k, alpha,                 \
               operand(a, lda, a_stride), operand(b, ldb, b_stride), beta,                        \
               operand(c, ldc, c_stride), batch))

#define KJ_TYPED(letter, T, I, suffix)           \
  KJ_GEMM(cublas##letter##gemm_v2##suffix, T, I) \
  KJ_BATCHED(letter, T, I, suffix)

#define KJ_MIXED(I, suffix)                                                                        \
  KJ_GEMM(cublasHgemm##suffix, __half, I)                                                          \
  KJ_BATCHED(H, __half, I, suffix)                                                                 \
  KJ_BLAS(                                                                                         \
      cublasSgemmEx##suffix,                                                                       \
      (KJ_SHAPE(I), const float* alpha, const void* a, cudaDataType a_type, I lda, const void* b,  \
       cudaDataType b_type, I ldb, const float* beta, void* c, cudaDataType c_type, I ldc),        \
      gemm(call, precision_for(call, CUDA_R_32F), on_a, on_b, m, n, k, alpha, {a, a_type, lda},    \
           {b, b_type, ldb}, beta, {c, c_type, ldc}))                                              \
  KJ_BLAS(cublasGemmEx##suffix,                                                                    \
          (KJ_SHAPE(I), const void* alpha, const void* a, cudaDataType a_type, I lda,              \
           const void* b, cudaDataType b_type, I ldb, const void* beta, void* c,                   \
           cudaDataType c_type, I ldc, cublasComputeType_t compute, cublasGemmAlgo_t),             \
          gemm(call, precision_for(call, compute), on_a, on_b, m, n, k, alpha, {a, a_type, lda},   \
               {b, b_type, ldb}, beta, {c, c_type, ldc}))                                          \
  KJ_BLAS(cublasGemmBatchedEx##suffix,                                                             \
          (KJ_SHAPE(I), const void* alpha, const void* const a[], cudaDataType a_type, I lda,      \
           const void* const b[], cudaDataType b_type, I ldb, const void* beta, void* const c[],   \
           cudaDataType c_type, I ldc, I batch, cublasComputeType_t compute, cublasGemmAlgo_t),    \
          gemm(call, precision_for(call, compute), on_a, on_b, m, n, k, alpha,                     \
               operands(a, lda, a_type), operands(b, ldb, b_type), beta, operands(c, ldc, c_type), \
               batch))                                                                             \
  KJ_BLAS(cublasGemmStridedBatchedEx##suffix,                                                      \
          (KJ_SHAPE(I), const void* alpha, const void* a, cudaDataType a_type, I lda,              \
           long long a_stride, const void* b, cudaDataType b_type, I ldb, long long b_stride,      \
           const void* beta, void* c, cudaDataType c_type, I ldc, long long c_stride, I batch,     \
           cublasComputeType_t compute, cublasGemmAlgo_t),                                         \
          gemm(call, precision_for(call, compute), on_a, on_b, m, n, k, alpha,                     \
               {a, a_type, lda, a_stride}, {b, b_type, ldb, b_stride}, beta,                       \
               {c, c_type, ldc, c_stride}, batch))
// NOLINTEND(bugprone-macro-parentheses)

KJ_BLAS_VARIANTS(KJ_TYPED)
KJ_MIXED(int, )
KJ_MIXED(int64_t, _64)
