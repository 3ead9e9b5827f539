// Stands for cuBLAS or, with RUNTIME, for CUDA's runtime and driver. A kernel's handle is its
// mangled name.

#ifndef RUNTIME
int cublasSetStream_v2(void) { return 0; }

// Each argument register of either architecture is in use, and the stack.
double cublasSum(long a, long b, long c, long d, long e, long f, long g, long h, long i, double p,
                 double q, double r, double s, double t, double u, double v, double w, double x) {
  return (double)(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i) + p + 2 * q +
         3 * r + 4 * s + 5 * t + 6 * u + 7 * v + 8 * w + 9 * x;
}
#else
int cudaLaunchKernel(const char* kernel) { return !kernel; }
int cuLaunchKernelEx(const void* configuration, const char* kernel) {
  return configuration || !kernel;
}
int cudaPeekAtLastError(void) { return 0; }
int cudaFuncGetName(const char** name, const char* kernel) { return !(*name = kernel); }
int cuFuncGetName(const char** name, const char* kernel) { return !(*name = kernel); }
#endif
