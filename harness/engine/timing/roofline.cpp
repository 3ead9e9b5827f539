#include "engine/timing/roofline.hpp"

#include "base/system/machine.hpp"
#include "engine/execution/backend.hpp"
#include "engine/timing/probes.hpp"
#include "engine/timing/roofline.hpp"

namespace kj {

Floor floor_of(const Cost& cost, DType dtype, const Ceilings& ceilings, int ranks) {
  // As many bytes as can be paired move at the rate of a copy. The rest are reads, or else writes,
  // which no machine does faster than its better rate.
  const double paired = 2 * std::min(cost.bytes_read, cost.bytes_written);
  const double bytes = cost.bytes_read + cost.bytes_written;
  const double rest_rate = cost.bytes_read > cost.bytes_written
                               ? ceilings.read_bytes_per_s
                               : std::max(ceilings.read_bytes_per_s, ceilings.copy_bytes_per_s);
  const double memory_s = paired / ceilings.copy_bytes_per_s + (bytes - paired) / rest_rate;
  const bool is_double = dtype == DType::float64 || dtype == DType::complex128;
  const double compute_s = cost.operations / (is_double ? ceilings.float64_operations_per_s
                                                        : ceilings.float32_operations_per_s);
  const double seconds = std::max(memory_s, compute_s);
  const double exchanged = cost.bytes_redistributed * (ranks - 1) / ranks;
  // A kernel takes a few microseconds to start and to drain, however little it does.
  constexpr double launch_bound_s = 10e-6;
  const bool is_launch_bound = ceilings.device == Device::cuda && seconds < launch_bound_s;
  return {seconds,
          is_launch_bound         ? Limiter::launch
          : memory_s >= compute_s ? Limiter::memory
                                  : Limiter::compute,
          bytes, cost.operations,
          exchanged > 0 ? std::max(memory_s + 2 * exchanged / ceilings.copy_bytes_per_s, compute_s)
                        : 0};
}

struct RooflineSampler::RunningProbe {
  RunningProbe(const CeilingKind& kind, ProbeWinner winner, std::int64_t footprint_bytes,
               WorkerPool& pool)
      : rate(kind.rate),
        batch(winner.batch),
        probe(cpu_probe(kind.kernel, footprint_bytes, pool.settings())),
        task(task_of(probe)),
        prober(variant_of(cpu_prober(), winner.variant)),
        executor(backend_for(*task.problem, prober.device).open({task, batch.calls}, pool)),
        prepared(executor->enter(prober, 0)) {
    executor->load({"roofline", batch.calls, false});
    prepared->sample(batch);  // Starts its threads.
  }

  double Ceilings::* rate;
  Batch batch;
  Probe probe;
  Task task;
  Solution prober;
  std::unique_ptr<Executor> executor;
  std::unique_ptr<PreparedSolution> prepared;
  std::vector<double> rates{};
};

RooflineSampler::RooflineSampler(const Cost& cost, DType dtype, const Ceilings& ceilings,
                                 const Settings& settings)
    : cost_(cost),
      dtype_(dtype),
      ranks_(settings.ranks),
      ceilings_(ceilings),
      pool_(without_limits(settings)) {
  const double case_bytes = cost.bytes_read + cost.bytes_written;
  const bool has_room = static_cast<double>(available_memory_bytes()) >
                        8 * (case_bytes + static_cast<double>(ceilings.footprint_bytes));
  if (settings.ranks > 1 || !has_room) return;
  for (std::size_t i = 0; i < ceilings.winners.size(); ++i) {
    Ceilings slower = ceilings;
    slower.*ceiling_kinds[i].rate /= 2;
    if (floor_of(cost, dtype, slower).seconds <= 1.2 * floor_of(cost, dtype, ceilings).seconds)
      continue;
    try {
      probes_.push_back(std::make_unique<RunningProbe>(ceiling_kinds[i], ceilings.winners[i],
                                                       ceilings.footprint_bytes, pool_));
    } catch (const Failure& failure) {
      throw unmeasured(failure);
    }
  }
}

RooflineSampler::~RooflineSampler() = default;

void RooflineSampler::sample() {
  for (const std::unique_ptr<RunningProbe>& running : probes_) {
    try {
      const double seconds = running->prepared->sample(running->batch).seconds;
      running->rates.push_back(running->probe.work() * running->batch.total() / seconds);
    } catch (const Failure& failure) {
      throw unmeasured(failure);
    }
    ceilings_.*running->rate = median(running->rates);
  }
}

Floor RooflineSampler::floor() const { return floor_of(cost_, dtype_, ceilings_, ranks_); }

}  // namespace kj
