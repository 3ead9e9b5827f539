#include <nlohmann/json.hpp>

#include "model/reports/json.hpp"

namespace kj {
namespace {

using Json = nlohmann::ordered_json;

Json filled(const JsonOut::Fill& fill) {
  Json object = Json::object();
  fill(JsonOut(object));
  return object;
}

}  // namespace

void JsonOut::set(const char* key, std::string_view text) const { (*object_)[key] = text; }
void JsonOut::set(const char* key, bool flag) const { (*object_)[key] = flag; }
void JsonOut::set(const char* key, double number) const { (*object_)[key] = number; }
void JsonOut::set(const char* key, std::int64_t number) const { (*object_)[key] = number; }
void JsonOut::set(const char* key, const Words& words) const { (*object_)[key] = words; }

void JsonOut::set(const char* key, const std::vector<double>& numbers) const {
  (*object_)[key] = numbers;
}

void JsonOut::set(const char* key, const std::vector<int>& numbers) const {
  (*object_)[key] = numbers;
}

void JsonOut::set(const char* key, const std::vector<std::int64_t>& numbers) const {
  (*object_)[key] = numbers;
}

void JsonOut::set_if_any(const char* key, std::string_view text) const {
  if (!text.empty()) set(key, text);
}

void JsonOut::object(const char* key, const Fill& fill) const { (*object_)[key] = filled(fill); }

void JsonOut::append(const char* key, const Fill& fill) const {
  (*object_)[key].push_back(filled(fill));
}

std::string json_text(const JsonOut::Fill& fill) {
  // A solution may print bytes that are not UTF-8.
  return filled(fill).dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace kj
