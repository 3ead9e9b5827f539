#include "catalog/problems/suites.hpp"

#include <re2/re2.h>

#include "base/system/enum_names.hpp"

namespace kj {
namespace {

bool has_all(const fs::path& file, const Words& patterns) {
  const std::string text = read_if_present(file);
  return std::ranges::all_of(patterns, [&](const std::string& pattern) {
    return RE2::PartialMatch(text, RE2(pattern, RE2::Latin1));
  });
}

// What a worker reads of the problem. A suite's folder may hold others' solutions too.
Paths files_to_read(SuiteFormat format, const fs::path& problem) {
  Paths files{reference_file(format, problem)};
  if (format == SuiteFormat::kernelbench) return files;
  const fs::path folder = files[0].parent_path();
  for (const char* extension : {".yml", ".html", ".jsonl"})
    append(files, files_in(folder, extension));
  for (fs::path above = folder; above != above.parent_path(); above = above.parent_path()) {
    if (format == SuiteFormat::leetgpu && fs::exists(above / "core/challenge_base.py"))
      files.push_back(above / "core");
    if (format == SuiteFormat::sol_execbench && above.filename() == "definitions")
      files.push_back(above.parent_path() / "workloads" /
                      files[0].lexically_relative(above).replace_extension(".jsonl"));
  }
  static const RE2 source(R"(source["']?\s*:\s*["']?([^"'\s,}]+\.py))", RE2::Latin1);
  const std::string task = read_if_present(folder / "task.yml");
  re2::StringPiece rest(task);
  for (std::string name; RE2::FindAndConsume(&rest, source, &name);) files.push_back(folder / name);
  return files;
}

}  // namespace

std::optional<SuiteFormat> suite_of(const fs::path& path) {
  std::error_code absent;
  if (fs::is_directory(path, absent)) {
    if (fs::exists(path / "task.yml", absent)) return SuiteFormat::gpu_mode;
    if (fs::exists(path / "challenge.py", absent)) return SuiteFormat::leetgpu;
    if (fs::exists(path / "definition.json", absent)) return SuiteFormat::sol_execbench;
  } else if (!fs::is_regular_file(path, absent)) {
    return std::nullopt;
  } else if (path.extension() == ".json") {
    if (has_all(path, {R"("axes"\s*:)", R"("reference"\s*:)"})) return SuiteFormat::sol_execbench;
  } else if (path.extension() == ".py" && has_all(path, {R"((?m)^(\xef\xbb\xbf)?class +Model\b)",
                                                         R"((?m)^def +get_inputs\b)"})) {
    if (!has_all(path, {R"((?m)^class +ModelNew\b)"})) return SuiteFormat::kernelbench;
  }
  return std::nullopt;
}

fs::path reference_file(SuiteFormat format, const fs::path& problem) {
  if (!fs::is_directory(problem)) return problem;
  return problem / (format == SuiteFormat::gpu_mode  ? "reference.py"
                    : format == SuiteFormat::leetgpu ? "challenge.py"
                                                     : "definition.json");
}

std::map<std::string, std::string> suite_environment(SuiteFormat format, const fs::path& problem) {
  return {{suite_variable, to_string(format)}, {"KJUDGE_SUITE_PROBLEM", problem}};
}

void adapt_to_suite(Solution& solution, SuiteFormat format, const fs::path& problem) {
  solution.environment.merge(suite_environment(format, problem));
  append(solution.readable, files_to_read(format, problem));
}

}  // namespace kj
