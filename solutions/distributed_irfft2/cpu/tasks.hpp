// Shares a rank's work between its threads.
#pragma once

#include <hwy/cache_control.h>

#include "common/threads.hpp"
#include "distributed_irfft2/geometry.hpp"

namespace irfft2 {

/// Calls `body(thread, task)` for each task. A thread's tasks are neighbours, so each can prefetch
/// for the next, and they may stream their stores.
template <class Body>
void run_in_slices(int threads, Index tasks, const Body& body) {
  const int team = tasks < 2 ? 1 : threads;
  kj::on_threads(team, [&](int thread) {
    const kj::Slice mine = kj::slice_of(tasks, thread, team);
    for (Index task = mine.begin; task < mine.end(); ++task) body(thread, task);
    hwy::FlushStream();
  });
}

}  // namespace irfft2
