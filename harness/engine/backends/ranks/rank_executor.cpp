#include "engine/backends/ranks/rank_executor.hpp"

#include <algorithm>

#include "base/system/clock.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/toolchain/mpi.hpp"
#include "engine/backends/ranks/rank_launch.hpp"
#include "engine/process/contention.hpp"
#include "engine/process/exclusive_use.hpp"

namespace kj::ranks {

// A launch whose workers have loaded one solution.
struct LoadedRanks {
  LoadedRanks(const Problem& problem, const Solution& solution, const Settings& settings)
      : launch(settings, needs_mpi(solution, settings)),
        places(assign_cpus(usable_hosts(launch.hosts(), settings), settings.threads)) {
    if (solution.is_exclusive) gpu_use.emplace([this] { launch.shut_down(); });
    launch.ask([&](int rank) {
      const CpuAssignment& place = places[rank];
      order::Start start{source_of(problem), solution, settings, place.ranks_on_machine};
      start.settings.cpus = place.cpus;
      make_rank(start.solution, settings);
      auto& variables = start.solution.environment;
      // Those of torchrun.
      variables.insert({{"RANK", std::to_string(rank)},
                        {"WORLD_SIZE", std::to_string(settings.ranks)},
                        {"LOCAL_RANK", std::to_string(place.local_rank)},
                        {"LOCAL_WORLD_SIZE", std::to_string(place.ranks_on_machine)},
                        {"KJUDGE_RENDEZVOUS", launch.hosts()[0].rendezvous}});
      // A thread that spins would keep another from the CPU that they share. Gloo's threads share
      // one with the thread that waits for the other ranks.
      const bool yields = place.is_oversubscribed || solution.language == Language::python;
      variables["OMPI_MCA_mpi_yield_when_idle"] = yields ? "1" : "0";
      if (place.is_oversubscribed) variables["OMP_WAIT_POLICY"] = "passive";
      return start;
    });
  }

  RankLaunch launch;
  std::vector<CpuAssignment> places;
  std::optional<ExclusiveUse> gpu_use;
};

// Starting MPI is slow, so a launch serves case after case until it fails or the pool
// goes.
class RankPool {
 public:
  std::shared_ptr<LoadedRanks> get(const Problem& problem, const Solution& solution,
                                   WorkerPool::Key key, const Settings& settings) {
    std::shared_ptr<LoadedRanks>& kept = kept_[key];
    if (kept && kept->launch.is_whole()) return kept;
    if (launch_failure_) throw Failure(*launch_failure_);
    try {
      kept = std::make_shared<LoadedRanks>(problem, solution, settings);
    } catch (const Failure& failure) {
      // It is not the solution's, and each try could take a minute.
      if (failure.verdict == Verdict::skipped && !failure.at_load) launch_failure_ = failure;
      throw;
    }
    return kept;
  }

 private:
  std::map<WorkerPool::Key, std::shared_ptr<LoadedRanks>> kept_;
  std::optional<Failure> launch_failure_;
};

namespace {

class RankSolution final : public PreparedSolution {
 public:
  RankSolution(std::shared_ptr<LoadedRanks> loaded, const ExecutorPlan& plan,
               const Content& content, bool counts_traffic)
      : loaded_(std::move(loaded)),
        launch_(loaded_->launch),
        content_(content),
        counts_traffic_(counts_traffic) {
    for (std::size_t rank = 0; rank < loaded_->places.size(); ++rank) {
      const CpuAssignment& place = loaded_->places[rank];
      usage_.ranks.push_back({launch_.hosts()[rank].name, place.cpus, place.is_oversubscribed});
    }
    const Task& task = plan.task;
    launch_.ask_all(
        order::Open{task.item, task.hash, task.expect, plan.slots, plan.alignment, task.precision});
    try {
      launch_.ask_all(order::SetUp{});
      launch_.ask_all(order::Prepare{});
    } catch (const Failure&) {
      release();
      throw;
    }
  }

  Sample sample(Batch batch) override {
    launch_.ask_all(order::Ready{
        {content_.label, batch.calls, content_.check_whole, content_.fill, content_.spot_share},
        batch});
    // The ranks start at an agreed time. One that started on hearing would take the judge's CPU
    // before the rest had heard.
    const double sent_s = now_s();
    const double start_s = sent_s + 400e-6 + 30e-6 * static_cast<double>(usage_.ranks.size());
    const std::vector<Answer> runs = launch_.ask([&](int rank) {
      const bool shares_clock = launch_.hosts()[rank].machine == machine_;
      return order::Run{shares_clock ? std::optional(start_s) : std::nullopt, start_s - now_s()};
    });
    const double round_trip_s = now_s() - sent_s;
    const Answer& longest =
        *std::ranges::max_element(runs, {}, [](const Answer& run) { return run.sample.seconds; });
    Sample slowest = longest.sample;
    if (slowest.seconds > 1.01 * round_trip_s)
      throw Failure{Verdict::skipped, "a host's clock runs faster than the judge's"};
    std::vector<double> waits_s;
    for (std::size_t rank = 0; rank < runs.size(); ++rank) {
      // A rank that got its CPU late has kept the others spinning.
      const double late_s = std::max(runs[rank].late_s - longest.late_s, 0.0);
      if (!usage_.ranks[rank].is_oversubscribed)
        waits_s.push_back(runs[rank].sample.waited_s + late_s);
    }
    slowest.waited_s = joint_wait_s(waits_s, slowest.seconds);
    for (const Answer& run : runs) {
      if (run.trace) merge_trace(trace_, *run.trace);
      if (&run != &longest && slowest.counts && run.sample.counts)
        append(*slowest.counts, *run.sample.counts);
    }
    if (batch.calls > 0 && !batch.is_cut) note_traffic(runs, batch.total());
    for (const Answer& checked : launch_.ask_all(order::Check{false}))
      slowest.error_ratio = std::max(slowest.error_ratio, checked.sample.error_ratio);
    return slowest;
  }

  void check_whole(int /*calls*/) override { launch_.ask_all(order::Check{true}); }

  [[nodiscard]] std::optional<CallTrace> trace() const override { return trace_; }

  Usage finish() override {
    release();
    return usage_;
  }

 private:
  void note_traffic(const std::vector<Answer>& runs, int calls) {
    const auto has_sent = [](const Answer& run) { return run.activity.messages_sent > 0; };
    if (!counts_traffic_ && std::ranges::none_of(runs, has_sent)) return;
    const auto per_call = [&](std::int64_t total) { return total / calls + (total % calls > 0); };
    for (std::size_t rank = 0; rank < runs.size(); ++rank) {
      usage_.ranks[rank].sent = {per_call(runs[rank].activity.bytes_sent),
                                 per_call(runs[rank].activity.messages_sent)};
    }
  }

  void release() {
    if (!launch_.is_whole()) return;
    for (const Answer& answer : launch_.ask_all(order::Release{})) {
      usage_.prepare_s = std::max(usage_.prepare_s, answer.usage.prepare_s);
      usage_.extra_memory_bytes =
          std::max(usage_.extra_memory_bytes, answer.usage.extra_memory_bytes);
    }
  }

  std::shared_ptr<LoadedRanks> loaded_;
  RankLaunch& launch_;
  const Content& content_;
  bool counts_traffic_;  ///< Else no traffic means only that it did not go through MPI.
  std::string machine_ = machine_id();
  Usage usage_;
  std::optional<CallTrace> trace_;
};

class RankExecutor final : public Executor {
 public:
  RankExecutor(const ExecutorPlan& plan, WorkerPool& pool) : plan_(plan), pool_(pool) {
    if (!pool.backend_state.has_value()) pool.backend_state = RankPool();
  }

  void load(const Content& content) override { content_ = content; }

  std::unique_ptr<PreparedSolution> enter(const Solution& solution, int worker) override {
    return std::make_unique<RankSolution>(
        std::any_cast<RankPool&>(pool_.backend_state)
            .get(*plan_.task.problem, solution, pool_.key_of(solution, worker), pool_.settings()),
        plan_, content_, solution.language != Language::python && solution.device == Device::cpu);
  }

 private:
  ExecutorPlan plan_;
  WorkerPool& pool_;
  Content content_;
};

}  // namespace

std::unique_ptr<Executor> make_rank_executor(const ExecutorPlan& plan, WorkerPool& pool) {
  return std::make_unique<RankExecutor>(plan, pool);
}

}  // namespace kj::ranks
