#include "engine/backends/gpu/backend.hpp"

#include <fmt/format.h>

#include <cmath>

#include "catalog/toolchain/gpus.hpp"
#include "engine/backends/gpu/ceilings.hpp"
#include "engine/backends/gpu/clocks.hpp"
#include "engine/backends/gpu/cross_check.hpp"
#include "engine/backends/gpu/gpu_timing.hpp"
#include "model/types/suite.hpp"

namespace kj::device {
namespace {

constexpr int hand_over_runs = 3;
// A GPU's events leave the hand-over out, and every byte of a sample must first be made and sent.
constexpr double usual_gpu_sample_s = 1e-3;
// While the GPU is held, all their launches must fit in the driver's queue, of about a thousand.
constexpr std::int64_t most_gpu_calls = 64;
// The most Task::work() that is emulated for one case.
constexpr double work_in_passing = 1 << 13;
constexpr double work_when_named = 1 << 21;
constexpr double work_in_full_suite = 1 << 26;
constexpr double work_of_a_suite = 1 << 30;
constexpr double work_of_a_suite_in_full = 0x1p36;
constexpr double most_patience = 8;

class GpuBinding final : public WorkerBinding {
 public:
  using WorkerBinding::WorkerBinding;

  void prepare() override {
    WorkerBinding::prepare();
    if (worker_->gpu_bus_id().empty()) return;
    std::vector<double> times_s(hand_over_runs);
    for (double& time_s : times_s) {
      const Request nothing = request_to_run({0});
      const Worker::Answer answer = ask(nothing);
      time_s = answer.seconds - believed_hold_s(answer.reply.times, nothing.hold_s);
    }
    hand_over_s_ = std::max(median(times_s), 0.0);
  }

  Sample run(Batch batch, Noise /*where*/) override {
    const Request request = request_to_run(batch);
    if (batch.is_counted) return {.counts = ask_to_count(request, batch)};
    const Worker::Answer answer = ask_to_run(request, batch);
    auto [seconds, gpu] =
        cross_check(answer.reply.times, {answer.seconds, request.hold_s, hand_over_s_});
    if (!worker_->gpu_bus_id().empty()) gpu.clocks = read_clocks(worker_->gpu_bus_id());
    return {.seconds = seconds, .gpu = gpu};
  }

 private:
  void place_tensors(Batch batch) override {
    ask({.step = Step::send, .calls = batch.calls, .is_cut = batch.is_cut});
    if (settings_.cache == CacheRule::cold) ask({Step::flush});
  }

  void fetch_outputs(int calls) override { ask({Step::fetch, calls}); }

  [[nodiscard]] Request request_to_run(Batch batch) const {
    return {Step::run, batch.calls, batch.passes, batch.is_cut,
            hold_limit_s(batch.total(), may_return_outputs_, settings_.sandbox != nullptr)};
  }

  double hand_over_s_ = 0;
};

class GpuBackend : public Backend {
 public:
  [[nodiscard]] std::unique_ptr<WorkerBinding> bind(std::shared_ptr<Worker> worker,
                                                    const WorkerBinding::Plan& plan,
                                                    const Settings& settings) const override {
    return std::make_unique<GpuBinding>(std::move(worker), plan, settings);
  }

  [[nodiscard]] BatchRules batch_rules(const Solutions& solutions,
                                       const Settings& settings) const override {
    const GpuInfo& gpu = gpus().found.at(solutions[0]->gpu);
    // A stranger's samples must be long beside what the judge's own clock cannot vouch for.
    return {.most_bytes = settings.cache == CacheRule::cold
                              ? gpu.memory_bytes / 2 / std::ssize(solutions)
                              : gpu.cache_bytes / 4,
            .most_calls = most_gpu_calls,
            .sample_s = settings.sandbox ? usual_sample_s : usual_gpu_sample_s,
            .cores = 100};
  }

  Ceilings ceilings(std::int64_t case_bytes, const BuildOptions& options, const Settings& settings,
                    std::vector<Ceilings>& known) const override {
    return gpu_ceilings(case_bytes, options, settings, known);
  }

  void annotate(Result& result, const Solution& solution, std::span<const Sample> samples,
                int retaken_rounds) const override {
    std::vector<GpuSample> on_gpu(samples.size());
    std::ranges::transform(samples, on_gpu.begin(),
                           [](const Sample& sample) { return sample.gpu.value(); });
    add_gpu_timing(result, on_gpu, retaken_rounds);
    if (solution.is_exclusive)
      result.notes.emplace_back("timed in turn with the others, as the GPU is in exclusive mode");
  }
};

class EmulatorBackend final : public GpuBackend {
 public:
  [[nodiscard]] bool is_timed() const override { return false; }

  [[nodiscard]] double patience(const Task& task) const override {
    return std::clamp(std::floor(task.work() / work_when_named), 1.0, most_patience);
  }

  [[nodiscard]] std::optional<Failure> obstacle(const Task& task, const Solution& solution,
                                                Suite suite) const override {
    const bool is_in_passing = !solution.is_named && suite != Suite::gpu;
    const double most = is_in_passing          ? work_in_passing
                        : suite == Suite::full ? work_in_full_suite
                                               : work_when_named;
    const bool is_owed = solution.is_named && as_suite(*task.problem) == nullptr &&
                         (task.kind == CaseKind::edge || task.kind == CaseKind::random);
    // It has been scaled as far as it goes, and PyTorch may do most of its work.
    if (as_suite(*task.problem) != nullptr &&
        task.work() <= (suite == Suite::full ? work_of_a_suite_in_full : work_of_a_suite))
      return std::nullopt;
    if (is_owed || !task.file.empty() || task.work() <= most) return std::nullopt;
    return Failure{
        Verdict::skipped,
        fmt::format("too large to emulate{}",
                    is_in_passing
                        ? " in passing (--solution " + solution.name + " takes larger cases)"
                    : suite == Suite::quick ? " quickly (--suite full takes larger cases)"
                                            : "; it needs a real GPU")};
  }
};

}  // namespace

const Backend& gpu_backend() {
  static const GpuBackend backend;
  return backend;
}

const Backend& emulator_backend() {
  static const EmulatorBackend backend;
  return backend;
}

}  // namespace kj::device
