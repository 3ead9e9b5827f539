// The host threads that run a launch's blocks side by side. Turns are numbered in the order that
// one thread would take them, and a block waits for all earlier turns before it does anything that
// another block could rightly see. So a right kernel gives the same bits on any number of threads,
// unless a block is parked: how many others have started by then depends on timing.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#pragma GCC visibility push(hidden)
namespace kj::emulator {

inline constexpr unsigned max_runners = 16;

/// 0 on any thread but a helper.
extern constinit thread_local unsigned runner;

template <class T>
class PerRunner {
 public:
  T& operator*() { return all_[runner].value; }
  T* operator->() { return &**this; }
  T& operator[](unsigned number) { return all_[number].value; }

 private:
  struct alignas(128) Apart {
    T value;
  };
  std::array<Apart, max_runners> all_{};
};

/// Ticks at the start of each launch and block, and at each synchronisation. A time's remainder by
/// `max_runners` is the runner whose clock it is from.
using Time = std::uint64_t;
/// Of the running block.
extern constinit thread_local Time time_now;
/// The latest time of the host and of every turn that has ended.
extern Time host_time;

inline Time tick() { return time_now += max_runners; }
constexpr unsigned runner_at(Time time) { return time % max_runners; }

/// Guards what runners share. It may be nested, and a block that waits lets go of it meanwhile.
class RunnerLock {
 public:
  RunnerLock();
  RunnerLock(const RunnerLock&) = delete;
  RunnerLock& operator=(const RunnerLock&) = delete;
  ~RunnerLock();

  /// For a thread that will not return through its scope.
  static void let_go();

 private:
  bool is_outermost_;
};

/// Lives as long as a launch, which starts on the calling thread alone.
class Crew {
 public:
  Crew();
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  /// Waits for the helpers.
  ~Crew();

  /// Has up to `most` helpers call `work`, one for each further CPU that this thread may use.
  static void recruit(std::uint64_t most, std::function<void()> work);
};

// Under a RunnerLock:

/// Whether a kernel has faulted.
bool is_abandoned();
/// Whether helpers are to start no more blocks.
bool is_solo();
void go_solo();
void begin_turn();
void end_turn(bool was_abandoned);

/// Until its turn ends, no other block gets past this call. Abandons the kernel if one of the
/// earlier blocks has faulted. Nothing in host code.
void wait_for_earlier_blocks();
/// The same, and until its turn ends no other block runs at all.
void wait_until_alone();

}  // namespace kj::emulator
#pragma GCC visibility pop
