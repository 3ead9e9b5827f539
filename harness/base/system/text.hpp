// Text for people: quantities, suggestions, and other people's text made safe to show.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kj {

using Words = std::vector<std::string>;

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// In order, those of `more` that `list` does not hold yet.
template <class T>
void append_new(std::vector<T>& list, const std::vector<T>& more) {
  for (const T& one : more) {
    if (std::ranges::find(list, one) == list.end()) list.push_back(one);
  }
}

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
Words split(std::string_view text, char separator);
std::string join(const Words& words, std::string_view separator);
bool contains(const Words& words, std::string_view word);
std::string first_line(std::string_view text);

/// Nothing unless it is all of `text`, but for spaces round it.
template <class Number = std::int64_t>
std::optional<Number> parse_number(std::string_view text) {
  text = trim(text);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// What follows `key` on the first line of `text` that starts with it, without a colon or spaces.
std::string field(std::string_view text, std::string_view key);

/// "2.21 ms"
std::string seconds_text(double seconds);
/// "1.5 GiB"
std::string bytes_text(std::int64_t bytes);
/// "1 case", "2 cases"
std::string counted(std::int64_t count, std::string_view noun);

/// The one of `known` that `name` is probably a typo of, or nothing.
std::string nearest(std::string_view name, const Words& known);
/// "unknown problem 'agrmin'; did you mean 'argmin'?", or else with the list of `known` names.
std::string unknown_name(std::string_view kind, std::string_view name, const Words& known);

/// Control characters and invalid UTF-8 become \xNN, so that the text cannot drive a terminal.
std::string printable(std::string_view text, bool keep_lines = false);
/// The terminal columns that printable text takes.
std::size_t display_width(std::string_view text);
/// One word of a bash command.
std::string shell_word(std::string_view text);

}  // namespace kj
