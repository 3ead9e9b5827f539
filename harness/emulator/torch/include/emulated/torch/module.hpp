// As much of pybind11's module as most extensions use: `def` of functions on tensors, numbers,
// strings and lists. pybind11 itself would take two thirds of an extension's compile time. An
// extension that needs more fails to compile with this, and is then compiled with the real one.
#pragma once

#include <ATen/core/ivalue.h>
#include <ATen/core/jit_type.h>
#include <ATen/core/stack.h>

#include <functional>
#include <utility>

namespace kj::pytorch {

/// A C++ type as it travels to and from Python.
template <class T>
struct Value {
  static_assert(sizeof(T) == 0, "this type needs pybind11");
};

template <class T>
  requires std::same_as<T, at::Tensor> || std::same_as<T, bool> || std::same_as<T, std::string> ||
           std::same_as<T, at::Scalar>
struct Value<T> {
  static c10::TypePtr type() { return c10::getTypePtrCopy<T>(); }
  static T from(const c10::IValue& value) { return value.to<T>(); }
  static c10::IValue to(const T& value) { return value; }
};

template <std::integral T>
  requires(sizeof(T) > 1)
struct Value<T> {
  static c10::TypePtr type() { return c10::IntType::get(); }
  static T from(const c10::IValue& value) {
    TORCH_CHECK_TYPE(std::in_range<T>(value.toInt()), "an argument does not fit its C++ type");
    return static_cast<T>(value.toInt());
  }
  static c10::IValue to(T value) { return static_cast<std::int64_t>(value); }
};

template <std::floating_point T>
struct Value<T> {
  static c10::TypePtr type() { return c10::FloatType::get(); }
  // A default such as `py::arg("scale") = 1` is an integer.
  static T from(const c10::IValue& value) { return static_cast<T>(value.toScalar().toDouble()); }
  static c10::IValue to(T value) { return static_cast<double>(value); }
};

template <class T>
struct Value<std::optional<T>> {
  static c10::TypePtr type() { return c10::OptionalType::create(Value<T>::type()); }
  static std::optional<T> from(const c10::IValue& value) {
    return value.isNone() ? std::nullopt : std::optional(Value<T>::from(value));
  }
  static c10::IValue to(const std::optional<T>& value) {
    return value ? Value<T>::to(*value) : c10::IValue();
  }
};

template <class T>
struct Value<std::vector<T>> {
  static c10::TypePtr type() { return c10::ListType::create(Value<T>::type()); }
  static std::vector<T> from(const c10::IValue& list) {
    std::vector<T> values;
    for (const c10::IValue& value : list.toListRef()) values.push_back(Value<T>::from(value));
    return values;
  }
  static c10::IValue to(const std::vector<T>& values) {
    c10::impl::GenericList list(Value<T>::type());
    for (const T& value : values) list.push_back(Value<T>::to(value));
    return list;
  }
};

template <class T>
struct Value<c10::ArrayRef<T>> : Value<std::vector<T>> {};

template <class... T>
struct Value<std::tuple<T...>> {
  static c10::TypePtr type() { return c10::TupleType::create({Value<T>::type()...}); }
  static c10::IValue to(const std::tuple<T...>& values) {
    return std::apply(
        [](const T&... value) {
          return c10::ivalue::Tuple::create(std::vector<c10::IValue>{Value<T>::to(value)...});
        },
        values);
  }
};

struct Keyword {
  explicit Keyword(const char* keyword) : name(keyword) {}
  template <class T>
  Keyword& operator=(const T& value) {
    preset = Value<T>::to(value);
    return *this;
  }
  const char* name;
  std::optional<c10::IValue> preset;
};

class [[gnu::visibility("default")]] Module {
 public:
  explicit Module(const char* space) : space_(space) {}

  template <class Result, class... Parameters, class... Extras>
  Module& def(const char* name, Result (*callee)(Parameters...), const Extras&... extras) {
    Function function{{Value<std::decay_t<Parameters>>::type()...}};
    if constexpr (!std::is_void_v<Result>) function.result = Value<std::decay_t<Result>>::type();
    (function.take(extras), ...);
    function.run = [callee](torch::jit::Stack& stack) {
      call(callee, stack, std::index_sequence_for<Parameters...>());
    };
    add(name, function);
    return *this;
  }
  template <class Lambda, class... Extras>
  Module& def(const char* name, const Lambda& lambda, const Extras&... extras) {
    return def(name, +lambda, extras...);
  }
  std::string& doc() { return doc_; }

  const std::string& names() const { return names_; }

 private:
  struct Function {
    std::vector<c10::TypePtr> parameters;
    c10::TypePtr result{};
    std::vector<Keyword> keywords{};
    std::function<void(torch::jit::Stack&)> run{};

    void take(const char* /*doc*/) {}
    void take(const Keyword& keyword) { keywords.push_back(keyword); }
  };

  template <class Result, class... Parameters, std::size_t... i>
  static void call(Result (*callee)(Parameters...), torch::jit::Stack& stack,
                   std::index_sequence<i...>) {
    const std::size_t first = stack.size() - sizeof...(i);
    const auto run = [&](auto&&... arguments) { return callee(arguments...); };
    c10::IValue result;
    if constexpr (std::is_void_v<Result>) {
      run(Value<std::decay_t<Parameters>>::from(stack[first + i])...);
    } else {
      result = Value<std::decay_t<Result>>::to(
          run(Value<std::decay_t<Parameters>>::from(stack[first + i])...));
    }
    for (std::size_t left = sizeof...(i); left > 0; --left) stack.pop_back();
    if constexpr (!std::is_void_v<Result>) stack.push_back(std::move(result));
  }

  void add(const char* name, const Function& function);

  std::string space_, names_, doc_;
  int count_ = 0;
};

}  // namespace kj::pytorch
