// cuBLAS's solves and products with a triangular matrix: trsm, trsv and trmm.
#include "emulator/libraries/cublas_call.hpp"

using namespace kj::emulator::blas;

namespace {

struct Triangle {
  cublasSideMode_t side;
  cublasFillMode_t fill;
  cublasOperation_t operation;
  cublasDiagType_t diagonal;
};

void solve(const Dense& a, bool is_lower, double* x) {
  for (Size step = 0; step < a.rows; ++step) {
    const Size j = is_lower ? step : a.rows - 1 - step;
    x[j] /= a(j, j);
    for (Size i = is_lower ? j + 1 : 0; i < (is_lower ? a.rows : j); ++i) x[i] -= a(i, j) * x[j];
  }
}

void multiply(const Dense& a, bool is_lower, double* x) {
  for (Size step = 0; step < a.rows; ++step) {
    const Size j = is_lower ? a.rows - 1 - step : step;
    for (Size i = is_lower ? j + 1 : 0; i < (is_lower ? a.rows : j); ++i) x[i] += a(i, j) * x[j];
    x[j] *= a(j, j);
  }
}

using Apply = void (*)(const Dense& a, bool is_lower, double* x);

/// Applies the triangle to each column of `b`, or from the right to each row.
Dense applied(Call& call, Apply apply, const Triangle& how, const Operand& a, Dense b) {
  const bool is_right = !is_left(how.side), turns = is_transposed(how.operation) != is_right;
  if (is_right) b = transposed(b);
  Dense factor = call.load(a, b.rows, b.rows, triangle(how.fill, how.diagonal));
  if (turns) factor = transposed(factor);
  for (Size j = 0; j < b.columns; ++j)
    apply(factor, (how.fill == CUBLAS_FILL_MODE_LOWER) != turns, &b(0, j));
  return is_right ? transposed(b) : b;
}

void check(const Triangle& how, Size m, Size n, const Operand& a) {
  triangle(how.fill, how.diagonal);
  is_transposed(how.operation);
  require(m >= 0 && n >= 0, "a size is negative");
  require_leading("lda", a, is_left(how.side) ? m : n);
}

void on_matrices(Call& call, Apply apply, const Triangle& how, Size m, Size n, const void* alpha_at,
                 const Operand& a, const Operand& b, const Operand& c, Size batch = 1) {
  check(how, m, n, a);
  require_leading("ldb", b, m);
  require_leading("ldc", c, m);
  require(batch >= 0, "a size is negative");
  if (m == 0 || n == 0 || batch == 0) return;
  const double alpha = call.scalar(alpha_at, a.type);
  for (Size i = 0; i < batch; ++i) {
    call.update(call.member(c, i), alpha,
                alpha == 0 ? Dense(m, n)
                           : applied(call, apply, how, call.member(a, i),
                                     call.load(call.member(b, i), m, n)),
                0);
  }
}

void on_vector(Call& call, Apply apply, const Triangle& how, Size n, const Operand& a,
               const Operand& x) {
  check(how, n, 1, a);
  require(x.leading != 0, "an increment is zero");
  if (n == 0) return;
  call.store(as_row(x, n),
             transposed(applied(call, apply, how, a, transposed(call.load_vector(x, n)))));
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define KJ_TRIANGLE cublasFillMode_t fill, cublasOperation_t operation, cublasDiagType_t diagonal
#define KJ_TRIANGULAR(letter, T, I, suffix)                                                       \
  KJ_BLAS(cublas##letter##trsm_v2##suffix,                                                        \
          (cublasSideMode_t side, KJ_TRIANGLE, I m, I n, const T* alpha, const T* a, I lda, T* b, \
           I ldb),                                                                                \
          on_matrices(call, solve, {side, fill, operation, diagonal}, m, n, alpha,                \
                      operand(a, lda), operand(b, ldb), operand(b, ldb)))                         \
  KJ_BLAS(cublas##letter##trsmBatched##suffix,                                                    \
          (cublasSideMode_t side, KJ_TRIANGLE, I m, I n, const T* alpha, const T* const a[],      \
           I lda, T* const b[], I ldb, I batch),                                                  \
          on_matrices(call, solve, {side, fill, operation, diagonal}, m, n, alpha,                \
                      operands(a, lda), operands(b, ldb), operands(b, ldb), batch))               \
  KJ_BLAS(cublas##letter##trmm_v2##suffix,                                                        \
          (cublasSideMode_t side, KJ_TRIANGLE, I m, I n, const T* alpha, const T* a, I lda,       \
           const T* b, I ldb, T* c, I ldc),                                                       \
          on_matrices(call, multiply, {side, fill, operation, diagonal}, m, n, alpha,             \
                      operand(a, lda), operand(b, ldb), operand(c, ldc)))                         \
  KJ_BLAS(cublas##letter##trsv_v2##suffix, (KJ_TRIANGLE, I n, const T* a, I lda, T* x, I incx),   \
          on_vector(call, solve, {CUBLAS_SIDE_LEFT, fill, operation, diagonal}, n,                \
                    operand(a, lda), operand(x, incx)))                                           \
  KJ_BLAS(cublas##letter##trmv_v2##suffix, (KJ_TRIANGLE, I n, const T* a, I lda, T* x, I incx),   \
          on_vector(call, multiply, {CUBLAS_SIDE_LEFT, fill, operation, diagonal}, n,             \
                    operand(a, lda), operand(x, incx)))
// NOLINTEND(bugprone-macro-parentheses)

KJ_BLAS_VARIANTS(KJ_TRIANGULAR)
