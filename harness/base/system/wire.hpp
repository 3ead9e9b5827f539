// Turns plain data into bytes and back, between processes of one build. A struct travels field by
// field with no list of its fields, so one that gains a field needs no change here.
// Boost.PFR would do that from Boost 1.75 on, and Debian 12 and Ubuntu 22.04 have 1.74.
#pragma once

#include <boost/preprocessor/repetition.hpp>
#include <complex>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kj::wire {

struct Malformed : std::runtime_error {
  Malformed() : std::runtime_error("a message is malformed (do all hosts have one build?)") {}
};

template <class T>
concept Flat =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::complex<double>>;

template <class T>
concept Record = std::is_aggregate_v<T> && !requires { typename T::value_type; };

template <class T>
concept List = requires(T list) { list.resize(0); };

// A struct has n fields if it takes n initialisers, and not one more.
#define KJ_BRACES(z, n, unused) \
  {                             \
  }
#define KJ_TAKES(z, n) requires { T{BOOST_PP_ENUM_##z(n, KJ_BRACES, ~)}; }
#define KJ_VISIT_IF(z, n, unused)                         \
  else if constexpr (!KJ_TAKES(z, BOOST_PP_INC(n))) {     \
    auto& [BOOST_PP_ENUM_PARAMS_Z(z, n, field)] = record; \
    visit(BOOST_PP_ENUM_PARAMS_Z(z, n, field));           \
  }

template <class Held, class Visit>
void with_fields(Held& record, const Visit& visit) {
  using T = std::remove_const_t<Held>;
  if constexpr (std::is_empty_v<T>) {
    visit();
  }
  BOOST_PP_REPEAT_FROM_TO(1, 32, KJ_VISIT_IF, ~)
  else {
    static_assert(sizeof(T) == 0, "too many fields");
  }
}

#undef KJ_VISIT_IF
#undef KJ_TAKES
#undef KJ_BRACES

class Writer {
 public:
  [[nodiscard]] std::string take() { return std::move(bytes_); }

  template <Flat T>
  void put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <Record T>
  void put(const T& record) {
    with_fields(record, [&](const auto&... fields) { (put(fields), ...); });
  }
  template <List T>
  void put(const T& list) {
    put(list.size());
    if constexpr (Flat<typename T::value_type>) {
      if (!list.empty())
        bytes_.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
    } else {
      for (const auto& item : list) put(item);
    }
  }
  template <class T, class Order>
  void put(const std::map<std::string, T, Order>& map) {
    put(map.size());
    for (const auto& [key, value] : map) {
      put(key);
      put(value);
    }
  }
  template <class T>
  void put(const std::optional<T>& maybe) {
    put(maybe.has_value());
    if (maybe) put(*maybe);
  }
  template <class T>
  void put(const std::shared_ptr<const T>& maybe) {
    put(maybe != nullptr);
    if (maybe) put(*maybe);
  }
  template <class... T>
  void put(const std::variant<T...>& choice) {
    put(choice.index());
    std::visit([this](const auto& held) { this->put(held); }, choice);
  }
  void put(const std::filesystem::path& path) { put(path.native()); }

 private:
  std::string bytes_;
};

/// Throws Malformed rather than read past the end.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  template <class T>
  T next() {
    T value{};
    get(value);
    return value;
  }

 private:
  void copy(void* to, std::size_t size) {
    if (size > rest_.size()) throw Malformed();
    if (size > 0) std::memcpy(to, rest_.data(), size);
    rest_.remove_prefix(size);
  }
  std::size_t next_size() {
    const auto size = next<std::size_t>();
    if (size > rest_.size()) throw Malformed();
    return size;
  }

  template <Flat T>
  void get(T& value) {
    copy(&value, sizeof value);
  }
  template <Record T>
  void get(T& record) {
    with_fields(record, [&](auto&... fields) { (get(fields), ...); });
  }
  template <List T>
  void get(T& list) {
    list.resize(next_size());
    if constexpr (Flat<typename T::value_type>) {
      copy(list.data(), list.size() * sizeof list[0]);
    } else {
      for (auto& item : list) get(item);
    }
  }
  template <class T, class Order>
  void get(std::map<std::string, T, Order>& map) {
    for (std::size_t left = next_size(); left > 0; --left) get(map[next<std::string>()]);
  }
  template <class T>
  void get(std::optional<T>& maybe) {
    maybe.reset();
    if (next<bool>()) maybe = next<T>();
  }
  template <class T>
  void get(std::shared_ptr<const T>& maybe) {
    if (next<bool>()) maybe = std::make_shared<const T>(next<T>());
  }
  template <class... T>
  void get(std::variant<T...>& choice) {
    auto index = next<std::size_t>();
    if (index >= sizeof...(T)) throw Malformed();
    ((index-- == 0 ? get(choice.template emplace<T>()) : void()), ...);
  }
  void get(std::filesystem::path& path) { path = next<std::string>(); }

  std::string_view rest_;
};

template <class T>
std::string encode(const T& value) {
  Writer writer;
  writer.put(value);
  return writer.take();
}

template <class T>
T decode(std::string_view bytes) {
  Reader reader(bytes);
  T value = reader.next<T>();
  if (!reader.is_done()) throw Malformed();
  return value;
}

}  // namespace kj::wire
