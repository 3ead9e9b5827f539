#include "engine/backends/ranks/backend.hpp"

#include "engine/backends/cpu/backend.hpp"
#include "engine/backends/ranks/rank_executor.hpp"
#include "engine/backends/ranks/rank_launch.hpp"
#include "engine/timing/probes.hpp"

namespace kj::ranks {
namespace {

// By the rank that is first on each machine: one process with all the threads of that machine.
std::map<int, Settings> merge_by_machine(const std::vector<RankHost>& hosts,
                                         const Settings& settings) {
  const std::vector<CpuAssignment> places = assign_cpus(hosts, settings.threads);
  std::map<std::string, int> leaders;
  std::map<int, Settings> merged;
  for (int rank = 0; rank < settings.ranks; ++rank) {
    const int leader = leaders.try_emplace(hosts[rank].machine, rank).first->second;
    Settings& whole = merged.try_emplace(leader, settings.on_one_rank()).first->second;
    if (rank == leader) whole.cpus.clear();
    for (const int cpu : places[rank].cpus) {
      if (std::ranges::count(whole.cpus, cpu) == 0) whole.cpus.push_back(cpu);
    }
    whole.threads = static_cast<int>(whole.cpus.size());
  }
  return merged;
}

// The hosts measure at the same time, and their rates add up.
Ceilings measure_hosts(std::int64_t case_bytes, const Settings& settings) {
  RankLaunch launch(settings);
  const std::map<int, Settings> merged = merge_by_machine(launch.hosts(), settings);
  const std::vector<Answer> answers = launch.ask([&](int rank) {
    return order::Measure{case_bytes / std::ssize(merged),
                          merged.contains(rank) ? merged.at(rank) : Settings{}};
  });
  Ceilings sum = *answers[0].ceilings;
  sum.winners.clear();  // They are another host's.
  for (const Answer& answer : std::span(answers).subspan(1)) {
    if (!answer.ceilings) continue;
    sum.footprint_bytes += answer.ceilings->footprint_bytes;
    for (const CeilingKind& kind : ceiling_kinds) sum.*kind.rate += (*answer.ceilings).*kind.rate;
  }
  return sum;
}

// Over the CPUs of all the ranks.
Ceilings ceilings_of_ranks(std::int64_t case_bytes, const Settings& settings,
                           std::vector<Ceilings>& known) {
  if (!settings.has_other_hosts()) {
    if (settings.ranks == 1) return cpu_ceilings(case_bytes, settings, known);
    const std::vector<RankHost> hosts =
        usable_hosts(std::vector<RankHost>(settings.ranks), settings);
    return cpu_ceilings(case_bytes, merge_by_machine(hosts, settings).at(0), known);
  }
  const int threads = settings.ranks * settings.threads;
  const auto found = std::ranges::find_if(known, [&](const Ceilings& other) {
    return other.ranks == settings.ranks && other.threads == threads;
  });
  if (found != known.end() && settings.cache == CacheRule::cold) return *found;
  Ceilings ceilings = measure_hosts(case_bytes, settings);
  ceilings.ranks = settings.ranks;
  ceilings.threads = threads;
  return known.emplace_back(ceilings);
}

class RanksBackend final : public Backend {
 public:
  explicit RanksBackend(const Backend& device) : device_(device) {}

  [[nodiscard]] std::unique_ptr<Executor> open(const ExecutorPlan& plan,
                                               WorkerPool& pool) const override {
    return make_rank_executor(plan, pool);
  }

  [[nodiscard]] std::unique_ptr<WorkerBinding> bind(std::shared_ptr<Worker> worker,
                                                    const WorkerBinding::Plan& plan,
                                                    const Settings& settings) const override {
    return device_.bind(std::move(worker), plan, settings);
  }

  // Each rank's agent asks this of its own host.
  void require_room(std::int64_t /*bytes*/) const override {}

  [[nodiscard]] std::optional<Failure> obstacle(const Task& task, const Solution& solution,
                                                Suite suite) const override {
    return device_.obstacle(task, solution, suite);
  }

  [[nodiscard]] bool is_timed() const override { return device_.is_timed(); }

  [[nodiscard]] BatchRules batch_rules(const Solutions& solutions,
                                       const Settings& settings) const override {
    return device_.batch_rules(solutions, settings);
  }

  Ceilings ceilings(std::int64_t case_bytes, const BuildOptions& options, const Settings& settings,
                    std::vector<Ceilings>& known) const override {
    // The ranks of one machine share its CPUs' ceilings, but bring devices of their own.
    return &device_ == &cpu_backend() ? ceilings_of_ranks(case_bytes, settings, known)
                                      : device_.ceilings(case_bytes, options, settings, known);
  }

  void annotate(Result& result, const Solution& solution, std::span<const Sample> samples,
                int retaken_rounds) const override {
    Timing& time = *result.time;
    time.clock = Clock::ranks;
    device_.annotate(result, solution, samples, retaken_rounds);
    time.is_oversubscribed =
        std::ranges::any_of(result.usage->ranks, &RankUsage::is_oversubscribed);
    if (time.is_oversubscribed)
      result.notes.emplace_back("oversubscribed: timed with more ranks and threads than cores");
  }

 private:
  const Backend& device_;
};

}  // namespace

const Backend& ranks_backend(const Backend& device) {
  static std::map<const Backend*, RanksBackend> backends;
  return backends.try_emplace(&device, device).first->second;
}

}  // namespace kj::ranks
