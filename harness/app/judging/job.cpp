#include "app/judging/job.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/system/credentials.hpp"
#include "base/system/paths.hpp"
#include "base/system/pattern.hpp"
#include "catalog/selection/scaling.hpp"

namespace kj {
namespace {

// RE2::QuoteMeta would escape every dash too, in a command that people read.
std::string pattern_for(std::string name) {
  RE2::GlobalReplace(&name, RE2(R"([\\^$.|?*+()[{])", RE2::Latin1), R"(\\\0)");
  return "^" + name + "$";
}

}  // namespace

std::string repeat_command(const Job& job, const ResultSubject& subject, bool timed) {
  const auto& [task, solution, settings] = subject;
  Words words{program_name(), timed ? "run" : "check", task.problem->name, "--solution",
              solution.argument};
  // All the files, since the name of a case that shares one depends on those before it.
  for (const std::string& file : job.selection.case_files) append(words, {"--case", file});
  if (job.selection.suite != Suite::quick)
    append(words, {"--suite", to_string(job.selection.suite)});
  append(words, {"--filter", pattern_for(task.item.name), "--seed", std::to_string(settings.seed),
                 "--threads", std::to_string(settings.threads)});
  if (task.problem->distribution) append(words, {"--ranks", std::to_string(settings.ranks)});
  append(words, job.lasting_options);
  if (job.counting == Counting::asked ||
      (job.counting == Counting::if_emulated && solution.device == Device::cuda_emulated &&
       !job.selection.max_work && task.item.name.ends_with(scaled_suffix)))
    words.emplace_back("--counters");
  if (timed)
    append(words, {"--workers", std::to_string(job.schedule.workers), "--rounds",
                   std::to_string(job.schedule.rounds)});
  if (timed && job.schedule.sample_s)
    append(words, {"--sample", fmt::format("{}", *job.schedule.sample_s)});
  return shell_command(words);
}

}  // namespace kj
