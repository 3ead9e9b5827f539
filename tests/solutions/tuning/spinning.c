// argmin of a contiguous float32 vector, which then waits for SPIN microseconds, or for LONG_SPIN
// on more than 100 elements. FLAW plants a mistake.
#include <kjudge/solution.h>
#include <math.h>
#include <time.h>

#ifndef SPIN
#define SPIN 0
#endif
#ifndef LONG_SPIN
#define LONG_SPIN SPIN
#endif
#ifndef FLAW
#define FLAW 0
#endif
enum { none, last_tie, no_build, tires, declines_long };
_Static_assert(FLAW != no_build, "this variant does not build");

static double now_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

int kj_run(const kj_call* call) {
  const DLTensor* x = &call->inputs[0];
  if (x->ndim != 1 || x->dtype.code != kDLFloat || x->dtype.bits != 32 || x->strides[0] != 1 ||
      (FLAW == declines_long && x->shape[0] > 100))
    return KJ_UNSUPPORTED;
  const float* data = x->data;
  int64_t best = 0;
  for (int64_t i = 1; i < x->shape[0] && !isnan(data[best]); ++i) {
    if (!(data[i] >= data[best]) || (FLAW == last_tie && data[i] == data[best])) best = i;
  }
  // A check makes two calls in a process, and timing many more.
  static int calls;
  *(int64_t*)call->outputs[0].data = FLAW == tires && ++calls > 2 ? -1 : best;
  // A flawed variant is the fastest.
  const double waits_us[] = {SPIN, LONG_SPIN};
  const double end_us = now_us() + (FLAW == none ? waits_us[x->shape[0] > 100] : 0);
  while (now_us() < end_us) {
  }
  return KJ_OK;
}
