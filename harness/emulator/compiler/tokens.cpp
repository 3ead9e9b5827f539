#include "emulator/compiler/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace kj::emulator {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_part(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

std::size_t quoted_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != text[0] && text[end] != '\n') {
    end += text[end] == '\\' ? 2 : 1;
  }
  return std::min(end + 1, text.size());
}

std::size_t token_length(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return quoted_length(text);
  if (!is_word_part(text[0])) return text.starts_with("::") || text.starts_with("->") ? 2 : 1;
  const bool number = is_digit(text[0]);
  std::size_t end = 1;
  while (end < text.size() && (is_word_part(text[end]) || (number && text[end] == '\''))) ++end;
  if (end <= 3 && text.substr(end - 1).starts_with("R\"")) {
    const std::string_view delimiter = text.substr(end + 1, text.find('(') - end - 1);
    const std::string closing = ")" + std::string(delimiter) + "\"";
    const std::size_t found = text.find(closing, end);
    return found == std::string_view::npos ? text.size() : found + closing.size();
  }
  return end;
}

// Reads `# 12 "file" 1 3` into `place`. True if it enters a header.
bool read_line_marker(std::string_view directive, Token& place) {
  const std::size_t open = directive.find('"');
  if (open == std::string_view::npos || directive.size() < 3 || !is_digit(directive[2])) {
    return false;
  }
  const std::size_t close = directive.rfind('"');
  const std::string_view flags = directive.substr(close + 1);
  std::from_chars(&directive[2], &directive[open], place.line);
  --place.line;  // The marker's own newline is still to come.
  place.file = directive.substr(open + 1, close - open - 1);
  place.in_system_header = flags.find('3') != std::string_view::npos;
  return flags.starts_with(" 1");
}

}  // namespace

bool Token::is_identifier() const {
  return !text.empty() && is_word_part(text[0]) && !is_digit(text[0]);
}

std::string Token::place() const { return std::string(file) + ":" + std::to_string(line); }

std::string Token::line_marker() const {
  return "\n# " + std::to_string(line) + " \"" + std::string(file) +
         (in_system_header ? "\" 3\n" : "\"\n");
}

Tokens::Tokens(std::string_view source) : source_(source) {
  Token place{"", "", 1};
  while (!source.empty()) {
    std::size_t length = 1;
    if (source[0] == '#') {
      length = std::min(source.find('\n'), source.size());
      const bool was_in_users_file = !place.in_system_header && place.file != "<command-line>";
      if (read_line_marker(source.substr(0, length), place)) {
        includes_.push_back({place.file, place.in_system_header, was_in_users_file});
      }
    } else if (std::isspace(static_cast<unsigned char>(source[0])) == 0) {
      length = token_length(source);
      place.text = source.substr(0, length);
      tokens_.push_back(place);
    }
    place.line += static_cast<int>(std::count(source.begin(), source.begin() + length, '\n'));
    source.remove_prefix(length);
  }
  partners_.assign(size(), size());
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < size(); ++i) {
    if (opens(i)) {
      open.push_back(i);
    } else if (!open.empty() && (is(i, ")") || is(i, "]") || is(i, "}"))) {
      partners_[i] = open.back();
      partners_[open.back()] = i;
      open.pop_back();
    }
  }
}

const Token& Tokens::operator[](std::size_t index) const {
  static const Token none;
  return index < size() ? tokens_[index] : none;
}

bool Tokens::opens(std::size_t index) const {
  return is(index, "(") || is(index, "[") || is(index, "{");
}

std::size_t Tokens::partner(std::size_t index) const {
  return index < size() ? partners_[index] : size();
}

std::size_t Tokens::enclosing(std::size_t index) const {
  for (--index; index < size() && !opens(index); --index) index = std::min(index, partner(index));
  return std::min(index, size());
}

bool Tokens::touches_next(std::size_t index) const {
  return (*this)[index].text.end() == (*this)[index + 1].text.begin();
}

std::string Tokens::excerpt(std::size_t begin, std::size_t end) const {
  if (begin >= end) return "";
  return tokens_[begin].line_marker() +
         std::string(tokens_[begin].text.begin(), tokens_[end - 1].text.end());
}

std::string Tokens::spelling(std::size_t begin, std::size_t end) const {
  std::string text;
  for (std::size_t i = begin; i < std::min(end, size()); ++i) {
    if (i > begin && !touches_next(i - 1)) text += ' ';
    text += tokens_[i].text;
  }
  return text;
}

Tokens::Edit& Tokens::edit(std::size_t index) {
  return edits_.try_emplace(index, Edit{"", std::string((*this)[index].text), "", index})
      .first->second;
}

void Tokens::replace(std::size_t index, std::string text) { edit(index).text = std::move(text); }

void Tokens::erase(std::size_t begin, std::size_t end) {
  // Spaces keep the columns of diagnostics right.
  for (std::size_t i = begin; i < end; ++i) replace(i, std::string((*this)[i].text.size(), ' '));
}

void Tokens::splice(std::size_t begin, std::size_t end, const std::string& text) {
  replace(begin, text + tokens_[end - 1].line_marker());
  edit(begin).last = end - 1;
}

void Tokens::insert_before(std::size_t index, const std::string& text) {
  edit(index).before += text;
}

void Tokens::insert_after(std::size_t index, const std::string& text) { edit(index).after += text; }

std::string Tokens::edited() const {
  std::string result;
  const char* copied = source_.begin();
  for (const auto& [index, change] : edits_) {
    if (index >= size()) break;
    result.append(copied, tokens_[index].text.begin());
    result += change.before + change.text + change.after;
    copied = tokens_[change.last].text.end();
  }
  return result.append(copied, source_.end());
}

}  // namespace kj::emulator
