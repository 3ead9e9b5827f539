// Shares a rank's work between its threads.
#pragma once

#include <hwy/cache_control.h>
#include <omp.h>

#include "distributed_irfft2/geometry.hpp"

namespace irfft2 {

/// Calls `body(task, thread)` for each task, with neighbouring tasks on one thread.
template <class Body>
void for_each_task(Index tasks, int threads, const Body& body) {
  const auto run_slice = [&](int thread, int team) {
    const kj::Slice mine = kj::slice_of(tasks, thread, team);
    for (Index task = mine.begin; task < mine.end(); ++task) body(task, thread);
    hwy::FlushStream();
  };
  if (threads == 1 || tasks < 2) {
    run_slice(0, 1);
    return;
  }
#pragma omp parallel num_threads(threads)
  run_slice(omp_get_thread_num(), omp_get_num_threads());
}

}  // namespace irfft2
