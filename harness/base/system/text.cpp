#include "base/system/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <clocale>
#include <cmath>
#include <cwchar>

namespace kj {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours. Neither Boost nor the standard
// library has it.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

struct Character {
  std::size_t bytes = 1;
  int width = -1;  // negative for a control character or an invalid byte
};

// The character that `text` starts with, read as UTF-8 whatever the user's locale.
Character first_character(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80)
    return {1, text[0] >= ' ' && text[0] != 0x7f ? 1 : -1};
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  wchar_t code = 0;
  std::mbstate_t state{};
  const std::size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
  const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const Character character = bytes > 4 || reorders ? Character{} : Character{bytes, wcwidth(code)};
  uselocale(previous);
  return character;
}

}  // namespace

std::string lower_case(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

// Boost's own returns a copy.
std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

Words split(std::string_view text, char separator) {
  Words words;
  return boost::split(words, text, [=](char c) { return c == separator; });
}

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

std::string join(const Words& words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

bool contains(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

std::string field(std::string_view text, std::string_view key) {
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find('\n');
    if (!text.starts_with(key)) continue;
    const std::string_view rest = trim(text.substr(0, end).substr(key.size()));
    return std::string(rest.starts_with(':') ? trim(rest.substr(1)) : rest);
  }
  return "";
}

std::string seconds_text(double seconds) {
  constexpr std::array units{"s", "ms", "us", "ns"};
  std::size_t unit = 0;
  for (; seconds < 0.9995 && unit + 1 < units.size(); ++unit) seconds *= 1000;
  const int decimals = (seconds < 99.95 ? 1 : 0) + (seconds < 9.995 ? 1 : 0);
  return fmt::format("{:.{}f} {}", seconds, decimals, units[unit]);
}

std::string bytes_text(std::int64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, amount == std::floor(amount) ? 0 : 1, units[unit]);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string nearest(std::string_view name, const Words& known) {
  const std::string wanted = lower_case(name.substr(0, 100));
  std::string best;
  std::size_t best_distance = wanted.size() / 3 + 2;
  for (const std::string& candidate : known) {
    const std::string lower = lower_case(candidate);
    const bool is_part = wanted.size() >= 3 && lower.find(wanted) != std::string::npos;
    const std::size_t distance =
        std::min(edit_distance(wanted, lower), is_part ? 2 : best_distance);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string unknown_name(std::string_view kind, std::string_view name, const Words& known) {
  const std::string start = fmt::format("unknown {} '{}'", kind, name.substr(0, 100));
  if (const std::string guess = nearest(name, known); !guess.empty()) {
    return fmt::format("{}; did you mean '{}'?", start, guess);
  }
  return known.empty() ? start : fmt::format("{} (use one of: {})", start, join(known, ", "));
}

std::string printable(std::string_view text, bool keep_lines) {
  std::string shown;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.width >= 0 || (keep_lines && (text[0] == '\n' || text[0] == '\t'))) {
      shown += text.substr(0, character.bytes);
    } else {
      for (const char byte : text.substr(0, character.bytes))
        shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(character.bytes);
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    width += std::max(character.width, 0);
    text.remove_prefix(character.bytes);
  }
  return width;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=./:,@").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  const std::string word(text);
  if (printable(word) == word) return "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
  return "$'" +
         printable(
             boost::replace_all_copy(boost::replace_all_copy(word, "\\", "\\\\"), "'", "\\'")) +
         "'";
}

}  // namespace kj
