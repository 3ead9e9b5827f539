#include "emulator/runtime/scheduler.hpp"

#include <fmt/format.h>

#include <numeric>

#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/sanitizers.hpp"
#include "emulator/runtime/shared.hpp"
#include "emulator/runtime/synchronize.hpp"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;
const int warpSize = 32;

namespace kj::emulator {

Block& block = *new Block;
constinit thread_local Thread* running = nullptr;

namespace {

struct ThreadStack {
  std::array<Thread*, max_block_threads> threads{};
  unsigned count = 0;

  void push(Thread& thread) { threads[count++] = &thread; }
  Thread& pop() { return *threads[--count]; }
};

ThreadStack ready, yielded;
unsigned unfinished = 0;
bool deadlocked = false;
bool abandoned = false;
char block_started, thread_finished;  // Tokens for TSan.

[[noreturn]] void thread_main() {
  for (Thread& self = *running;; self.fiber.suspend()) {
    sanitizer::acquire(&block_started);
    block.launch->thread(block.launch->arguments.begin);
    --unfinished;
    leave_block(self);
    sanitizer::release(&thread_finished);
  }
}

void resume(Thread& thread) {
  threadIdx = thread.index;
  running = &thread;
  thread.fiber.resume(thread_main);
  running = nullptr;
}

void start_block() {
  ++block.serial;
  block.synchronized_at = ++block.clock;
  block.expected = unfinished = block.size;
  block.arrived = block.votes = block.last_return.line = 0;
  for (unsigned first = 0; first < block.size; first += 32) {
    block.warps[first / 32] = {0, block.size - first < 32 ? ~0U << (block.size - first) : 0};
  }
  ready.count = yielded.count = 0;
  // Every other block starts from its last thread, so that no order can be relied on.
  const bool forward = (blockIdx.x + blockIdx.y + blockIdx.z) % 2 != 0;
  for (unsigned i = 0; i < block.size; ++i) {
    Thread& thread = block.threads[forward ? block.size - 1 - i : i];
    thread.waiting = Waiting::no;
    thread.at_end = false;
    ready.push(thread);
  }
  start_shared_memory();
}

// A thread that waits for its warp holds up the block's barrier too, so it is the one to blame.
Thread& stuck_thread() {
  Thread* stuck = nullptr;
  for (unsigned i = 0; i < block.size; ++i) {
    Thread& thread = block.threads[i];
    if (thread.waiting == Waiting::for_warp) return thread;
    if (thread.waiting == Waiting::for_block && stuck == nullptr) stuck = &thread;
  }
  return *stuck;
}

void run_block() {
  start_block();
  sanitizer::release(&block_started);
  while (unfinished > 0 && !abandoned) {
    if (ready.count > 0) {
      resume(ready.pop());
    } else if (!wake_converged_lanes()) {
      deadlocked = yielded.count == 0;
      if (deadlocked) resume(stuck_thread());
      while (yielded.count > 0) ready.push(yielded.pop());
    }
  }
  sanitizer::acquire(&thread_finished);
}

uint3 position(std::uint64_t number, dim3 shape) {
  return {static_cast<unsigned>(number % shape.x),
          static_cast<unsigned>(number / shape.x % shape.y),
          static_cast<unsigned>(number / shape.x / shape.y)};
}

}  // namespace

void run_grid(const Launch& launch) {
  block.launch = &launch;
  block.size = launch.shape.x * launch.shape.y * launch.shape.z;
  blockDim = launch.shape;
  gridDim = launch.grid;
  for (unsigned i = 0; i < block.size; ++i) {
    block.threads[i].number = i;
    block.threads[i].index = position(i, launch.shape);
  }
  // CUDA promises no order of blocks. These go in a scrambled one, the same every time.
  const std::uint64_t count = std::uint64_t{launch.grid.x} * launch.grid.y * launch.grid.z;
  std::uint64_t step = count / 8 * 5 + 1;
  while (std::gcd(step, count) != 1) ++step;
  abandoned = deadlocked = false;
  for (std::uint64_t done = 0, next = count / 2; done < count && !abandoned; ++done) {
    blockIdx = position(next, launch.grid);
    run_block();
    next = (next + step) % count;
  }
  for (unsigned i = 0; abandoned && i < block.size; ++i) block.threads[i].fiber.forget();
}

void wait() {
  Thread& self = *running;
  self.fiber.suspend();
  if (deadlocked) fail_deadlocked(self);
  sanitizer::acquire(&self);
}

void wake(Thread& thread) {
  sanitizer::release(&thread);
  thread.waiting = Waiting::no;
  ready.push(thread);
}

void yield() {
  if (running == nullptr) return;
  yielded.push(*running);
  running->fiber.suspend();
}

void abandon_kernel() {
  abandoned = true;
  for (;;) running->fiber.suspend();
}

std::string to_string(uint3 index) {
  return fmt::format("({}, {}, {})", index.x, index.y, index.z);
}

}  // namespace kj::emulator
