#include "engine/process/worker_pool.hpp"

#include <utility>

#include "engine/process/loading.hpp"

namespace kj {

void WorkerPool::start_together(const Problem& problem,
                                const std::vector<const Solution*>& solutions, int first,
                                int last) {
  if (problem.distribution) return;
  std::map<Key, std::unique_ptr<Worker>> loading;
  const auto finish_all = [&] {
    for (auto& [key, worker] : std::exchange(loading, {})) {
      try {
        kept_[key] = finish_loading(std::move(worker), *key.first, settings_);
      } catch (const Failure&) {
        kept_.erase(key);  // get() tries again, where the failure can be told.
      }
    }
  };
  for (const Solution* solution : solutions) {
    if (!solution->is_trusted || !is_slow_to_start(*solution) || solution->is_exclusive) continue;
    for (int number = first; number <= last; ++number) {
      const Key key = key_of(*solution, number);
      if (kept_.contains(key) || loading.contains(key)) continue;
      loading[key] = begin_loading(problem, *solution, settings_);
      if (loading.size() >= settings_.used_cpus().size()) finish_all();
    }
  }
  finish_all();
}

void WorkerPool::load_ahead(bool is_on) {
  loads_ahead_ = is_on;
  next_.clear();
}

std::unique_ptr<Worker> WorkerPool::get_fresh(const Problem& problem, const Solution& solution) {
  if (!loads_ahead_ || !solution.is_trusted) return start_worker(problem, solution, settings_);
  std::unique_ptr<Worker>& next = next_[&solution];
  if (!next) next = begin_loading(problem, solution, settings_);
  return finish_loading(std::exchange(next, begin_loading(problem, solution, settings_)), solution,
                        settings_);
}

std::shared_ptr<Worker> WorkerPool::get(const Problem& problem, const Solution& solution,
                                        int number) {
  if (!is_slow_to_start(solution)) return get_fresh(problem, solution);
  std::shared_ptr<Worker>& kept = kept_[key_of(solution, number)];
  if (!kept || !kept->is_alive()) kept = start_worker(problem, solution, settings_);
  return kept;
}

}  // namespace kj
