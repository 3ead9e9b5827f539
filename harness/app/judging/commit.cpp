#include "app/judging/commit.hpp"

#include "app/judging/provenance.hpp"
#include "base/system/paths.hpp"
#include "base/system/process.hpp"

namespace kj {
namespace {

// The last line that git printed, since warnings come first. Empty if it failed.
std::string ask_git(const fs::path& folder, const Words& arguments) {
  const std::optional<fs::path> git = find_program("git");
  if (!git) return "";
  Launch launch{{*git, "--no-optional-locks", "-C", folder}};
  append(launch.arguments, arguments);
  const Finished finished = run_to_end(launch, 5);
  const std::string_view output = trim(finished.output);
  return finished.succeeded() ? std::string(output.substr(output.rfind('\n') + 1)) : "";
}

}  // namespace

void record_commit(Report& report, const fs::path& folder, const std::string& commit) {
  const Words head = split(
      ask_git(folder, {"rev-list", "-1", "--timestamp", commit.empty() ? "HEAD" : commit, "--"}),
      ' ');
  if (head.size() != 2) {
    report.commit = environment("GITHUB_SHA");
    if (report.commit.empty()) report.commit = environment("CI_COMMIT_SHA");
    return;
  }
  report.commit = head[1];
  report.commit_time = timestamp(parse_number(head[0]).value_or(0));
  if (commit.empty() && !ask_git(folder, {"status", "--porcelain", "--untracked-files=no"}).empty())
    report.commit += "-dirty";
  if (ask_git(folder, {"rev-parse", "--is-shallow-repository"}) == "false")
    report.commit_depth =
        parse_number<int>(ask_git(folder, {"rev-list", "--count", head[1]})).value_or(0);
}

}  // namespace kj
