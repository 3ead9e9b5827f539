#include "emulator/runtime/scheduler.hpp"

#include <fmt/format.h>

#include <utility>

#include "emulator/runtime/async_copy.hpp"
#include "emulator/runtime/counters.hpp"
#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/races.hpp"
#include "emulator/runtime/synchronize.hpp"
#include "emulator/runtime/traces.hpp"

constinit thread_local uint3 threadIdx{}, blockIdx{};
constinit thread_local dim3 blockDim, gridDim;
constinit thread_local const int warpSize = 32;

namespace kj::emulator {

constinit thread_local Block* block = nullptr;
constinit thread_local Thread* running = nullptr;

namespace {

struct Stacks {
  Fiber host;
  std::vector<Fiber*> idle;
  std::size_t count = 0;
};
// Never destroyed: a hook may call exit() on one of them.
PerRunner<Stacks>& stacks = *new PerRunner<Stacks>;

constinit thread_local Warp* warp = nullptr;
constinit thread_local Thread* lanes = nullptr;  // Of `warp`.
constinit thread_local bool deadlocked = false;
constinit thread_local bool abandoned = false;
char block_started, thread_finished;  // Tokens for TSan.

unsigned take_next(unsigned& bits) {
  const unsigned bit = block->runs_forward ? std::countr_zero(bits) : 31 - std::countl_zero(bits);
  bits ^= 1U << bit;
  return bit;
}

// False if no thread of the block can run.
[[gnu::noinline]] bool find_ready_lanes() {
  if (is_counting) replay_traces(*warp);
  if (warp->ready != 0 || (warp->in_collective != 0 && finish_collectives(*warp))) return true;
  if (warp->converging != 0) {
    wake_converged_lanes(*warp);
    return true;
  }
  if (is_counting) put_traces_aside(*warp);
  if (block->woken_warps == 0) return false;
  warp = &block->warps[take_next(block->woken_warps)];
  lanes = &block->thread_at(*warp, 0);
  warp->ready = std::exchange(warp->woken, 0);
  if (is_counting) take_traces_back(*warp);
  return true;
}

inline Thread* next_thread() {
  settle_doubtful_write();
  return warp->ready != 0 || find_ready_lanes() ? &lanes[take_next(warp->ready)] : nullptr;
}

inline void enter(Thread* thread) {
  running = thread;
  if (thread != nullptr) threadIdx = thread->index;
}

[[noreturn]] void fiber_main();

[[gnu::noinline]] void give_fiber(Thread& thread) {
  if (stacks->idle.empty()) {
    // Linux limits a process's mappings, and a guard makes two. Only blocks that wait for each
    // other need more stacks than this.
    const std::size_t guarded = (runner == 0 ? 4 : 1) * std::size_t{max_block_threads};
    const std::size_t number = stacks->count++;
    thread.fiber = new Fiber(fiber_main, number, number < guarded);
  } else {
    thread.fiber = stacks->idle.back();
    stacks->idle.pop_back();
  }
}

inline void switch_to(Fiber& from, Thread* next) {
  if (next != nullptr && next->fiber == nullptr) give_fiber(*next);
  enter(next);
  Fiber& to = next != nullptr ? *next->fiber : stacks->host;
  if (&to != &from) from.switch_to(to);
}

// A thread that never waits hands its stack straight to the next.
[[gnu::always_inline]] inline void finish_thread(Thread& self) {
  --block->unfinished;
  warp->exited |= self.lane_bit();
  if (!self.at_end) excuse_from_barriers();
  sanitizer::release(&thread_finished);
  Thread* next = next_thread();
  Fiber* fiber = std::exchange(self.fiber, nullptr);
  if (next != nullptr && next->fiber == nullptr) {
    next->fiber = fiber;
    enter(next);
  } else {
    stacks->idle.push_back(fiber);
    switch_to(*fiber, next);
  }
}

// An idle fiber may next be run by another host thread, so the loop keeps no thread-local address.
[[gnu::noinline]] void run_one_thread() {
  Thread& self = *running;
  self.at_end = false;
  self.polls = 0;
  sanitizer::acquire(&block_started);
  block->launch->thread(block->launch->arguments.begin);
  finish_thread(self);
}

void fiber_main() {
  if (__builtin_setjmp(running->fiber->bottom.data()) != 0) finish_thread(*running);
  for (;;) run_one_thread();
}

// A thread that waits for its warp holds up the block's barrier too, so it is the one to blame.
Thread& stuck_thread() {
  Thread* stuck = nullptr;
  for (Thread& thread : block->threads) {
    if ((block->warp_of(thread).in_collective & thread.lane_bit()) != 0) return thread;
    if (thread.fiber != nullptr && stuck == nullptr) stuck = &thread;
  }
  return *stuck;
}

void wake_yielded_lanes() {
  for (unsigned i = 0; i < block->warp_count(); ++i) {
    Warp& each = block->warps[i];
    each.woken = std::exchange(each.yielded, 0);
    if (each.woken != 0) block->woken_warps |= 1U << i;
  }
}

}  // namespace

void exit_thread() {
  // The sanitizers would not learn that the thread's frames are gone.
  if (sanitizer::has_any()) fail_not_emulated("the PTX instruction exit, under a sanitizer,");
  __builtin_longjmp(calling_thread().fiber->bottom.data(), 1);
}

void start_block() {
  block->started_at = tick();
  block->expected = block->unfinished = block->size();
  block->barrier_site.line = block->last_return.line = 0;
  // Every other block starts from its last thread, so that no order can be relied on.
  block->runs_forward = (blockIdx.x + blockIdx.y + blockIdx.z) % 2 != 0;
  block->woken_warps = ~0U >> (32 - block->warp_count());
  for (unsigned first = 0; first < block->size(); first += 32) {
    const unsigned absent = block->size() - first < 32 ? ~0U << (block->size() - first) : 0;
    block->warps[first / 32] = {.woken = ~absent, .exited = absent};
  }
  for (Barrier& barrier : block->barriers) {
    if (barrier.arrived != 0) barrier = {};
  }
  // TSan tells threads apart by their fibers, and orders a new one after the one that made it.
  if (sanitizer::has_any()) {
    for (Thread& thread : block->threads) give_fiber(thread);
    stacks->idle.reserve(stacks->idle.size() + block->size());
  }
  sanitizer::release(&block_started);
}

Stop run_block() {
  constexpr int patience = 2;
  abandoned = deadlocked = false;
  warp = block->warps.data();
  for (int rounds = 0; rounds < patience;) {
    block->polled_global_memory = false;
    switch_to(stacks->host, next_thread());
    if (abandoned) break;
    if (block->unfinished == 0) {
      complete_copies(*block);
      sanitizer::acquire(&thread_finished);
      return Stop::finished;
    }
    wake_yielded_lanes();
    if (block->woken_warps == 0) {
      deadlocked = true;
      switch_to(stacks->host, &stuck_thread());
      break;
    }
    rounds += static_cast<int>(block->polled_global_memory);
  }
  complete_copies(*block);
  return abandoned ? Stop::abandoned : Stop::waits_for_other_blocks;
}

void drop_threads(Block& dropped) {
  for (Thread& thread : dropped.threads) {
    if (thread.fiber == nullptr) continue;
    thread.fiber->restart();
    stacks->idle.push_back(std::exchange(thread.fiber, nullptr));
  }
}

Thread& calling_thread() {
  if (running == nullptr) trap("host code called a function that exists only on the device");
  return *running;
}

[[gnu::flatten]] void wait() {
  Thread& self = *running;
  switch_to(*self.fiber, next_thread());
  if (deadlocked) fail_deadlocked(self);
  sanitizer::acquire(&self);
}

void wake(Warp& woken, unsigned which) {
  if (which == 0) return;
  if (sanitizer::has_tsan()) {
    for_bits(which, [&](unsigned lane) { sanitizer::release(&block->thread_at(woken, lane)); });
  }
  woken.woken |= which;
  block->woken_warps |= 1U << (&woken - block->warps.data());
}

void yield() {
  if (running == nullptr) return;
  warp->yielded |= running->lane_bit();
  wait();
}

void abandon_kernel() {
  abandoned = true;
  RunnerLock::let_go();
  forget_doubtful_write();
  if (is_counting) forget_traces();
  for (;;) switch_to(*running->fiber, nullptr);
}

bool is_on_device() { return running != nullptr; }

unsigned lane_id() { return calling_thread().lane(); }

bool is_local(const volatile void* address) {
  return running != nullptr && running->fiber->stack().holds(Range::of(address, 1));
}

unsigned dynamic_shared_bytes() { return block->launch->dynamic_shared_bytes; }

void* grid_workspace() { return block->launch->grid_workspace; }

std::string to_string(uint3 index) {
  return fmt::format("({}, {}, {})", index.x, index.y, index.z);
}

}  // namespace kj::emulator
