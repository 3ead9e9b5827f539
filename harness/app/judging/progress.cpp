#include "app/judging/progress.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "base/system/clock.hpp"
#include "base/system/text.hpp"

namespace kj {

void Progress::begin(const std::string& stage, std::int64_t steps) {
  if (is_silent_) return;
  stage_ = printable(stage);
  steps_ = steps;
  last_line_s_ = now_s();
  if (redraw_) {
    update(0, "");
  } else {
    std::fputs((stage_ + "...\n").c_str(), stderr);
  }
}

void Progress::update(std::int64_t steps_done, const std::string& detail) {
  constexpr std::int64_t bar_width = 20;
  constexpr double plain_interval_s = 15;
  std::string line;
  if (redraw_) {
    const std::string bar(steps_ > 0 ? bar_width * steps_done / steps_ : 0, '#');
    // With wrapping off, a line longer than the terminal is cut rather than left behind.
    line = fmt::format("\r\x1b[K\x1b[?7l[{:.<{}}] {}  {}\x1b[?7h", bar, bar_width, stage_,
                       printable(detail));
  } else if (steps_ > 0 && now_s() > last_line_s_ + plain_interval_s) {
    last_line_s_ = now_s();
    line = fmt::format("{}: {}%, at {}\n", stage_, 100 * steps_done / steps_, printable(detail));
  }
  std::fputs(line.c_str(), stderr);
}

void Progress::clear() const {
  if (redraw_) std::fputs("\r\x1b[K", stderr);
}

}  // namespace kj
