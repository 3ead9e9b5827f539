#include "kjudge/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "sdk/affinity.hpp"

namespace kj {
namespace {

constexpr std::int64_t most_threads = 16;
constexpr std::int64_t pieces_per_thread = 8;

thread_local bool inside_parallel_for = false;

// A new thread can wait milliseconds on its parent's core before the scheduler moves it.
void move_to(std::jthread& thread, int cpu) {
  const cpu_set_t mask = mask_of({cpu});
  pthread_setaffinity_np(thread.native_handle(), sizeof mask, &mask);
}

}  // namespace

void parallel_for(std::int64_t count, std::int64_t grain,
                  const std::function<void(std::int64_t, std::int64_t)>& body) {
  if (count <= 0) return;
  const std::int64_t most_pieces = count / std::max<std::int64_t>(grain, 1);
  if (most_pieces < 2 || inside_parallel_for) {
    body(0, count);
    return;
  }
  Cpus others = affinity();
  std::erase(others, sched_getcpu());
  const std::int64_t threads = std::min({std::ssize(others) + 1, most_threads, most_pieces});
  const std::int64_t pieces = std::min(most_pieces, threads * pieces_per_thread);
  const auto start_of = [&](std::int64_t piece) {
    return piece * (count / pieces) + std::min(piece, count % pieces);
  };

  std::atomic<std::int64_t> next = 0;
  std::exception_ptr error;
  std::once_flag first_error;
  std::mutex placing;  // Keeps the threads alive until they have been moved.
  const auto work = [&] {
    inside_parallel_for = true;
    try {
      for (std::int64_t piece = next++; piece < pieces; piece = next++)
        body(start_of(piece), start_of(piece + 1));
    } catch (...) {
      std::call_once(first_error, [&] { error = std::current_exception(); });
    }
    inside_parallel_for = false;
    const std::scoped_lock placed(placing);
  };
  {
    std::vector<std::jthread> helpers;
    {
      const std::scoped_lock lock(placing);
      for (std::int64_t i = 0; i + 1 < threads; ++i) move_to(helpers.emplace_back(work), others[i]);
    }
    work();
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace kj
