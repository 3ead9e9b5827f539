#include "model/reports/fields.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/system/errors.hpp"
#include "model/formats/json_values.hpp"

namespace kj {

Fields Fields::below(const char* key) const {
  if (in_ != nullptr && !in_->is_object()) expected("an object");
  return {in_ == nullptr ? nullptr : member(*in_, key), *this, key};
}

std::size_t Fields::length() const {
  if (in_ == nullptr || !in_->is_array()) expected("a list");
  return in_->size();
}

void Fields::require_positive(double number) const {
  if (number < 1e-30 || number > 1e30) expected("a positive number (1e-30 to 1e30)");
}

void Fields::refuse(std::string_view cause) const {
  std::string path;
  const Fields* at = this;
  for (; at->parent_ != nullptr; at = at->parent_)
    path.insert(
        0, at->name_.empty() ? fmt::format("[{}]", at->index_) : fmt::format(".{}", at->name_));
  throw UsageError(
      fmt::format("{}: {} {}", at->name_, path.empty() ? "it" : path.substr(1), cause));
}

void Fields::expected(std::string_view kind) const {
  if (in_ == nullptr) refuse(fmt::format("is missing: it must be {}", kind));
  refuse(fmt::format("must be {}, not {}", kind,
                     in_->is_object()  ? "an object"
                     : in_->is_array() ? "a list"
                                       : in_->dump().substr(0, 60)));
}

void Fields::read(std::string& text) const {
  if (in_ == nullptr || !in_->is_string()) expected("a string");
  in_->get_to(text);
}

void Fields::read(bool& flag) const {
  if (in_ == nullptr || !in_->is_boolean()) expected("true or false");
  in_->get_to(flag);
}

void Fields::read(double& number) const {
  if (in_ == nullptr || !in_->is_number()) expected("a number");
  if (in_->get_to(number) < 0) expected("zero or more");
}

std::int64_t Fields::whole_number(int bits) const {
  // Some tools rewrite 2 as 2.0.
  const double number = in_ != nullptr && in_->is_number() ? in_->get<double>() : -1;
  if (number < 0 || number != std::floor(number)) expected("a whole number, zero or more");
  if (number >= std::ldexp(1.0, bits)) expected(fmt::format("below 2^{}", bits));
  return in_->get<std::int64_t>();
}

}  // namespace kj
