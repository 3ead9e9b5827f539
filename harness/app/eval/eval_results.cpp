#include "app/eval/eval_results.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/system/errors.hpp"
#include "model/formats/json_values.hpp"

namespace kj {
namespace {

using Json = nlohmann::ordered_json;

// The key in each entry's metadata under which kjudge's own findings are.
constexpr const char* own_key = "kjudge";

Json runtime_stats(const EvalSolution& solution, const Timing* time) {
  Json stats{{"mean", 1e3 * solution.seconds}};
  if (time == nullptr || time->samples.values.empty()) return stats;
  const std::vector<double>& samples = time->samples.values;
  stats.update({{"mean", 1e3 * mean_of(samples)},
                {"std", 1e3 * std::sqrt(variance_of(samples))},
                {"min", 1e3 * std::ranges::min(samples)},
                {"max", 1e3 * std::ranges::max(samples)},
                {"num_trials", samples.size()}});
  return stats;
}

Json kernelbench_entry(const EvalSolution& solution, const MachineInfo& machine,
                       const Timing* time) {
  const bool is_on_gpu = solution.device == Device::cuda && !machine.gpus.empty();
  const Json where{{"hardware", is_on_gpu ? machine.gpus[0].name : machine.cpu},
                   {"device", to_string(solution.device)}};
  Json metadata = where;
  metadata["correctness_trials"] = fmt::format("({} / {})", solution.passed, solution.cases);
  if (solution.verdict == Verdict::wrong_answer) {
    metadata["correctness_issue"] = solution.cause;
  } else if (!solution.is_correct()) {
    const std::string key =
        solution.verdict == Verdict::compile_error ? "compilation_error" : "runtime_error";
    metadata[key] = solution.cause;
    metadata[key + "_name"] = to_string(solution.verdict);
  }
  metadata[own_key] = {{"verdict", to_string(solution.verdict)}};
  if (solution.passes_suite) metadata[own_key]["passes_suite"] = *solution.passes_suite;
  if (solution.speedup > 0) metadata[own_key]["speedup"] = solution.speedup;

  // The script divides the times of full-sized problems by this one.
  const bool has_runtime = solution.seconds > 0 && !solution.is_scaled;
  Json stats = has_runtime ? runtime_stats(solution, time) : Json::object();
  if (has_runtime) stats.update(where);
  return {{"sample_id", solution.sample},
          {"compiled",
           solution.verdict != Verdict::compile_error && solution.verdict != Verdict::skipped},
          {"correctness", solution.is_correct()},
          {"metadata", metadata},
          {"runtime", stats.value("mean", -1.0)},
          {"runtime_stats", stats}};
}

// KernelBench adds its entries to a file that it finds, so every entry must be kjudge's.
bool may_replace(const fs::path& file) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(file, absent);
  if (!fs::is_regular_file(status)) return !fs::exists(status);
  const auto root = nlohmann::json::parse(read_if_present(file), nullptr, false);
  const nlohmann::json::json_pointer mark(std::string("/metadata/") + own_key);
  return root.is_object() && std::ranges::all_of(root, [&](const nlohmann::json& entries) {
           return entries.is_array() && std::ranges::all_of(entries, [&](const auto& entry) {
                    return entry.contains(mark);
                  });
         });
}

fs::path free_place_in(const fs::path& folder) {
  for (const fs::path& parent : {folder, folder / own_key}) {
    if (may_replace(parent / "eval_results.json")) return parent / "eval_results.json";
  }
  throw UsageError(
      fmt::format("{} holds an eval_results.json that kjudge did not write", folder.string()));
}

}  // namespace

Paths write_eval_results(const Report& report, const fs::path& folder) {
  // Null for a solution with several timed cases, whose samples do not belong together.
  std::map<std::pair<std::string, std::string>, const Timing*> times;
  for (const Result& result : report.results) {
    if (!result.time) continue;
    const auto [place, is_new] =
        times.try_emplace({result.problem, result.solution}, &*result.time);
    if (!is_new) place->second = nullptr;
  }
  std::map<int, Json> by_level;
  for (const EvalProblem& problem : report.evaluation->problems) {
    if (problem.id == 0) continue;
    for (const EvalSolution& solution : problem.solutions)
      by_level[problem.level][std::to_string(problem.id)].push_back(
          kernelbench_entry(solution, report.machine, times[{problem.name, solution.name}]));
  }
  Paths written;
  for (const auto& [level, entries] : by_level) {
    const fs::path& file = written.emplace_back(
        free_place_in(by_level.size() > 1 ? folder / fmt::format("level{}", level) : folder));
    prepare_to_write(file);
    write_file(file, json_text(entries));
  }
  return written;
}

}  // namespace kj
