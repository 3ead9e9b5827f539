/* The solution ABI: what a shared object exports, and what it is handed. Plain C. */
#ifndef KJUDGE_SOLUTION_H
#define KJUDGE_SOLUTION_H

/* NOLINTBEGIN: C has none of the spellings that the C++ checks ask for. */
#include <dlpack/dlpack.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KJ_ABI_VERSION 1
#define KJ_EXPORT __attribute__((visibility("default")))

enum { KJ_ATTR_INTS, KJ_ATTR_REAL, KJ_ATTR_TEXT };

typedef struct kj_attr {
  const char* name;
  int32_t kind;
  const int64_t* ints; /* an integer, a boolean or a list */
  int64_t count;
  double real;
  const char* text;
} kj_attr;

typedef struct kj_call {
  uint32_t abi_version; /* 1; later fields are only appended */
  int32_t threads;
  int32_t input_count, output_count, attr_count;
  int32_t rank, ranks, mpi_comm; /* MPI_Comm_c2f, so the header needs no mpi.h; -1 without MPI */
  const DLTensor* inputs;        /* read-only; strides always given, in elements; byte_offset 0 */
  const DLTensor* outputs;       /* allocated by the harness */
  const kj_attr* attrs;          /* defaults filled in; an optional one that is unset is absent */
  void* cuda_stream;
  void* state;   /* the solution's own, set in kj_prepare */
  char* message; /* where a solution says why it declined or failed */
  int64_t message_size;
  const uint8_t* is_weight; /* for each input: it holds the same values in every call of the case */
  int64_t random_seed;      /* the reference's, if that draws random numbers; else 0 */
} kj_call;

enum { KJ_OK = 0, KJ_UNSUPPORTED = 1, KJ_ERROR = 2 };

/* Optional: plans and scratch for one case. Only weights have data pointers. Timed apart. */
KJ_EXPORT int kj_prepare(kj_call* call);

/* Addresses and alignment may differ from call to call. */
KJ_EXPORT int kj_run(const kj_call* call);

/* Optional: a DLDeviceType. The default is kDLCPU, or kDLCUDA for a .cu file. */
KJ_EXPORT int kj_device(void);

/* Optional: frees what a successful kj_prepare made. */
KJ_EXPORT void kj_release(kj_call* call);

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
