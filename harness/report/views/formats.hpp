// A report in each format that `kjudge report` writes. docs/reports.md describes them.
#pragma once

#include <span>

#include "base/system/files.hpp"
#include "base/system/text.hpp"
#include "report/analysis/series.hpp"

namespace kj {

struct Subject {
  const Report& report;
  std::span<const Series> series{};  ///< If there were earlier reports.
  bool color = false;
  bool is_verbose = false;
};

Words format_names();
/// By the extension, or else "table".
std::string format_for(const fs::path& path);
std::string render_as(const std::string& format, const Subject& subject);

/// The machine, the commit and the rules.
Words provenance_lines(const Report& report);

std::string as_markdown(const Subject& subject);
std::string as_html(const Subject& subject);
std::string as_svg(const Subject& subject);
std::string as_junit(const Subject& subject);
std::string as_csv(const Subject& subject);
std::string as_google_benchmark(const Subject& subject);
std::string as_github_benchmark(const Subject& subject);

}  // namespace kj
