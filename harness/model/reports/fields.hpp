// The fields of one JSON object, which is being either read or written. One list of calls then
// describes a type in both directions, so that the reader and the writer cannot drift apart.
#pragma once
#include <concepts>
#include <nlohmann/json.hpp>

#include "base/system/enum_names.hpp"

namespace kj {

class Fields {
 public:
  /// A field that a file lacks, or that is null, keeps the value that it had.
  enum Presence : std::uint8_t {
    required,
    usual,   ///< Always written.
    sparse,  ///< Written unless it is empty, zero or false.
  };

  explicit Fields(nlohmann::ordered_json& out) : out_(&(out = nlohmann::ordered_json::object())) {}
  /// `file` starts each error.
  Fields(const nlohmann::json& in, std::string_view file) : in_(&in), name_(file) {}

  [[nodiscard]] bool is_reading() const { return out_ == nullptr; }

  /// Text, a flag, a number from 0 up, a Named enumeration, or a list or an optional of these.
  template <class T>
  void value(const char* key, T& held, Presence presence = usual) {
    if (is_reading()) {
      if (const Fields in = below(key); in.in_ != nullptr || presence == required) in.read(held);
    } else if (presence != sparse || held != T{}) {
      (*out_)[key] = written(held);
    }
  }

  /// From 1e-30 to 1e30, so that no ratio or product of a few of them overflows.
  void positive(const char* key, double& held, Presence presence = usual) {
    value(key, held, presence);
    if (is_reading() && has(key)) below(key).require_positive(held);
  }
  void positive(const char* key, std::vector<double>& held) {
    value(key, held);
    for (std::size_t i = 0; is_reading() && i < held.size(); ++i)
      below(key).item(i).require_positive(held[i]);
  }

  /// What follows from other fields, and so is written but not read.
  template <class T>
  void derived(const char* key, T held, Presence presence = usual) {
    if (!is_reading()) value(key, held, presence);
  }

  /// True if the part, whose fields lie in this object and include `key`, is there.
  template <class T>
  bool part(const char* key, std::optional<T>& held) const {
    if (is_reading() && has(key)) held.emplace();
    return held.has_value();
  }

  /// `describe(fields, held)` lists the fields of the inner object.
  template <class T, class Describe>
  void object(const char* key, T& held, const Describe& describe) {
    Fields inner = is_reading() ? below(key) : Fields((*out_)[key]);
    describe(inner, held);
  }
  template <class T, class Describe>
  void object(const char* key, std::optional<T>& held, const Describe& describe) {
    if (part(key, held)) object(key, *held, describe);
  }

  template <class T, class Describe>
  void objects(const char* key, std::vector<T>& held, const Describe& describe,
               Presence presence = usual) {
    if (is_reading()) {
      const Fields list = below(key);
      if (list.in_ != nullptr || presence == required) held.resize(list.length());
      for (std::size_t i = 0; i < held.size(); ++i) {
        Fields inner = list.item(i);
        describe(inner, held[i]);
      }
    } else if (presence != sparse || !held.empty()) {
      nlohmann::ordered_json& list = (*out_)[key] = nlohmann::ordered_json::array();
      for (T& one : held) {
        Fields inner(list.emplace_back());
        describe(inner, one);
      }
    }
  }

  /// While reading, throws a UsageError unless `holds`: "FILE: results[3].time CAUSE".
  void require(bool holds, std::string_view cause) const {
    if (is_reading() && !holds) refuse(cause);
  }

 private:
  Fields(const nlohmann::json* in, const Fields& parent, std::string_view key,
         std::size_t index = 0)
      : in_(in), parent_(&parent), name_(key), index_(index) {}

  [[nodiscard]] Fields below(const char* key) const;
  [[nodiscard]] Fields item(std::size_t index) const { return {&(*in_)[index], *this, "", index}; }
  [[nodiscard]] bool has(const char* key) const { return below(key).in_ != nullptr; }
  [[nodiscard]] std::size_t length() const;
  void require_positive(double number) const;
  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void expected(std::string_view kind) const;

  void read(std::string& text) const;
  void read(bool& flag) const;
  void read(double& number) const;
  [[nodiscard]] std::int64_t whole_number(int bits) const;
  void read(std::integral auto& number) const { number = whole_number(8 * sizeof number - 1); }
  template <Named Enum>
  void read(Enum& choice) const {
    std::string name;
    read(name);
    if (!from_name<Enum>(name)) expected("one of " + join(all_names<Enum>(), ", "));
    choice = *from_name<Enum>(name);
  }
  template <class T>
  void read(std::optional<T>& maybe) const {
    read(maybe.emplace());
  }
  template <class T>
  void read(std::vector<T>& list) const {
    list.resize(length());
    for (std::size_t i = 0; i < list.size(); ++i) item(i).read(list[i]);
  }

  template <class T>
  static nlohmann::ordered_json written(const T& held) {
    if constexpr (Named<T>) {
      return to_string(held);
    } else if constexpr (requires { held.has_value(); }) {
      return written(held.value());
    } else {
      return held;
    }
  }

  nlohmann::ordered_json* out_ = nullptr;
  const nlohmann::json* in_ = nullptr;  ///< Null for an absent value.
  const Fields* parent_ = nullptr;
  std::string_view
      name_;  ///< The key, or at the root the file's name. Empty for an item of a list.
  std::size_t index_ = 0;
};

}  // namespace kj
