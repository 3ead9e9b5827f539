#include "app/cli/overwriting.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/system/encoding.hpp"
#include "base/system/errors.hpp"
#include "base/system/pattern.hpp"
#include "catalog/sources/solution_folder.hpp"
#include "report/views/formats.hpp"

namespace kj {
namespace {

bool is_input(const fs::path& path, const std::string& input) {
  std::error_code absent;
  const bool is_source_in_folder =
      language_of(path) &&
      is_below(fs::weakly_canonical(fs::absolute(path)), fs::canonical(input, absent)) && !absent;
  return is_source_in_folder || fs::equivalent(input, path, absent);
}

std::string start_of(const fs::path& path) {
  std::string start(4096, '\0');
  start.resize(
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  if (start.starts_with(byte_order_mark)) start.erase(0, byte_order_mark.size());
  return std::string(trim(start));
}

// What the file seems to be, unless that is what `format` would write there.
std::optional<std::string> other_kind(const fs::path& path, const std::string& format) {
  static const Pattern json(R"(^(\{\s*"|\[\s*\{))", "");
  // Keys of a report, a history's series, and the two kinds of benchmark file.
  static const Pattern measurements(R"re("(kjudge-\w+/\d+|results|series|context|machine|unit)")re",
                                    "");
  static const Pattern source_name(
      R"((?i)\.(h|hh|hpp|cuh|inc|s|ptx|rs|sh|cmake|toml|ya?ml|ini|cfg|jsonl|ipynb|rst)$|)"
      R"(^(makefile|dockerfile|cmakelists\.txt|\.git\w+|(readme|license|changelog)(\.\w+)?)$)",
      "");
  const std::string start = start_of(path);
  if (contains({"", "[]", "{}"}, start)) return std::nullopt;
  const bool writes_json = format == "json" || format.ends_with("-benchmark");
  const bool writes_markup = contains({"html", "svg", "junit"}, format);
  if (start.find('\0') != std::string::npos) return "a binary file";
  if (json.matches(start)) {
    if (!measurements.matches(start)) return "a JSON file that is not a report";
    return writes_json ? std::nullopt : std::optional("a JSON report");
  }
  if (language_of(path) || source_name.matches(path.filename()) || start.starts_with("#!"))
    return "a source file";
  if (writes_markup && start.starts_with('<')) return std::nullopt;
  // A name with no known extension, such as a CI job's summary, may hold any plain text.
  const std::string named = format_for(path);
  if (named == format || (named == "table" && !writes_json && !writes_markup)) return std::nullopt;
  return "a file of another kind";
}

}  // namespace

void prepare_output(const fs::path& path, const std::string& format, const Words& inputs) {
  if (path == "-") return;
  for (const std::string& input : inputs) {
    if (is_input(path, input))
      throw UsageError(
          fmt::format("writing {} would overwrite an input of this run", path.string()));
  }
  // /dev/stdout may lead to a log.
  std::error_code absent;
  const bool is_stream =
      is_below(path, "/dev/fd") || is_below(path, "/proc") || path.parent_path() == "/dev";
  if (!is_stream && fs::is_regular_file(path, absent)) {
    if (const auto kind = other_kind(fs::canonical(path), format))
      throw UsageError(
          fmt::format("writing {} as {} would overwrite {} (choose another name, or remove it)",
                      path.string(), format, *kind));
  }
  prepare_to_write(path);
}

}  // namespace kj
