// A scope as JSON: in a contest file, and in a report.
#include <nlohmann/json.hpp>

#include "model/formats/json_records.hpp"
#include "model/formats/json_values.hpp"
#include "model/reports/json.hpp"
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
  require_keys(object, {"name", "problem", "dtypes", "layouts", "ndim", "attrs", "device", "timed"},
               "key");
  for (const auto& [key, text] :
       {std::pair("name", &scope.name), {"problem", &scope.problem}, {"device", &scope.device}}) {
    if (const nlohmann::json* value = member(object, key)) *text = parse_text(*value, key);
  }
  scope.dtypes = parse_words(object, "dtypes");
  scope.layouts = parse_words(object, "layouts");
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

void write_scope(JsonOut out, const Scope& scope) {
  out.set_if_any("file", scope.file);
  out.set_if_any("name", scope.name);
  out.set_if_any("problem", scope.problem);
  out.set("dtypes", scope.dtypes);
  out.set("layouts", scope.layouts);
  out.set("ndim", scope.dimensions);
  out.list("attrs", scope.attrs, [](JsonOut attr, const auto& entry) {
    attr.set("name", entry.first);
    attr.set("values", entry.second);
  });
  out.set_if_any("device", scope.device);
  out.set("timed", scope.timed);
}

Scope read_scope(const JsonIn& in) {
  Scope scope{.file = in["file"].text(""),
              .name = in["name"].text(""),
              .problem = in["problem"].text(""),
              .dtypes = in["dtypes"].words(),
              .layouts = in["layouts"].words(),
              .dimensions = in["ndim"].integers(),
              .device = in["device"].text(""),
              .timed = in["timed"].words()};
  for (const JsonIn& attr : in["attrs"].items())
    scope.attrs[attr["name"].text()] = attr["values"].words();
  return scope;
}

}  // namespace kj
