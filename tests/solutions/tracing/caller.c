// argmin of one element, which also calls what stand_in.c defines. It prints whether its calls of
// the library go straight there.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <kjudge/solution.h>
#include <stdio.h>

int cublasSetStream_v2(void);
double cublasSum(long, long, long, long, long, long, long, long, long, double, double, double,
                 double, double, double, double, double, double);
int cudaLaunchKernel(const char*);
int cuLaunchKernelEx(const void*, const char*);

static void say_route(const char* when) {
  void* volatile bound = (void*)cublasSum;
  static const char* said;
  if (said != when)
    printf("%s %s\n", when, bound == dlsym(RTLD_DEFAULT, "cublasSum") ? "direct" : "detour");
  said = when;
}

// The names of kernels are looked up as in a worker for a GPU, where the runtime is global.
__attribute__((constructor)) static void share_runtime(void) {
  dlopen("libcudart.so", RTLD_NOW | RTLD_GLOBAL);
}

int kj_run(const kj_call* call) {
  say_route("run");
  cublasSetStream_v2();
  for (int i = 0; i < 3; ++i) {
    if (cublasSum(1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9) != 570) return KJ_ERROR;
  }
  *(int64_t*)call->outputs[0].data = 0;
  for (int i = 0; i < 2; ++i) cudaLaunchKernel("_Z4rowsILi4EEvPfi");
  return cuLaunchKernelEx(NULL, "merge");
}

void kj_release(kj_call* call) {
  (void)call;
  say_route("release");
}
