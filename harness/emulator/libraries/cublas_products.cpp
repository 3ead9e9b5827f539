// cuBLAS's other products and sums of matrices: gemv, ger, geam, dgmm, syrk and symm.
#include "emulator/libraries/cublas_call.hpp"

using namespace kj::emulator::blas;

namespace {

void gemv(Call& call, cublasOperation_t operation, Size m, Size n, const void* alpha_at,
          const Operand& a, const Operand& x, const void* beta_at, const Operand& y,
          Size batch = 1) {
  const bool turns = is_transposed(operation);
  require(m >= 0 && n >= 0 && batch >= 0, "a size is negative");
  require_leading("lda", a, m);
  require(x.leading != 0 && y.leading != 0, "an increment is zero");
  if (m == 0 || n == 0 || batch == 0) return;
  const double alpha = call.scalar(alpha_at, a.type), beta = call.scalar(beta_at, a.type);
  const Size from = turns ? m : n, to = turns ? n : m;
  for (Size i = 0; i < batch; ++i) {
    call.update(as_row(call.member(y, i), to), alpha,
                alpha == 0 ? Dense(1, to)
                           : product(call.load_vector(call.member(x, i), from),
                                     call.load_as(call.member(a, i), !turns, from, to)),
                beta);
  }
}

void ger(Call& call, Size m, Size n, const void* alpha_at, const Operand& x, const Operand& y,
         const Operand& a) {
  require(m >= 0 && n >= 0, "a size is negative");
  require(x.leading != 0 && y.leading != 0, "an increment is zero");
  require_leading("lda", a, m);
  if (m == 0 || n == 0) return;
  const double alpha = call.scalar(alpha_at, a.type);
  if (alpha != 0)
    call.update(a, alpha, product(transposed(call.load_vector(x, m)), call.load_vector(y, n)), 1);
}

void geam(Call& call, cublasOperation_t on_a, cublasOperation_t on_b, Size m, Size n,
          const void* alpha_at, const Operand& a, const void* beta_at, const Operand& b,
          const Operand& c) {
  const bool turns_a = is_transposed(on_a), turns_b = is_transposed(on_b);
  require(m >= 0 && n >= 0, "a size is negative");
  require_leading("lda", a, turns_a ? n : m);
  require_leading("ldb", b, turns_b ? n : m);
  require_leading("ldc", c, m);
  if (m == 0 || n == 0) return;
  Dense sum(m, n);
  const auto add = [&](const void* factor_at, const Operand& term, bool turns) {
    require(term.data != c.data || (!turns && term.leading == c.leading),
            "a matrix that is also C must not be transposed, and must have C's leading dimension");
    const double factor = call.scalar(factor_at, c.type);
    if (factor == 0) return;
    const Dense values = call.load_as(term, turns, m, n);
    for (Size i = 0; i < m * n; ++i) sum.values[i] += factor * values.values[i];
  };
  add(alpha_at, a, turns_a);
  add(beta_at, b, turns_b);
  call.store(c, sum);
}

void dgmm(Call& call, cublasSideMode_t side, Size m, Size n, const Operand& a, const Operand& x,
          const Operand& c) {
  const bool scales_rows = is_left(side);
  require(m >= 0 && n >= 0, "a size is negative");
  require_leading("lda", a, m);
  require_leading("ldc", c, m);
  if (m == 0 || n == 0) return;
  Dense values = call.load(a, m, n);
  const Dense diagonal = call.load_vector(x, scales_rows ? m : n);
  for (Size i = 0; i < m * n; ++i) values.values[i] *= diagonal.values[scales_rows ? i % m : i / m];
  call.store(c, values);
}

void syrk(Call& call, cublasFillMode_t fill, cublasOperation_t operation, Size n, Size k,
          const void* alpha_at, const Operand& a, const void* beta_at, const Operand& c) {
  const Part part = triangle(fill);
  const bool turns = is_transposed(operation);
  require(n >= 0 && k >= 0, "a size is negative");
  require_leading("lda", a, turns ? k : n);
  require_leading("ldc", c, n);
  if (n == 0) return;
  const double alpha = call.scalar(alpha_at, c.type);
  const Dense factor = call.load_as(a, turns, n, alpha == 0 ? 0 : k);
  call.update(c, alpha, product(factor, transposed(factor)), call.scalar(beta_at, c.type), part);
}

void symm(Call& call, cublasSideMode_t side, cublasFillMode_t fill, Size m, Size n,
          const void* alpha_at, const Operand& a, const Operand& b, const void* beta_at,
          const Operand& c) {
  const Part part = triangle(fill);
  const Size order = is_left(side) ? m : n;
  require(m >= 0 && n >= 0, "a size is negative");
  require_leading("lda", a, order);
  require_leading("ldb", b, m);
  require_leading("ldc", c, m);
  if (m == 0 || n == 0) return;
  const double alpha = call.scalar(alpha_at, c.type), beta = call.scalar(beta_at, c.type);
  if (alpha == 0) return call.update(c, 0, Dense(m, n), beta);
  Dense whole = call.load(a, order, order, part);
  for (Size j = 0; j < order; ++j) {
    for (Size i = 0; i < j; ++i) whole(i, j) = whole(j, i) = whole(i, j) + whole(j, i);
  }
  const Dense other = call.load(b, m, n);
  call.update(c, alpha, is_left(side) ? product(whole, other) : product(other, whole), beta);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_PRODUCTS(letter, T, I, suffix)                                                        \
  KJ_BLAS(cublas##letter##gemv_v2##suffix,                                                       \
          (cublasOperation_t operation, I m, I n, const T* alpha, const T* a, I lda, const T* x, \
           I incx, const T* beta, T* y, I incy),                                                 \
          gemv(call, operation, m, n, alpha, operand(a, lda), operand(x, incx), beta,            \
               operand(y, incy)))                                                                \
  KJ_BLAS(cublas##letter##gemvBatched##suffix,                                                   \
          (cublasOperation_t operation, I m, I n, const T* alpha, const T* const a[], I lda,     \
           const T* const x[], I incx, const T* beta, T* const y[], I incy, I batch),            \
          gemv(call, operation, m, n, alpha, operands(a, lda), operands(x, incx), beta,          \
               operands(y, incy), batch))                                                        \
  KJ_BLAS(cublas##letter##gemvStridedBatched##suffix,                                            \
          (cublasOperation_t operation, I m, I n, const T* alpha, const T* a, I lda,             \
           long long a_stride, const T* x, I incx, long long x_stride, const T* beta, T* y,      \
           I incy, long long y_stride, I batch),                                                 \
          gemv(call, operation, m, n, alpha, operand(a, lda, a_stride),                          \
               operand(x, incx, x_stride), beta, operand(y, incy, y_stride), batch))             \
  KJ_BLAS(cublas##letter##ger_v2##suffix,                                                        \
          (I m, I n, const T* alpha, const T* x, I incx, const T* y, I incy, T* a, I lda),       \
          ger(call, m, n, alpha, operand(x, incx), operand(y, incy), operand(a, lda)))           \
  KJ_BLAS(cublas##letter##geam##suffix,                                                          \
          (cublasOperation_t on_a, cublasOperation_t on_b, I m, I n, const T* alpha, const T* a, \
           I lda, const T* beta, const T* b, I ldb, T* c, I ldc),                                \
          geam(call, on_a, on_b, m, n, alpha, operand(a, lda), beta, operand(b, ldb),            \
               operand(c, ldc)))                                                                 \
  KJ_BLAS(cublas##letter##dgmm##suffix,                                                          \
          (cublasSideMode_t side, I m, I n, const T* a, I lda, const T* x, I incx, T* c, I ldc), \
          dgmm(call, side, m, n, operand(a, lda), operand(x, incx), operand(c, ldc)))            \
  KJ_BLAS(cublas##letter##syrk_v2##suffix,                                                       \
          (cublasFillMode_t fill, cublasOperation_t operation, I n, I k, const T* alpha,         \
           const T* a, I lda, const T* beta, T* c, I ldc),                                       \
          syrk(call, fill, operation, n, k, alpha, operand(a, lda), beta, operand(c, ldc)))      \
  KJ_BLAS(cublas##letter##symm_v2##suffix,                                                       \
          (cublasSideMode_t side, cublasFillMode_t fill, I m, I n, const T* alpha, const T* a,   \
           I lda, const T* b, I ldb, const T* beta, T* c, I ldc),                                \
          symm(call, side, fill, m, n, alpha, operand(a, lda), operand(b, ldb), beta,            \
               operand(c, ldc)))
// NOLINTEND(bugprone-macro-parentheses)

KJ_BLAS_VARIANTS(KJ_PRODUCTS)
