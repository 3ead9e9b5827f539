// What a contest has found so far, as report files. It lets a run resume, and a late entry join.
#pragma once

#include <optional>

#include "base/system/descriptor.hpp"
#include "model/reports/report.hpp"

namespace kj {

class ResultCache {
 public:
  /// Under `parent`, in a folder of its own for these `conditions`. Throws if another run has it.
  ResultCache(const fs::path& parent, const std::string& conditions, bool starts_afresh);

  /// Nothing if it was never stored, or cannot be read.
  [[nodiscard]] std::optional<Report> find(const std::string& name) const;
  void keep(const std::string& name, const Report& report) const;
  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  fs::path folder_;
  Descriptor lock_;
};

}  // namespace kj
