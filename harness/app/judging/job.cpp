#include "app/judging/job.hpp"

#include <fmt/format.h>

#include "base/system/credentials.hpp"
#include "base/system/paths.hpp"
#include "catalog/selection/built_in.hpp"

namespace kj {
namespace {

std::string pattern_for(const std::string& name) {
  std::string pattern = "^";
  for (const char c : name) {
    if (std::string_view(R"(\^$.|?*+()[{)").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern + "$";
}

}  // namespace

std::string repeat_command(const Job& job, const Task& task, const Solution& solution,
                           const Settings& settings, bool timed) {
  Words words{program_name(), timed ? "run" : "check", task.problem->name, "--solution",
              solution.argument};
  // All the files, since the name of a case that shares one depends on those before it.
  for (const std::string& file : job.selection.case_files)
    words.insert(words.end(), {"--case", file});
  if (job.selection.suite != Suite::quick)
    append(words, {"--suite", suite_names()[static_cast<int>(job.selection.suite)]});
  words.insert(words.end(),
               {"--filter", pattern_for(task.item.name), "--seed", std::to_string(settings.seed),
                "--threads", std::to_string(settings.threads)});
  if (task.problem->distribution)
    words.insert(words.end(), {"--ranks", std::to_string(settings.ranks)});
  words.insert(words.end(), job.lasting_options.begin(), job.lasting_options.end());
  if (timed)
    words.insert(words.end(), {"--workers", std::to_string(job.schedule.workers), "--rounds",
                               std::to_string(job.schedule.rounds)});
  if (timed && job.schedule.sample_s)
    words.insert(words.end(), {"--sample", fmt::format("{}", *job.schedule.sample_s)});
  for (std::string& word : words) word = shell_word(without_credentials(word));
  return join(words, " ");
}

}  // namespace kj
