// The names that enumerations have in files and on the command line.
#pragma once
#include <algorithm>

#include "base/system/text.hpp"

namespace kj {

/// An enumeration that counts from 0, with a function `names_of` that lists its names in order.
template <class Enum>
concept Named = requires(Enum value) { names_of(value); };

template <Named Enum>
std::string to_string(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <Named Enum>
Words all_names() {
  const auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

template <Named Enum>
std::optional<Enum> from_name(std::string_view name) {
  const auto names = names_of(Enum{});
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<Enum>(found - names.begin()));
}

}  // namespace kj
