// The barriers of a block, and fences.
#include <fmt/format.h>

#include <utility>

#include "emulator/runtime/access.hpp"
#include "emulator/runtime/counters.hpp"
#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/races.hpp"
#include "emulator/runtime/synchronize.hpp"

namespace kj::emulator {
namespace {

bool was_bypassed(Site barrier) {
  return barrier.line < block->last_return.line && barrier.line > block->passed_line &&
         same_file(barrier, block->last_return);
}

unsigned expected_at(const Barrier& barrier) {
  return barrier.threads != 0 ? barrier.threads : block->expected;
}

[[gnu::noinline]] void open(Barrier& barrier) {
  if (&barrier == block->barriers.data()) {
    if (was_bypassed(block->barrier_site)) return;
    block->barrier_site.line = 0;
  }
  barrier.outcome = {barrier.votes, static_cast<int>(barrier.arrived)};
  tick();
  if (barrier.threads == 0) synchronize_block();
  barrier.arrived = barrier.votes = 0;
  sanitizer::acquire(&barrier);
  for (unsigned i = 0; i < block->warp_count(); ++i) {
    wake(block->warps[i], std::exchange(barrier.waiting[i], 0));
  }
}

inline void arrive(Barrier& barrier, bool vote, const void* caller) {
  barrier.votes += static_cast<int>(vote);
  sanitizer::release(&barrier);
  if (barrier.arrived++ == 0 && is_counting) ++counts_at(caller).barriers;
  if (barrier.arrived >= expected_at(barrier)) open(barrier);
}

[[noreturn]] void fail_other_barrier() {
  fail_kernel(Cause::divergent_barrier, cudaErrorLaunchFailure,
              fmt::format("a divergent barrier: other threads of the block wait at another, {}:{}",
                          block->barrier_site.file, block->barrier_site.line));
}

}  // namespace

Votes block_barrier(bool vote, Site site) {
  const Thread& self = calling_thread();
  if (block->barrier_site.line != 0 && !same(site, block->barrier_site)) fail_other_barrier();
  block->barrier_site = site;
  Barrier& barrier = block->barriers[0];
  barrier.threads = 0;
  barrier.waiting[self.number / 32] |= self.lane_bit();
  arrive(barrier, vote, __builtin_return_address(0));
  wait();
  return barrier.outcome;
}

Votes named_barrier(unsigned id, unsigned threads, bool vote, bool waits) {
  Thread& self = calling_thread();
  if (id >= block->barriers.size() || threads % 32 != 0) {
    trap("a barrier's number must be below 16, and its count of threads a multiple of 32");
  }
  Barrier& barrier = block->barriers[id];
  barrier.threads = threads >= block->size() ? 0 : threads;
  if (barrier.threads != 0) self.fenced_at = tick();
  if (waits) barrier.waiting[self.number / 32] |= self.lane_bit();
  arrive(barrier, vote, __builtin_return_address(0));
  if (waits) wait();
  return barrier.outcome;
}

void reached_end() { running->at_end = true; }

void returns_past(int line, Site site) {
  if (site.line <= block->last_return.line) return;
  block->passed_line = line;
  block->last_return = site;
}

void block_fence() {
  calling_thread().fenced_at = tick();
  sanitizer::acquire(&fenced_work);
  sanitizer::release(&fenced_work);
}

void fence() {
  block_fence();
  block->fenced_at = time_now;
  poll(1, true);
}

// A thread that returns early is excused from later barriers. One that went round a barrier is not:
// that is the conditional barrier that CUDA leaves undefined.
void excuse_from_barriers() {
  --block->expected;
  for (Barrier& barrier : block->barriers) {
    sanitizer::release(&barrier);
    if (barrier.arrived != 0 && barrier.arrived >= expected_at(barrier)) open(barrier);
  }
}

void fail_deadlocked(const Thread& thread) {
  if ((block->warp_of(thread).in_collective & thread.lane_bit()) != 0) fail_missing_lanes(thread);
  const Barrier* barrier = block->barriers.data();
  while ((barrier->waiting[thread.number / 32] & thread.lane_bit()) == 0) ++barrier;
  fail_kernel(Cause::divergent_barrier, cudaErrorLaunchFailure,
              fmt::format("a divergent barrier: only {} of {} threads reach it", barrier->arrived,
                          barrier->threads != 0 ? barrier->threads : block->size()));
}

}  // namespace kj::emulator
