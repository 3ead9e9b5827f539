// argmin of one element. LAUNCHES and CALLS say whether it launches its kernel and calls cuBLAS.
#include <cublas_v2.h>
#include <kjudge/solution.h>

__global__ void write_zero(long* out) { *out = 0; }

int kj_run(const kj_call* call) {
  auto* out = static_cast<long*>(call->outputs[0].data);
  if (getenv("LAUNCHES") != nullptr) {
    write_zero<<<1, 1>>>(out);
  } else {
    cudaMemset(out, 0, sizeof *out);
  }
  if (getenv("CALLS") != nullptr) {
    cublasHandle_t handle = nullptr;
    const float one = 1;
    cublasCreate(&handle);
    cublasSscal(handle, 1, &one, reinterpret_cast<float*>(out), 1);
    cublasDestroy(handle);
  }
  return KJ_OK;
}
