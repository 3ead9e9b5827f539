#include "catalog/selection/contest_file.hpp"

#include <nlohmann/json.hpp>

#include "base/system/errors.hpp"
#include "model/formats/json_records.hpp"
#include "model/formats/json_values.hpp"
#include "model/types/call_trace.hpp"
#include "model/types/scope.hpp"

namespace kj {
namespace {

Words allowed_values(const nlohmann::json& written) {
  Words values;
  for (const nlohmann::json& value :
       written.is_array() ? written : nlohmann::json::array({written}))
    values.push_back(value.is_null()     ? "none"
                     : value.is_string() ? value.get<std::string>()
                                         : value.dump());
  if (values.empty()) throw InvalidCase("an attr's list of values is empty");
  return values;
}

void parse_contest(const nlohmann::json& object, Scope& scope) {
  require_keys(
      object,
      {"name", "problem", "dtypes", "layouts", "ndim", "attrs", "device", "timed", "forbid"},
      "key");
  for (const auto& [key, text] : {std::pair("name", &scope.name), {"problem", &scope.problem}}) {
    if (const nlohmann::json* value = member(object, key)) *text = parse_text(*value, key);
  }
  if (const nlohmann::json* device = member(object, "device"))
    scope.device = scope_device(parse_text(*device, "device"));
  scope.dtypes = parse_words(object, "dtypes");
  scope.layouts = parse_words(object, "layouts");
  scope.forbidden = parse_words(object, "forbid");
  scope.timed = parse_words(object, "timed");
  for (std::string& timed : scope.timed) {
    if (names_case_file(timed)) timed = fs::path(scope.file).parent_path() / timed;
  }
  if (const nlohmann::json* counts = member(object, "ndim")) {
    for (const nlohmann::json& count : *counts)
      scope.dimensions.push_back(
          static_cast<int>(std::clamp<std::int64_t>(parse_integer(count, "ndim"), 0, 1000)));
  }
  if (const nlohmann::json* attrs = member(object, "attrs")) {
    if (!attrs->is_object())
      throw InvalidCase(R"("attrs" must be an object, such as {"dim": [-1]})");
    for (const auto& entry : attrs->items())
      scope.attrs[entry.key()] = allowed_values(entry.value());
  }
  tidy_scope(scope);
}

}  // namespace

Scope read_contest(const std::string& file) {
  Scope scope{.file = file};
  read_json_object(file, [&](const nlohmann::json& object) { parse_contest(object, scope); });
  return scope;
}

void tidy_scope(Scope& scope) {
  try {
    for (std::string& dtype : scope.dtypes) dtype = to_string(dtype_called(dtype));
  } catch (const InvalidCase& error) {
    throw UsageError(error.what());
  }
  scope.forbidden = parse_libraries(scope.forbidden);
  for (std::string& layout : scope.layouts) {
    layout = lower_case(trim(layout));
    std::ranges::replace(layout, '-', '_');
    if (!contains(layout_names(), layout))
      throw UsageError(unknown_name("layout", layout, layout_names()));
  }
}

std::optional<Device> scope_device(const std::string& name) {
  if (!contains({"", "cpu", "cuda"}, name))
    throw UsageError(unknown_name("device", name, {"cpu", "cuda"}));
  return from_name<Device>(name);
}

Words split_values(const std::string& text) {
  Words values(1);
  int depth = 0;
  for (const char c : text) {
    depth += c == '[' ? 1 : c == ']' ? -1 : 0;
    if (c == ',' && depth == 0) {
      values.emplace_back();
    } else if (c != ' ' || !values.back().empty()) {
      values.back() += c;
    }
  }
  return values;
}

bool names_case_file(const std::string& text) {
  return text.ends_with(".json") || text.ends_with(".jsonl");
}

}  // namespace kj
