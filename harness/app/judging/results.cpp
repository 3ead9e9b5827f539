#include "app/judging/results.hpp"

#include <fmt/format.h>

#include "base/system/hash.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "engine/backends/gpu/ceilings.hpp"
#include "engine/backends/gpu/gpu_timing.hpp"
#include "engine/configurations.hpp"
#include "engine/process/exclusive_use.hpp"
#include "engine/shrink.hpp"
#include "engine/timing/roofline_sampler.hpp"
#include "model/formats/saving.hpp"

namespace kj {
namespace {

constexpr double busy_waiting_share = 0.25;

}  // namespace

Result blank_result(const Task& task, const Solution& solution, const Settings& settings) {
  return {.problem = task.problem->name,
          .solution = solution.name,
          .case_name = task.item.name,
          .case_hash = task.hash,
          .case_file = task.file,
          .solution_hash = solution.hash,
          .device = solution.device,
          .threads = settings.threads,
          .ranks = settings.ranks,
          .cache = to_string(settings.cache),
          .is_peer = solution.is_peer,
          .can_fail_run = !solution.is_peer || solution.is_named};
}

void record_outcome(Result& result, const Outcome& outcome, const Job& job, const Task& task,
                    const Solution& solution, const Settings& settings, bool was_timed) {
  result.failure = outcome.failure;
  forbid_declining(job.selection.scope.get(), solution, result.failure);
  result.error_ratio =
      outcome.failure ? std::nullopt : std::max(result.error_ratio, outcome.error_ratio);
  result.usage = outcome.failure ? std::nullopt : std::optional(outcome.usage);
  if (!is_fault(result.verdict())) return;
  if (was_timed) result.failure->cause.insert(0, "while it was timed: ");
  result.repeat = repeat_command(job, task, solution, settings, was_timed);
}

void add_time(Result& result, const Task& task, const Solution& solution, const Timed& timed,
              const std::optional<Floor>& floor) {
  result.time = {estimate(timed.samples), timed.samples, timed.batch.total(),
                 task.has_given_input() || timed.batch.passes > 1};
  result.floor = floor;
  if (result.device == device::on_gpu)
    device::add_gpu_timing(result, timed.gpu_samples, timed.retaken_rounds);
  if (device::needs_gpu_alone(solution.environment))
    result.notes.emplace_back("timed in turn with the others, as the GPU is in exclusive mode");
  ranks::annotate_time(result);
  if (task.has_given_input())
    result.notes.emplace_back("timed on repeated content, because the case gives its values");
  if (timed.replaced_samples > 0)
    result.notes.emplace_back(
        "its repeated calls were too quick to have done the work, so the time is that on fresh "
        "content");
  if (median(timed.waiting_shares) > busy_waiting_share)
    result.notes.emplace_back(
        "other programs had its CPUs for much of the time, which is too long");
  if (floor && result.time->seconds.median < floor->seconds && timed.whole_checks > 0)
    result.notes.emplace_back(
        "faster than the measured roofline, so a timed output was checked whole");
}

void add_speedup(Result& result, const Solution& baseline, const Timed& timed_baseline) {
  if (timed_baseline.failure) return;
  if (const auto ratio = paired_ratio(timed_baseline.samples, result.time->samples))
    result.speedup = {baseline.name, *ratio, baseline.hash, median(timed_baseline.samples.values)};
}

Measured measure_with_floor(const Task& task, const std::vector<const Solution*>& solutions,
                            const Job& job, WorkerPool& pool, std::vector<Ceilings>& known,
                            const std::function<void(int)>& on_round,
                            std::vector<double> allowances_s) {
  const Settings& settings = pool.settings();
  const Cost cost = task.problem->cost(task.item);
  Measured measured;
  std::optional<RooflineSampler> roofline;
  Prospect prospect{.rough_s = rough_time_s(task, *solutions[0], settings),
                    .allowances_s = std::move(allowances_s),
                    .sample_s = job.schedule.sample_s};
  // A time does not need a floor.
  const auto gauging = [&](const auto& step) {
    try {
      step();
    } catch (const Failure& failure) {
      measured.why_no_floor = failure.cause;
      roofline.reset();
    }
  };
  gauging([&] {
    const auto bytes = static_cast<std::int64_t>(cost.bytes_read + cost.bytes_written);
    roofline.emplace(cost,
                     task.item.inputs.empty() ? DType::float32 : task.item.inputs[0].spec.dtype,
                     solutions[0]->device == device::on_gpu
                         ? device::gpu_ceilings(bytes, job.build, settings, known)
                         : ranks::ceilings_of_ranks(bytes, settings, known),
                     settings);
    prospect.rough_s = roofline->floor().seconds;
  });
  measured.timed = time_task(task, solutions, pool, job.schedule, prospect, [&](int round) {
    on_round(round);
    if (roofline) gauging([&] { roofline->sample(); });
    if (roofline) prospect.floor_s = roofline->floor().seconds;
  });
  for (Timed& timed : measured.timed) {
    if (!timed.failure && is_drowned_out(timed))
      timed.failure = machine_fault(
          "it could not be timed, because other programs had its CPUs nearly all the time");
  }
  if (roofline) measured.floor = roofline->floor();
  return measured;
}

void add_shrunk_case(Result& result, const Job& job, const Task& task, const Solution& solution,
                     const Solution* baseline, Settings settings) {
  settings.save_outputs.clear();
  settings.show_output = false;
  settings.timeout_s = std::min(settings.timeout_s, shrink_budget_s);  // A smaller case may hang.
  WorkerPool pool(settings);
  const std::optional<Case> small =
      shrink({task, solution, result.verdict(), baseline}, job.selection.scope.get(), pool);
  if (!small) return;
  const std::string text = case_text(*task.problem, *small);
  const fs::path path = fs::path(job.shrink_folder) /
                        fmt::format("{}-{}-{}.json", task.problem->name,
                                    file_name_for(solution.name), sha256(text).substr(0, 8));
  try {
    prepare_to_write(path);
    write_file(path, text);
  } catch (const std::runtime_error& error) {
    result.notes.push_back(std::string("its shrunk case was not saved: ") + error.what());
    return;
  }
  Job on_file = job;
  on_file.selection.case_files = {path};
  constexpr std::size_t most_shown_bytes = 500;
  if (text.size() <= most_shown_bytes) result.shrunk_text = trim(text);
  result.shrunk_case = path;
  result.shrunk_repeat = repeat_command(on_file, {task.problem, *small}, solution, settings, false);
}

}  // namespace kj
