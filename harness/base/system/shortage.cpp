#include "base/system/shortage.hpp"

#include <sys/resource.h>

#include "base/system/pattern.hpp"

namespace kj {
namespace {

bool is_file_size_limited() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

std::optional<std::string> shortage_in(std::string_view printed, bool is_sandboxed) {
  static const Pattern full_or_killed(
      "No space left on device|Disk quota exceeded|(Killed|Terminated) signal terminated program|"
      "terminated with signal (9|15) |\\*\\*\\* .*\\] (Killed|Terminated)$",
      "");
  static const Pattern file_size("File size limit exceeded|File too large", "");
  static const Pattern no_process(
      "(?i)(fork|spawn|exec|thread|BlockingIOError).*(Resource temporarily unavailable|Cannot "
      "allocate memory)|Cannot fork",
      "");
  // A compiler quotes the source, which may say anything.
  static const Pattern quoted(
      R"(^\s*\d*\s+\| |(:\d+|\(\d+\)): (error|warning|note)|#error|No such file or directory)", "");
  for (const std::string& line : split(printed, '\n')) {
    const bool is_short = full_or_killed.matches(line) ||
                          (file_size.matches(line) && (!is_sandboxed || is_file_size_limited())) ||
                          (no_process.matches(line) && !is_sandboxed);
    if (is_short && !quoted.matches(line)) return std::string(trim(line).substr(0, 400));
  }
  return std::nullopt;
}

bool is_outside_kill(const Ending& ending) {
  return ending.signal == SIGKILL || ending.signal == SIGTERM;
}

std::optional<std::string> shortage_of(const Finished& finished, bool is_sandboxed) {
  if (!finished.ending || finished.succeeded()) return std::nullopt;
  // A shell passes the signal that ended its command on as a status.
  constexpr int shell_offset = 128;
  const Ending& ending = *finished.ending;
  const Ending signalled{.signal =
                             ending.signal > 0 ? ending.signal : ending.status - shell_offset};
  if (is_outside_kill(signalled) || (signalled.signal == SIGXFSZ && is_file_size_limited()))
    return "it " + signalled.text();
  return shortage_in(finished.output, is_sandboxed);
}

}  // namespace kj
