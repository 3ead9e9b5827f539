#include "app/eval/child_judge.hpp"

#include "base/system/clock.hpp"
#include "base/system/errors.hpp"
#include "base/system/paths.hpp"
#include "model/reports/report_file.hpp"

namespace kj {
namespace {

constexpr std::size_t most_kept_output = 1 << 14;

Launch as_kjudge(Launch launch, const fs::path& report_file) {
  std::error_code absent;
  fs::remove(report_file, absent);
  // This program, even if its file has been replaced since it started.
  launch.arguments.insert(launch.arguments.begin(), "/proc/self/exe");
  append(launch.arguments, {"--json", report_file});
  launch.environment["KJUDGE_COMMAND"] = program_name();
  launch.inherits = Inherits::everything;  // It holds credentials back, and hides their values.
  return launch;
}

}  // namespace

ChildJudge::ChildJudge(Launch launch, fs::path report_file, double budget_s)
    : report_file_(std::move(report_file)),
      deadline_s_(now_s() + budget_s),
      process_(as_kjudge(std::move(launch), report_file_)) {}

std::optional<ChildOutcome> ChildJudge::outcome() {
  const std::optional<Ending> ending = process_.ending();
  for (std::string piece; !(piece = process_.read_output()).empty();) {
    printed_ += piece;
    printed_.erase(0, printed_.size() - std::min(printed_.size(), most_kept_output));
  }
  if (ending) return outcome_after(*ending);
  if (now_s() < deadline_s_) return std::nullopt;
  return ChildOutcome{.error = "it took longer than --budget allows", .is_late = true};
}

ChildOutcome ChildJudge::outcome_after(const Ending& ending) const {
  if (fs::exists(report_file_)) {
    Report report = read_report(report_file_);
    if (report.complete) return {std::move(report)};
    if (!report.doubts.empty()) return {.error = report.doubts.back()};
  }
  constexpr std::string_view prefix = "\nkjudge: ";
  const std::string lines = "\n" + printed_;
  const std::size_t complaint = lines.rfind(prefix);
  if (complaint == std::string::npos) return {.error = "its judge " + ending.text()};
  return {.error = std::string(trim(lines.substr(complaint + prefix.size()))),
          .refused_input = ending.status == exit_bad_input};
}

}  // namespace kj
