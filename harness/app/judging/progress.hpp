// Says on standard error what is going on.
#pragma once

#include <cstdint>
#include <string>

namespace kj {

/// On a terminal, one line that is redrawn. Elsewhere, a plain line for each stage.
class Progress {
 public:
  explicit Progress(bool redraw) : redraw_(redraw) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  static Progress silent() { return {false, true}; }

  void begin(const std::string& stage, std::int64_t steps);
  void update(std::int64_t steps_done, const std::string& detail);
  /// Before anything else is printed.
  void clear() const;

 private:
  Progress(bool redraw, bool is_silent) : redraw_(redraw), is_silent_(is_silent) {}

  bool redraw_;
  bool is_silent_ = false;
  std::string stage_;
  std::int64_t steps_ = 0;
  double last_line_s_ = 0;
};

}  // namespace kj
