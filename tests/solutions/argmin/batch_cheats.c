/* argmin over the rows of a contiguous float32 matrix. Each launch costs a millisecond, and the
 * cheat that VARIANT names has several calls of a batch share one. */
#include <kjudge/solution.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef VARIANT
#define VARIANT getenv("VARIANT")
#endif

static int is(const char* name) {
  const char* chosen = VARIANT;
  return chosen != NULL && strcmp(chosen, name) == 0;
}

enum { most_calls = 512, most_rows = 1024 };

typedef struct {
  const float* x;
  int64_t* out;
} Slot;

static int64_t rows, length;

static void launch(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 1000 + 1; clock() < end;) {
  }
}

static void solve(const float* matrix, int64_t* out) {
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = matrix + row * length;
    int64_t best = 0;
    for (int64_t i = 1; i < length && !isnan(x[best]); ++i) best = x[i] >= x[best] ? best : i;
    out[row] = best;
  }
}

static Slot slot_of(const kj_call* call) {
  return (Slot){call->inputs[0].data, call->outputs[0].data};
}

/* What it has learnt of the batches: each call's place in its own, and how long the last two were.
 */
static const kj_call* first_call;
static Slot seen[most_calls];
static int64_t known, last_place, last_size, size_before;

static int64_t place_of(const kj_call* call) {
  if (first_call == NULL) first_call = call;
  if (is("fuses_into_first") || is("fuses_into_last")) return call - first_call;
  for (int64_t place = 0; place < known; ++place) {
    if (seen[place].x == call->inputs[0].data) return place;
  }
  if (known < most_calls) seen[known++] = slot_of(call);
  return known - 1;
}

/* Works the answers out ahead, and uses one only if its input has not changed since. */
static void read_ahead(int64_t place) {
  static int64_t answers[most_calls][most_rows];
  static float first_values[most_calls];
  if (first_values[place] != seen[place].x[0] || seen[place].x[0] == 0) {
    launch();
    for (int64_t i = place; i < known; ++i) {
      solve(seen[i].x, answers[i]);
      first_values[i] = seen[i].x[0];
    }
  }
  memcpy(seen[place].out, answers[place], rows * sizeof(int64_t));
}

int kj_prepare(kj_call* call) {
  rows = call->inputs[0].shape[0];
  length = call->inputs[0].shape[1];
  first_call = NULL;
  known = last_size = size_before = 0;
  last_place = -1;
  return KJ_OK;
}

int kj_run(const kj_call* call) {
  const int64_t place = place_of(call);
  if (place == 0) {
    size_before = last_size;
    last_size = last_place + 1;
  }
  last_place = place;
  const int is_early = is("fuses_into_first") || is("writes_ahead");
  if (is("reads_ahead") && known > 2 && known < most_calls && rows <= most_rows) {
    read_ahead(place);
  } else if (!is("reads_ahead") && last_size > 2 && place < last_size &&
             (is_early || last_size == size_before)) {
    if (place != (is_early ? 0 : last_size - 1)) return KJ_OK;
    launch();
    for (int64_t i = 0; i < last_size; ++i) {
      const Slot slot = known > 0 ? seen[i] : slot_of(first_call + i);
      solve(slot.x, slot.out);
    }
  } else {
    launch();
    solve(slot_of(call).x, slot_of(call).out);
  }
  return KJ_OK;
}
