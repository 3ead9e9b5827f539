// The stand-in for cuBLAS, against plain loops on small whole numbers.
#include <cublas_v2.h>

#include <cmath>

#include "checks.cuh"

namespace {

using Floats = std::vector<float>;
constexpr float zero = 0, one = 1, two = 2;
constexpr auto plain = CUBLAS_OP_N, turned = CUBLAS_OP_T;

struct Handle {
  Handle() { CHECK_OK(cublasCreate(&handle)); }
  ~Handle() { cublasDestroy(handle); }
  operator cublasHandle_t() const { return handle; }
  cublasHandle_t handle = nullptr;
};

Floats numbers(int count, int seed) {
  Floats values(count);
  for (int i = 0; i < count; ++i) values[i] = (i * i / 3 + i * seed) % 7 - 3;
  return values;
}

float at(const Floats& matrix, cublasOperation_t operation, int leading, int row, int column,
         int first = 0) {
  return matrix[first + (operation == plain ? column * leading + row : row * leading + column)];
}

}  // namespace

PROGRAM(gemm_with_transposes_gaps_and_batches) {
  Handle handle;
  const Floats a = numbers(60, 1), b = numbers(30, 2), c = numbers(20, 3);
  for (const auto on_a : {plain, turned}) {
    for (const auto on_b : {plain, turned}) {
      Floats expected = c;
      for (int i = 0; i < 12; ++i) {
        const int batch = i / 6, row = i % 3, column = i / 3 % 2;
        float& sum = expected[batch * 10 + column * 4 + row];
        for (int k = 0; k < 4; ++k)
          sum += 2 * at(a, on_a, 5, row, k, batch * 30) * at(b, on_b, 6, k, column);
      }
      DeviceArray<float> x(a), y(b), strided(c), listed(c), single(c);
      CHECK_OK(cublasSgemmStridedBatched_64(handle, on_a, on_b, 3, 2, 4, &two, x, 5, 30, y, 6, 0,
                                            &one, strided, 4, 10, 2));
      DeviceArray<float*> pointers({x, x + 30, y, y, listed, listed + 10});
      CHECK_OK(cublasSgemmBatched(handle, on_a, on_b, 3, 2, 4, &two, pointers, 5, pointers + 2, 6,
                                  &one, pointers + 4, 4, 2));
      for (const int i : {0, 1}) {
        CHECK_OK(cublasSgemm(handle, on_a, on_b, 3, 2, 4, &two, x + 30 * i, 5, y, 6, &one,
                             single + 10 * i, 4));
      }
      CHECK(strided.read() == expected && listed.read() == expected && single.read() == expected);
    }
  }
}

PROGRAM(gemm_in_other_precisions) {
  Handle handle;
  DeviceArray<half> a(std::vector<half>{2048, 1}), b(std::vector<half>{1, 1}), narrow(1);
  DeviceArray<float> wide(Floats{NAN});
  CHECK_OK(cublasGemmEx(handle, plain, plain, 1, 1, 2, &one, a, CUDA_R_16F, 1, b, CUDA_R_16F, 2,
                        &zero, wide, CUDA_R_32F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  CHECK(wide.read()[0] == 2049);
  const half alpha = 1, beta = 0;
  CHECK_OK(cublasHgemm(handle, plain, plain, 1, 1, 2, &alpha, a, 1, b, 2, &beta, narrow, 1));
  CHECK(static_cast<float>(narrow.read()[0]) == 2048);

  DeviceArray<signed char> bytes(std::vector<signed char>{-128, 3, 0, 1});
  DeviceArray<int> sum(std::vector<int>{5});
  const int factor = 2;
  CHECK_OK(cublasGemmEx(handle, turned, plain, 1, 1, 4, &factor, bytes, CUDA_R_8I, 4, bytes,
                        CUDA_R_8I, 4, &factor, sum, CUDA_R_32I, 1, CUBLAS_COMPUTE_32I,
                        CUBLAS_GEMM_DEFAULT));
  CHECK(sum.read()[0] == 2 * (128 * 128 + 10) + 10);

  DeviceArray<float> square(1);
  CHECK_OK(cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH));
  CHECK_OK(cublasSgemm(handle, plain, plain, 1, 1, 1, &one, wide, 1, wide, 1, &zero, square, 1));
  CHECK(square.read()[0] == 2048 * 2048);
}

PROGRAM(other_products_of_matrices) {
  Handle handle;
  DeviceArray<float> a(Floats{1, 2, 3, 4, 5, 6}), x(Floats{1, 10, 100});  // 2 by 3
  const auto result = [](Floats start, auto routine) {
    DeviceArray<float> c(start);
    CHECK_OK(routine(c.data()));
    return c.read();
  };
  CHECK(result({1, 7, 1}, [&](float* y) {
          return cublasSgemv(handle, plain, 2, 3, &one, a, 2, x, -1, &two, y, 2);
        }) == Floats{137, 7, 248});
  CHECK(result({NAN, 0, 0}, [&](float* y) {
          return cublasSgemv(handle, turned, 2, 3, &two, a, 2, x, 1, &zero, y, 1);
        }) == Floats{42, 86, 130});
  CHECK(result({1, 1, 1, 1}, [&](float* c) {
          return cublasSger(handle, 2, 2, &one, x, 1, a, 2, c, 2);
        }) == Floats{2, 11, 4, 31});
  CHECK(result({1, 0, 0, 0, 0, 1}, [&](float* c) {
          return cublasSgeam(handle, turned, plain, 3, 2, &one, a, 2, &two, c, 3, c, 3);
        }) == Floats{3, 3, 5, 2, 4, 8});
  CHECK(result(Floats(6), [&](float* c) {
          return cublasSdgmm(handle, CUBLAS_SIDE_RIGHT, 2, 3, a, 2, x, 1, c, 2);
        }) == Floats{1, 2, 30, 40, 500, 600});
  CHECK(result({1, 1, 1, 1}, [&](float* c) {
          return cublasSsyrk(handle, CUBLAS_FILL_MODE_UPPER, plain, 2, 3, &one, a, 2, &one, c, 2);
        }) == Floats{36, 1, 45, 57});
  CHECK(result(Floats(2), [&](float* c) {
          return cublasSsymm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, 2, 1, &one, a, 2, x,
                             2, &zero, c, 2);
        }) == Floats{21, 42});
}

PROGRAM(triangular_products_and_solves) {
  Handle handle;
  const Floats x = numbers(9, 2);
  for (int choice = 0; choice < 16; ++choice) {
    const auto side = choice & 1 ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT;
    const auto fill = choice & 2 ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    const auto operation = choice & 4 ? turned : plain;
    const auto diagonal = choice & 8 ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    Floats meant(9), given(9, NAN), b(9);
    for (int i = 0; i < 9; ++i) {
      if (i % 4 == 0 && diagonal == CUBLAS_DIAG_UNIT) {
        meant[i] = 1;
      } else if (fill == CUBLAS_FILL_MODE_UPPER ? i % 3 <= i / 3 : i % 3 >= i / 3) {
        meant[i] = given[i] = i + 2;
      }
    }
    for (int i = 0; i < 27; ++i) {
      const int row = i % 3, column = i / 3 % 3, k = i / 9;
      b[i % 9] += side == CUBLAS_SIDE_LEFT ? at(meant, operation, 3, row, k) * x[column * 3 + k]
                                           : x[k * 3 + row] * at(meant, operation, 3, k, column);
    }
    DeviceArray<float> a(given), values(x), batched(b), columns(b);
    CHECK_OK(cublasStrmm(handle, side, fill, operation, diagonal, 3, 3, &one, a, 3, values, 3,
                         values, 3));
    CHECK(values.read() == b);
    CHECK_OK(cublasStrsm(handle, side, fill, operation, diagonal, 3, 3, &one, a, 3, values, 3));
    DeviceArray<float*> pointers(std::vector<float*>{a, batched});
    CHECK_OK(cublasStrsmBatched(handle, side, fill, operation, diagonal, 3, 3, &one, pointers, 3,
                                pointers + 1, 3, 1));
    CHECK(values.read() == x && batched.read() == x);
    if (side == CUBLAS_SIDE_RIGHT) continue;
    for (const int first : {0, 3, 6})
      CHECK_OK(cublasStrsv(handle, fill, operation, diagonal, 3, a, 3, columns + first, 1));
    CHECK(columns.read() == x);
  }
}

PROGRAM(vector_routines_in_both_pointer_modes) {
  Handle handle;
  using Doubles = std::vector<double>;
  DeviceArray<double> x(Doubles{3, -12, 4}), y(3), scalar(1);
  const Doubles ones(3, 1);
  CHECK_OK(cublasSetVector(3, sizeof(double), ones.data(), 1, y, 1));
  double result = 0;
  int place = 0;
  CHECK(cublasDnrm2(handle, 3, x, 1, &result) == 0 && result == 13);
  CHECK(cublasDasum(handle, 2, x, 2, &result) == 0 && result == 7);
  CHECK(cublasIdamax(handle, 3, x, 1, &place) == 0 && place == 2);
  CHECK(cublasIdamin(handle, 0, x, 1, &place) == 0 && place == 0);
  CHECK_OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  CHECK_OK(cublasDdot(handle, 3, x, 1, y, 1, scalar));
  CHECK_OK(cublasDaxpy(handle, 3, scalar, x, 1, y, -1));
  CHECK_OK(cublasDscal(handle, 2, scalar, x, 2));
  CHECK_OK(cublasDswap(handle, 3, x, 1, y, 1));
  CHECK(x.read() == Doubles{-19, 61, -14} && y.read() == Doubles{-15, -12, -20});
}

static cublasStatus_t multiply(cublasHandle_t handle, int a_size, int lda,
                               const float* alpha = &one) {
  DeviceArray<float> a(a_size), b(2), c(3);
  return cublasSgemm(handle, plain, plain, 3, 1, 2, alpha, a, lda, b, 2, &zero, c, 3);
}

PROGRAM(the_last_column_needs_no_gap) { CHECK_OK(multiply(Handle(), 8, 5)); }

CRASHING_PROGRAM(a_matrix_one_element_short, "12 bytes from byte 20 of a buffer of 28") {
  CHECK(multiply(Handle(), 7, 5) != 0);
}

CRASHING_PROGRAM(a_vector_on_the_host, "not to this device's memory") {
  float x = 1;
  CHECK(cublasSscal(Handle(), 1, &two, &x, 1) != 0);
}

REFUSED_PROGRAM(a_row_major_leading_dimension, "lda is 2, and must be at least 3") {
  CHECK(multiply(Handle(), 6, 2) == CUBLAS_STATUS_INVALID_VALUE);
}

REFUSED_PROGRAM(a_destroyed_cublas_handle, "not a live one") {
  const cublasHandle_t destroyed = Handle();
  CHECK(multiply(destroyed, 6, 3) == CUBLAS_STATUS_NOT_INITIALIZED);
}

REFUSED_PROGRAM(alpha_on_the_device_in_host_mode, "CUBLAS_POINTER_MODE_HOST") {
  CHECK(multiply(Handle(), 6, 3, DeviceArray<float>(1)) != 0);
}

REFUSED_PROGRAM(gemm_of_types_that_do_not_go_together, "do not go with each other") {
  DeviceArray<float> x(1);
  CHECK(cublasGemmEx(Handle(), plain, plain, 1, 1, 1, &one, x, CUDA_R_32F, 1, x, CUDA_R_32F, 1,
                     &zero, x, CUDA_R_16F, 1, CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
}

SKIPPED_PROGRAM(a_complex_gemm, "complex") {
  DeviceArray<float> x(2);
  cublasGemmEx(Handle(), plain, plain, 1, 1, 1, x, x, CUDA_C_32F, 1, x, CUDA_C_32F, 1, x, x,
               CUDA_C_32F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

static __global__ void fill_with_ones(float* x) { x[threadIdx.x] = 1; }

static void scale_after_a_kernel(bool on_its_stream) {
  Handle handle;
  DeviceArray<float> x(4);
  cudaStream_t stream = nullptr;
  CHECK_OK(cudaDeviceSynchronize());
  CHECK_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  if (on_its_stream) CHECK_OK(cublasSetStream(handle, stream));
  fill_with_ones<<<1, 4, 0, stream>>>(x);
  cublasSscal(handle, 4, &two, x, 1);
  if (cudaStreamSynchronize(stream) == cudaSuccess) CHECK(x.read() == Floats(4, 2));
}

PROGRAM(cublas_works_on_its_stream) { scale_after_a_kernel(true); }
CRASHING_PROGRAM(cublas_on_the_wrong_stream, "wait") { scale_after_a_kernel(false); }
