#include "emulator/runtime/synchronize.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <utility>

#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/sanitizers.hpp"

namespace kj::emulator {
namespace {

unsigned converging = 0;

Thread& calling_thread() {
  if (running == nullptr) trap("host code called a function that exists only on the device");
  return *running;
}

bool same_file(Site a, Site b) { return a.file == b.file || std::strcmp(a.file, b.file) == 0; }

bool same(Site a, Site b) { return a.line == b.line && same_file(a, b); }

bool was_bypassed(Site barrier) {
  return barrier.line < block.last_return.line && barrier.line > block.passed_line &&
         same_file(barrier, block.last_return);
}

template <class Visit>
void for_lanes(const Thread& beside, unsigned lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(block.lane_beside(beside, std::countr_zero(lanes)));
}

void open_barrier_if_full() {
  if (block.arrived == 0 || block.arrived < block.expected || was_bypassed(block.barrier)) return;
  block.outcome = {block.votes, static_cast<int>(block.arrived)};
  block.arrived = block.votes = 0;
  block.synchronized_at = ++block.clock;
  sanitizer::acquire(&block);
  for (unsigned i = block.size; i-- > 0;) {
    if (block.threads[i].waiting == Waiting::for_block) wake(block.threads[i]);
  }
}

// The lanes that wait in the same operation as `thread`, with the same mask.
unsigned partners(const Thread& thread) {
  unsigned found = 0;
  for_lanes(thread, block.warp_of(thread).waiting & thread.mask, [&](const Thread& other) {
    if (other.mask == thread.mask && other.operation == thread.operation)
      found |= 1U << other.lane();
  });
  return found;
}

// Lanes that have exited are not waited for, as on a GPU, but what is read from them is undefined.
void finish_exchange_if_full(const Thread& thread) {
  Warp& warp = block.warp_of(thread);
  const unsigned needed = thread.mask & ~warp.exited;
  if ((warp.waiting & needed) != needed || partners(thread) != needed) return;
  warp.waiting &= ~needed;
  Lanes lanes;
  lanes.present = needed;
  for (unsigned lane = 0; lane < 32; ++lane) {
    lanes.values[lane] = (needed >> lane & 1) != 0 ? block.lane_beside(thread, lane).value : junk;
  }
  ++block.clock;
  sanitizer::acquire(&warp);
  for_lanes(thread, needed, [&](Thread& other) {
    lanes.own = other.lane();
    other.lanes = lanes;
    other.warp_synchronized_at = block.clock;
    wake(other);
  });
}

}  // namespace

Votes block_barrier(bool vote, Site site) {
  Thread& self = calling_thread();
  if (block.arrived > 0 && !same(site, block.barrier)) {
    fail_kernel(
        Cause::divergent_barrier, cudaErrorLaunchFailure,
        fmt::format("a divergent barrier: other threads of the block wait at another, {}:{}",
                    block.barrier.file, block.barrier.line));
  }
  block.barrier = site;
  block.votes += static_cast<int>(vote);
  ++block.arrived;
  self.waiting = Waiting::for_block;
  sanitizer::release(&block);
  open_barrier_if_full();
  wait();
  return block.outcome;
}

const Lanes& warp_exchange(WarpOperation operation, unsigned mask, std::uint64_t value) {
  Thread& self = calling_thread();
  if ((mask >> self.lane() & 1) == 0) {
    fail_kernel(Cause::wrong_mask, cudaErrorIllegalInstruction,
                fmt::format("a wrong mask: {:#010x} leaves out lane {}, which made the call", mask,
                            self.lane()));
  }
  self.operation = operation;
  self.mask = mask;
  self.value = value;
  self.waiting = Waiting::for_warp;
  block.warp_of(self).waiting |= 1U << self.lane();
  sanitizer::release(&block.warp_of(self));
  finish_exchange_if_full(self);
  wait();
  return self.lanes;
}

unsigned active_lanes(Site site) {
  Thread& self = calling_thread();
  self.site = site;
  self.waiting = Waiting::for_convergence;
  ++converging;
  wait();
  return self.mask;
}

bool wake_converged_lanes() {
  if (std::exchange(converging, 0) == 0) return false;
  for (unsigned i = 0; i < block.size; ++i) {
    const Thread& thread = block.threads[i];
    if (thread.waiting != Waiting::for_convergence) continue;
    unsigned together = 0;
    for_lanes(thread, ~block.warp_of(thread).exited, [&](const Thread& other) {
      if (other.waiting == Waiting::for_convergence && same(other.site, thread.site)) {
        together |= 1U << other.lane();
      }
    });
    for_lanes(thread, together, [&](Thread& other) {
      other.mask = together;
      wake(other);
    });
  }
  return true;
}

void reached_end() { running->at_end = true; }

void returns_past(int line, Site site) {
  if (site.line <= block.last_return.line) return;
  block.passed_line = line;
  block.last_return = site;
}

void fence() { calling_thread().fenced_at = ++block.clock; }

// A thread that returns early is excused from later barriers. One that went round a barrier is not:
// that is the conditional barrier that CUDA leaves undefined.
void leave_block(Thread& thread) {
  Warp& warp = block.warp_of(thread);
  warp.exited |= 1U << thread.lane();
  for_lanes(thread, warp.waiting, [](const Thread& other) {
    if (other.waiting == Waiting::for_warp) finish_exchange_if_full(other);
  });
  if (thread.at_end) return;
  --block.expected;
  sanitizer::release(&block);
  open_barrier_if_full();
}

void fail_deadlocked(const Thread& thread) {
  if (thread.waiting == Waiting::for_warp) {
    const unsigned absent = thread.mask & ~block.warp_of(thread).exited & ~partners(thread);
    fail_kernel(
        Cause::wrong_mask, cudaErrorLaunchFailure,
        fmt::format("a wrong mask: {:#010x} names lanes {:#010x}, which never make this call "
                    "with this mask",
                    thread.mask, absent));
  }
  fail_kernel(Cause::divergent_barrier, cudaErrorLaunchFailure,
              fmt::format("a divergent barrier: only {} of {} threads reach it", block.arrived,
                          block.size));
}

}  // namespace kj::emulator
