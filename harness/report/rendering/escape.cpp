#include "report/rendering/escape.hpp"

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>

#include "base/system/text.hpp"

namespace kj {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }
bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// By hand, to escape only where a character could mean something, which keeps names readable in
// the source.
bool needs_backslash(std::string_view before, char c, char next) {
  if (c == '_') return before.empty() || !is_alphanumeric(before.back()) || !is_alphanumeric(next);
  if (c == '.' && before.ends_with("www")) return true;
  if (is_one_of(c, ".)"))
    return next == ' ' && before.find_first_not_of("0123456789") == std::string_view::npos;
  if (is_one_of(c, "-+=")) return before.empty();
  return is_one_of(c, "\\`*[]<>&|~$#");
}

// The colon of "mine.cu:12", which starts no link or emoji, and which people search a log for.
bool is_before_line_number(std::string_view text, std::size_t colon) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789", colon + 1), text.size());
  const std::string_view before = text.substr(0, colon);
  return text[colon] == ':' && (before.ends_with(".cu") || before.ends_with(".cuh")) &&
         end > colon + 1 && (end == text.size() || is_one_of(text[end], " ,"));
}

}  // namespace

std::string shortened(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (text[bytes] & 0xc0) == 0x80) --bytes;
  return std::string(text.substr(0, bytes)) + "...";
}

std::string markup_text(std::string_view text, bool keep_lines) {
  constexpr std::array<std::array<const char*, 2>, 5> entities{
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}}};
  std::string escaped = printable(text, keep_lines);
  for (const auto& [character, entity] : entities) boost::replace_all(escaped, character, entity);
  return escaped;
}

std::string markdown_text(std::string_view text) {
  const std::string shown(trim(printable(text)));
  std::string escaped;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const char next = i + 1 < shown.size() ? shown[i + 1] : ' ';
    if (needs_backslash(std::string_view(shown).substr(0, i), shown[i], next)) escaped += '\\';
    escaped += shown[i];
    // Links, mentions and emoji are looked for after backslashes have been removed.
    if (is_one_of(shown[i], "@#:") && next != ' ' && !is_before_line_number(shown, i))
      escaped += "<!---->";
  }
  return escaped;
}

std::string markdown_block(std::string_view text) {
  const std::string shown = printable(text, true);
  std::string fence = "```";
  while (shown.find(fence) != std::string::npos) fence += '`';
  return fence + "text\n" + shown + (shown.ends_with('\n') ? "" : "\n") + fence + "\n";
}

std::string csv_text(std::string_view text) {
  std::string shown = printable(text, true);
  if (const std::string_view start = trim(shown);
      shown.starts_with('\t') || (!start.empty() && is_one_of(start[0], "=+-@"))) {
    shown.insert(0, "'");
  }
  if (shown.find_first_of(",;\"\n\t") == std::string::npos) return shown;
  return '"' + boost::replace_all_copy(shown, "\"", "\"\"") + '"';
}

}  // namespace kj
