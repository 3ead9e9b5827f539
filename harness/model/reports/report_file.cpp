#include "model/reports/report_file.hpp"

#include <fmt/format.h>

#include "base/system/encoding.hpp"
#include "base/system/errors.hpp"
#include "model/formats/json_values.hpp"
#include "model/reports/report_fields.hpp"

namespace kj {
namespace {

constexpr std::int64_t largest_report_bytes = std::int64_t{1} << 30;

nlohmann::json parse_json(std::string_view text, const std::string& name) {
  const std::string_view content = trim(text);
  if (content.empty()) throw UsageError(name + ": the file is empty");
  if (!content.starts_with('{') && !content.starts_with('['))
    throw UsageError(fmt::format("{}: it is not JSON: it starts with '{}'", name,
                                 first_line(content.substr(0, 30))));
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    const auto line = 1 + std::ranges::count(text.substr(0, error.byte - 1), '\n');
    if (error.byte > text.find_last_not_of(" \t\r\n") + 1)
      throw UsageError(
          fmt::format("{}:{}: the file is cut off: it ends before its JSON does", name, line));
    const std::string_view what = error.what();
    throw UsageError(
        fmt::format("{}:{}: invalid JSON: {}", name, line, what.substr(what.find(" - ") + 3, 200)));
  } catch (const nlohmann::json::out_of_range&) {
    throw UsageError(name + ": invalid JSON: a number is too large");
  }
}

void require_schema(const nlohmann::json& root, const std::string& name) {
  const nlohmann::json* given = member(root, "schema");
  if (given == nullptr || !given->is_string())
    throw UsageError(fmt::format(R"({}: it is not a kjudge report: it has no "schema": "{}")", name,
                                 report_schema));
  const std::string schema = given->get<std::string>().substr(0, 100);
  if (schema == report_schema) return;
  throw UsageError(
      schema.starts_with("kjudge-report/")
          ? fmt::format("{}: it has the schema {}, and this version reads {} (use a newer kjudge)",
                        name, schema, report_schema)
          : fmt::format("{}: it is not a kjudge report: its schema is '{}'", name, schema));
}

}  // namespace

std::string to_json(Report report) {
  nlohmann::ordered_json root;
  Fields fields(root);
  report_fields(fields, report);
  return json_text(root);
}

Report parse_report(std::string_view text, const std::string& name) {
  const nlohmann::json root = parse_json(text, name);
  require_schema(root, name);
  Report report{.complete = true};
  Fields fields(root, name);
  report_fields(fields, report);
  return report;
}

std::string read_report_text(const fs::path& path) {
  return read_text_file(path, largest_report_bytes);
}

Report read_report(const fs::path& path) {
  return parse_report(read_report_text(path), path.string());
}

}  // namespace kj
