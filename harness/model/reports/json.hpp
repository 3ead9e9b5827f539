// Reads and writes the JSON of reports, without the JSON libraries' compile time.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/system/text.hpp"

namespace kj {

/// An object that is being written. Keys keep their order. Infinity and NaN become null.
class JsonOut {
 public:
  using Fill = std::function<void(JsonOut)>;

  explicit JsonOut(nlohmann::ordered_json& object) : object_(&object) {}

  void set(const char* key, std::string_view text) const;
  void set(const char* key, const char* text) const { set(key, std::string_view(text)); }
  void set(const char* key, bool flag) const;
  void set(const char* key, double number) const;
  void set(const char* key, std::int64_t number) const;
  void set(const char* key, int number) const { set(key, std::int64_t{number}); }
  void set(const char* key, const Words& words) const;
  void set(const char* key, const std::vector<double>& numbers) const;
  void set(const char* key, const std::vector<int>& numbers) const;
  void set(const char* key, const std::vector<std::int64_t>& numbers) const;
  void set_if_any(const char* key, std::string_view text) const;

  void object(const char* key, const Fill& fill) const;

  /// A list of objects, each filled by `write(JsonOut, item)`.
  template <class Items, class Write>
  void list(const char* key, const Items& items, const Write& write) const {
    set(key, Words{});
    for (const auto& item : items) append(key, [&](JsonOut out) { write(out, item); });
  }

 private:
  void append(const char* key, const Fill& fill) const;

  nlohmann::ordered_json* object_;
};

/// A whole document, with a line end. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const JsonOut::Fill& fill);

/// A value that is being read, or the place of one that is absent or null. An accessor gives
/// `otherwise` for an absent value. Without that, or for a value of another kind, it throws a
/// UsageError that names the file and the place.
class JsonIn {
 public:
  /// Calls `read` with the root of `text`; no JsonIn outlives that call. `name` starts each error.
  static void parse(std::string_view text, const std::string& name,
                    const std::function<void(const JsonIn&)>& read);

  JsonIn operator[](std::string_view key) const;
  [[nodiscard]] bool exists() const { return absent_key_.empty(); }
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_text() const;

  [[nodiscard]] std::string text(std::optional<std::string_view> otherwise = {}) const;
  /// The index of the text among `names`.
  [[nodiscard]] std::size_t choice(const Words& names) const;
  [[nodiscard]] bool flag(std::optional<bool> otherwise = {}) const;
  [[nodiscard]] double number(std::optional<double> otherwise = {}) const;
  [[nodiscard]] double non_negative(std::optional<double> otherwise = {}) const;
  /// From 1e-30 to 1e30, so that no ratio or product of a few of them overflows.
  [[nodiscard]] double positive(std::optional<double> otherwise = {}) const;
  /// These two refuse a negative number.
  [[nodiscard]] int integer(std::optional<int> otherwise = {}) const;
  [[nodiscard]] std::int64_t int64(std::optional<std::int64_t> otherwise = {}) const;

  /// These three are empty for an absent value.
  [[nodiscard]] std::vector<JsonIn> items() const;
  [[nodiscard]] Words words() const;
  [[nodiscard]] std::vector<int> integers() const;

  /// What `read(item)` gives for each of items().
  template <class Read>
  [[nodiscard]] auto list(const Read& read) const {
    const std::vector<JsonIn> all = items();
    std::vector<decltype(read(*this))> values;
    values.reserve(all.size());
    for (const JsonIn& item : all) values.push_back(read(item));
    return values;
  }

  /// Throws "FILE: results[3].time CAUSE".
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  struct Document;
  using Element = std::array<std::uintptr_t, 2>;

  JsonIn(const Document& document, Element element, std::string absent_key = {})
      : document_(&document), element_(element), absent_key_(std::move(absent_key)) {}
  [[noreturn]] void expected(std::string_view kind) const;
  template <class T>
  T value(std::optional<T> otherwise, std::string_view kind) const;

  const Document* document_;
  Element element_;  ///< For an absent value, the nearest object above it.
  std::string absent_key_;
};

}  // namespace kj
