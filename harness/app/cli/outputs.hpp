// The files that a command writes its report to: --json, --markdown and --html.
#pragma once

#include <cstdio>
#include <map>

#include "app/cli/arguments.hpp"
#include "base/system/files.hpp"
#include "model/reports/report.hpp"

namespace kj {

/// --markdown and --html.
Options page_options();

class Outputs {
 public:
  /// Throws UsageError now if a file cannot be written, or is among the operands or `inputs`.
  Outputs(const Arguments& arguments, const std::optional<fs::path>& json, Words inputs);

  /// Standard output, unless one of the files is that.
  [[nodiscard]] std::FILE* screen() const;
  /// Writes those that are regular files, so that a run which is killed leaves what it had
  /// finished.
  void save_so_far(const Report& report) const;
  void deliver(const Report& report) const;

 private:
  std::map<std::string, fs::path> paths_by_format_;
};

}  // namespace kj
