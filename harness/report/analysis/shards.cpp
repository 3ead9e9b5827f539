#include "report/analysis/shards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/system/errors.hpp"

namespace kj {
namespace {

std::string hardware_of(const Report& report) {
  return report.machine.gpus.empty() ? report.machine.cpu : report.machine.gpus[0].name;
}

}  // namespace

void add_shard(Report& merged, Report earlier, const std::string& file) {
  Evaluation& all = *merged.evaluation;
  Evaluation& part = *earlier.evaluation;
  if (part.options != all.options)
    throw UsageError(fmt::format("{} cannot be merged: its options are '{}', and another's '{}'",
                                 file, join(part.options, " "), join(all.options, " ")));
  if (part.shard_count != all.shard_count)
    throw UsageError(fmt::format("{} cannot be merged: it is one of {}, and another is one of {}",
                                 file, counted(part.shard_count, "shard"), all.shard_count));
  append_new(all.shards, part.shards);
  std::ranges::sort(all.shards);

  std::map<std::string, std::string> known;
  for (const EvalProblem& problem : all.problems) known[problem.name] = problem.group;
  for (const EvalProblem& problem : part.problems) {
    if (known.contains(problem.name) && known[problem.name] != problem.group)
      throw UsageError(fmt::format("{} cannot be merged: its {} is of {}, and another's is of {}",
                                   file, problem.name, problem.group, known[problem.name]));
  }
  std::erase_if(part.problems, [&](const EvalProblem& one) { return known.contains(one.name); });
  if (part.problems.empty()) return;
  const auto is_known = [&](const auto& one) { return known.contains(one.problem); };
  std::erase_if(earlier.results, is_known);
  std::erase_if(earlier.solutions, is_known);
  append(all.problems, part.problems);
  std::ranges::sort(all.problems, comes_before);
  append(merged.results, earlier.results);
  append(merged.solutions, earlier.solutions);
  append_new(all.notes, part.notes);
  if (hardware_of(earlier) != hardware_of(merged))
    append_new(all.notes, {"Some shards ran on " + hardware_of(earlier) + "."});
  if (earlier.build.commit != merged.build.commit)
    append_new(all.notes, {"Some shards were judged by kjudge at " + earlier.build.commit + "."});
  merged.complete = merged.complete && earlier.complete;
  append_new(merged.doubts, earlier.doubts);
}

}  // namespace kj
