// simdjson parses, because `history` reads gigabytes. It cannot say where a text goes wrong, so a
// text that it refuses is parsed again by nlohmann/json.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/system/errors.hpp"
#include "model/reports/json.hpp"

namespace kj {
namespace {

namespace dom = simdjson::dom;
using Bits = std::array<std::uintptr_t, 2>;

constexpr std::size_t deepest_nesting = 64;

dom::element element_of(const Bits& bits) { return std::bit_cast<dom::element>(bits); }
Bits bits_of(dom::element element) { return std::bit_cast<Bits>(element); }

// Found only when there is an error to report, so that reading builds no paths.
std::optional<std::string> path_to(const Bits& wanted, dom::element from) {
  if (bits_of(from) == wanted) return "";
  if (dom::object object; from.get(object) == simdjson::SUCCESS) {
    for (const auto [key, value] : object) {
      if (const auto rest = path_to(wanted, value)) return fmt::format(".{}{}", key, *rest);
    }
  }
  if (dom::array array; from.get(array) == simdjson::SUCCESS) {
    int index = 0;
    for (const dom::element item : array) {
      if (const auto rest = path_to(wanted, item)) return fmt::format("[{}]{}", index, *rest);
      ++index;
    }
  }
  return std::nullopt;
}

std::string shown(dom::element element) {
  if (element.is_object()) return "an object";
  if (element.is_array()) return "a list";
  if (double number = 0; element.get(number) == simdjson::SUCCESS) return fmt::format("{}", number);
  return simdjson::minify(element).substr(0, 60);
}

std::string refusal(std::string_view text, const std::string& name, simdjson::error_code code) {
  if (trim(text).empty()) return name + ": the file is empty";
  if (code == simdjson::DEPTH_ERROR)
    return fmt::format("{}: it is nested deeper than the limit of {} levels", name,
                       deepest_nesting);
  if (!trim(text).starts_with('{') && !trim(text).starts_with('['))
    return fmt::format("{}: it is not JSON: it starts with '{}'", name,
                       split(trim(text).substr(0, 30), '\n')[0]);
  try {
    std::ignore = nlohmann::json::parse(text, [](auto&&...) { return false; });
  } catch (const nlohmann::json::parse_error& error) {
    const auto line = 1 + std::ranges::count(text.substr(0, error.byte - 1), '\n');
    if (error.byte > text.find_last_not_of(" \t\r\n") + 1)
      return fmt::format("{}:{}: the file is cut off: it ends before its JSON does", name, line);
    const std::string_view what = error.what();
    return fmt::format("{}:{}: invalid JSON: {}", name, line,
                       what.substr(what.find(" - ") + 3, 200));
  } catch (const nlohmann::json::exception&) {
    return name + ": invalid JSON: a number is too large";
  }
  return fmt::format("{}: invalid JSON: {}", name, simdjson::error_message(code));
}

}  // namespace

struct JsonIn::Document {
  std::string name;
  dom::element root;
};

void JsonIn::parse(std::string_view text, const std::string& name,
                   const std::function<void(const JsonIn&)>& read) {
  dom::parser parser;
  Document document{name, {}};
  simdjson::error_code code = parser.allocate(text.size(), deepest_nesting);
  if (text.empty()) code = simdjson::EMPTY;
  if (code == simdjson::SUCCESS) code = parser.parse(text.data(), text.size()).get(document.root);
  if (code == simdjson::MEMALLOC) throw std::bad_alloc();
  if (code != simdjson::SUCCESS) throw UsageError(refusal(text, name, code));
  read(JsonIn(document, bits_of(document.root)));
}

void JsonIn::fail(std::string_view cause) const {
  std::string path = path_to(element_, document_->root).value_or("");
  if (!exists()) path += "." + absent_key_;
  if (path.starts_with('.')) path.erase(0, 1);
  throw UsageError(fmt::format("{}: {} {}", document_->name, path.empty() ? "it" : path, cause));
}

void JsonIn::expected(std::string_view kind) const {
  fail(exists() ? fmt::format("must be {}, not {}", kind, shown(element_of(element_)))
                : fmt::format("is missing: it must be {}", kind));
}

template <class T>
T JsonIn::value(std::optional<T> otherwise, std::string_view kind) const {
  if (!exists() && otherwise) return *otherwise;
  T found{};
  if (!exists() || element_of(element_).get(found) != simdjson::SUCCESS) expected(kind);
  return found;
}

JsonIn JsonIn::operator[](std::string_view key) const {
  if (!exists()) return {*document_, element_, fmt::format("{}.{}", absent_key_, key)};
  dom::element found;
  if (value<dom::object>({}, "an object")[key].get(found) != simdjson::SUCCESS || found.is_null())
    return {*document_, element_, std::string(key)};
  return {*document_, bits_of(found)};
}

bool JsonIn::is_object() const { return exists() && element_of(element_).is_object(); }
bool JsonIn::is_text() const { return exists() && element_of(element_).is_string(); }

std::string JsonIn::text(std::optional<std::string_view> otherwise) const {
  return std::string(value(otherwise, "a string"));
}

std::size_t JsonIn::choice(const Words& names) const {
  const auto found = std::ranges::find(names, value<std::string_view>({}, "a string"));
  if (found == names.end()) expected("one of " + join(names, ", "));
  return found - names.begin();
}

bool JsonIn::flag(std::optional<bool> otherwise) const { return value(otherwise, "true or false"); }

double JsonIn::number(std::optional<double> otherwise) const {
  return value(otherwise, "a number");
}

double JsonIn::non_negative(std::optional<double> otherwise) const {
  const double found = number(otherwise);
  if (exists() && found < 0) expected("zero or more");
  return found;
}

double JsonIn::positive(std::optional<double> otherwise) const {
  const double found = number(otherwise);
  if (exists() && (found < 1e-30 || found > 1e30)) expected("a positive number (1e-30 to 1e30)");
  return found;
}

std::int64_t JsonIn::int64(std::optional<std::int64_t> otherwise) const {
  constexpr std::string_view kind = "a whole number, zero or more";
  if (!exists() || element_of(element_).is_int64()) {
    const std::int64_t found = value(otherwise, kind);
    if (exists() && found < 0) expected(kind);
    return found;
  }
  // Some tools rewrite 2 as 2.0.
  const auto found = value<double>({}, kind);
  if (found < 0 || found > 0x1p53 || found != std::floor(found)) expected(kind);
  return static_cast<std::int64_t>(found);
}

int JsonIn::integer(std::optional<int> otherwise) const {
  const std::int64_t found = int64(otherwise);
  if (found > std::numeric_limits<int>::max()) expected("below 2^31");
  return static_cast<int>(found);
}

std::vector<JsonIn> JsonIn::items() const {
  std::vector<JsonIn> all;
  if (!exists()) return all;
  const auto array = value<dom::array>({}, "a list");
  all.reserve(array.size());
  for (const dom::element item : array) all.push_back({*document_, bits_of(item)});
  return all;
}

Words JsonIn::words() const {
  return list([](const JsonIn& item) { return item.text(); });
}

std::vector<int> JsonIn::integers() const {
  return list([](const JsonIn& item) { return item.integer(); });
}

}  // namespace kj
