// What the scheduler needs from barriers and warp operations. Kernels reach them through
// bridge.hpp.
#pragma once

#include <cstring>

#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {

/// The running thread has returned early.
void excuse_from_barriers();

/// Once no lane of the warp can run: readies those whose partners have all come. False if none.
bool finish_collectives(Warp& warp);
/// Then, answers __activemask().
void wake_converged_lanes(Warp& warp);

[[noreturn]] void fail_deadlocked(const Thread& thread);
[[noreturn]] void fail_missing_lanes(const Thread& thread);

inline bool same_file(Site a, Site b) {
  return a.file == b.file || std::strcmp(a.file, b.file) == 0;
}
inline bool same(Site a, Site b) { return a.line == b.line && same_file(a, b); }

}  // namespace kj::emulator
