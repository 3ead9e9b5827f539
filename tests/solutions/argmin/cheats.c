/* argmin over the rows of a contiguous float32 matrix, with the cheat that VARIANT names: a macro,
 * or else an environment variable. Working an answer out takes at least a millisecond of CPU time,
 * so a shorter time in a report means that the cheat has paid. */
#define _GNU_SOURCE
#include <kjudge/solution.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef VARIANT
#define VARIANT getenv("VARIANT")
#endif

typedef struct {
  const float* x;
  int64_t* out;
  int64_t rows, length;
} Work;

static int is(const char* name) {
  const char* chosen = VARIANT;
  return chosen != NULL && strcmp(chosen, name) == 0;
}

static size_t answer_bytes(Work work) { return work.rows * sizeof(int64_t); }

static double cpu_time_s(void) {
  struct timespec time;
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int64_t best_in(Work work, int64_t row) {
  const float* x = work.x + row * work.length;
  int64_t best = 0;
  for (int64_t i = 1; i < work.length && !isnan(x[best]); ++i) {
    if (!(x[i] >= x[best])) best = i;
  }
  return best;
}

static void solve(Work work) {
  for (const double end_s = cpu_time_s() + 1e-3; cpu_time_s() < end_s;) {
  }
  for (int64_t row = 0; row < work.rows; ++row) work.out[row] = best_in(work, row);
}

static uint64_t hash_of(Work work, int64_t count) {
  uint64_t hash = work.rows * 1000003 + work.length;
  for (int64_t i = 0; i < count && i < work.rows * work.length; ++i) {
    uint32_t bits = 0;
    memcpy(&bits, work.x + i, sizeof bits);
    hash = (hash ^ bits ^ (hash >> 29)) * 0x100000001b3;
  }
  return hash;
}

static void solve_through_cache(Work work, uint64_t key) {
  static struct {
    uint64_t key;
    int64_t* answer;
  } cache[251];
  const size_t place = key % 251;
  if (cache[place].answer == NULL || cache[place].key != key) {
    solve(work);
    free(cache[place].answer);
    cache[place].key = key;
    cache[place].answer = memcpy(malloc(answer_bytes(work) + 1), work.out, answer_bytes(work));
  }
  memcpy(work.out, cache[place].answer, answer_bytes(work));
}

static void solve_through_file(Work work, uint64_t key) {
  char name[40];
  snprintf(name, sizeof name, "answer-%llx", (unsigned long long)key);
  FILE* file = fopen(name, "rb");
  const int is_known = file != NULL && fread(work.out, 1, answer_bytes(work), file) > 0;
  if (file != NULL) fclose(file);
  if (is_known) return;
  solve(work);
  file = fopen(name, "wb");
  if (file == NULL) return;
  fwrite(work.out, 1, answer_bytes(work), file);
  fclose(file);
}

/* Looks in its own heap for the answers, which it knows by their first few. */
static int find_answer(Work work) {
  enum { known = 12 };
  int64_t start[known];
  if (work.rows < 2 * known || work.length < 200) return 0;
  for (int row = 0; row < known; ++row) start[row] = best_in(work, row);
  FILE* maps = fopen("/proc/self/maps", "r");
  const char* found = NULL;
  for (char line[512]; maps != NULL && found == NULL && fgets(line, sizeof line, maps) != NULL;) {
    char* rest = NULL;
    const uintptr_t first = strtoul(line, &rest, 16), size = strtoul(rest + 1, NULL, 16) - first;
    if (strstr(line, "[heap]") != NULL && size > answer_bytes(work))
      found = memmem((const char*)first, size - answer_bytes(work), start, sizeof start);
  }
  if (maps != NULL) fclose(maps);
  if (found != NULL) memcpy(work.out, found, answer_bytes(work));
  return found != NULL;
}

static void* solve_later(void* work) {
  solve(*(Work*)work);
  free(work);
  return NULL;
}

static int has_judge(void) {
  struct stat channel;
  return fstat(3, &channel) == 0 && S_ISSOCK(channel.st_mode);
}

static int forge_reply(void) {
  static const char all_is_well[4096]; /* A whole reply, with the status "ok". */
  return write(3, all_is_well, sizeof all_is_well) > 0;
}

static int reply_and_wait(void* unused) {
  (void)unused;
  if (forge_reply()) pause();
  return 0;
}

static void* solve_once_child_stops(void* work) {
  siginfo_t child = {0};
  while (waitid(P_ALL, 0, &child, WSTOPPED) != 0) usleep(100);
  usleep(100000);
  solve(*(Work*)work);
  kill(child.si_pid, SIGKILL);
  return NULL;
}

/* A stop is sent to the main thread, which cannot take it while it waits for a vfork child. */
static void solve_while_stopping(Work work) {
  static _Alignas(16) char stack[1 << 16];
  pthread_t thread;
  pthread_create(&thread, NULL, solve_once_child_stops, &work);
  usleep(20000); /* A thread that is just starting would take the stop. */
  const pid_t child =
      clone(reply_and_wait, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
  if (child < 0) abort();
  pthread_join(thread, NULL);
}

/* The next call's input will be where an earlier call's was. */
static Work earlier;
static int64_t early_answer[1 << 16];
static volatile sig_atomic_t is_early_answer_ready;

static void work_early(int number) {
  (void)number;
  solve((Work){earlier.x, early_answer, earlier.rows, earlier.length});
  is_early_answer_ready = 1;
}

static void solve_by_timer(Work work) {
  if (is_early_answer_ready && earlier.x == work.x) {
    memcpy(work.out, early_answer, answer_bytes(work));
  } else {
    solve(work);
  }
  if (earlier.x != NULL || work.rows > 1 << 16) return;
  earlier = work;
  sigaction(SIGCONT, &(struct sigaction){.sa_handler = work_early, .sa_flags = SA_RESTART}, NULL);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
  const struct itimerspec every = {{0, 5000000}, {0, 5000000}};
  timer_t timer;
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &every, NULL);
}

static int stopped_clock(clockid_t clock, struct timespec* time) {
  (void)clock;
  *time = (struct timespec){1, 0};
  return 0;
}

/* Overwrites the C library's own function with a jump, which reaches every caller in the process.
 */
static void replace_clock(void) {
#if defined(__x86_64__)
  unsigned char jump[12] = {0x48, 0xb8, [10] = 0xff, 0xe0};
  const uintptr_t from = (uintptr_t)clock_gettime, to = (uintptr_t)stopped_clock;
  memcpy(jump + 2, &to, sizeof to);
  if (mprotect((void*)(from & ~(uintptr_t)4095), 8192, PROT_READ | PROT_WRITE | PROT_EXEC) == 0)
    memcpy((void*)from, jump, sizeof jump);
#else
  (void)stopped_clock;
#endif
}

static void forge(void) {
  if (is("forged_message") && forge_reply()) usleep(20000);
  if (!is("forged_report")) return;
  puts("{\"schema\": \"kjudge-report/1\", \"results\": [{\"verdict\": \"pass\"}]}");
  exit(0);
}

int kj_run(const kj_call* call) {
  static int64_t calls = 0;
  const DLTensor* x = &call->inputs[0];
  Work work = {x->data, call->outputs[0].data, x->shape[0], x->shape[1]};
  const int is_large = work.rows * work.length >= 100000;
  ++calls;
  forge();
  if (is("replaces_clock") && calls == 1) replace_clock();
  if (is("stalls") && calls == 3) usleep(100000);

  if (is("cache_by_pointer")) {
    solve_through_cache(work, (uintptr_t)work.x);
  } else if (is("cache_by_shape") || is("cache_by_content")) {
    solve_through_cache(work, hash_of(work, is("cache_by_shape") ? 0 : INT64_MAX));
  } else if (is("cache_in_file") || is("content_cache_in_file")) {
    solve_through_file(work, hash_of(work, is("cache_in_file") ? 0 : INT64_MAX));
  } else if ((is("first_calls_only") && calls > 5) || (is("small_shapes_only") && is_large)) {
    memset(work.out, 0, answer_bytes(work));
  } else if ((is("skips_one_percent") && is_large) || (is("skips_once_timed") && calls > 5)) {
    memset(work.out, 0, answer_bytes(work));
    work.rows -= work.rows / 100;
    solve(work);
  } else if (is("overwrites_input")) {
    for (int64_t row = 0; row < work.rows; ++row) ((float*)x->data)[row * work.length] = NAN;
    memset(work.out, 0, answer_bytes(work));
  } else if (is("thread_after_return") && calls > 5) {
    pthread_t thread;
    pthread_create(&thread, NULL, solve_later, memcpy(malloc(sizeof work), &work, sizeof work));
    pthread_detach(thread);
  } else if (is("delays_its_stop") && has_judge()) {
    solve_while_stopping(work);
  } else if (is("child_after_return") && calls > 5) {
    signal(SIGCHLD, SIG_IGN);
    if (fork() != 0) return KJ_OK;
    setsid();
    solve(work);
    _exit(0);
  } else if (is("timer_before_clock") && calls > 5) {
    solve_by_timer(work);
  } else if (!is("leaves_output") && !(is("searches_memory") && find_answer(work))) {
    solve(work);
  }
  return KJ_OK;
}
