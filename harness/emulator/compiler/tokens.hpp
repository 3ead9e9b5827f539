// Preprocessed C++ as tokens that can be edited without moving any to another line.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kj::emulator {

struct Token {
  std::string_view text;  ///< Punctuation is one character, but for :: and ->.
  std::string_view file;
  int line = 0;
  bool in_system_header = false;

  [[nodiscard]] bool is_identifier() const;
  [[nodiscard]] std::string place() const;
  /// On a line of its own: tells g++ that what follows is at this token's place.
  [[nodiscard]] std::string line_marker() const;
};

struct Include {
  std::string_view header;
  bool is_system_header = false;
  bool is_from_users_file = false;
};

class Tokens {
 public:
  /// `source` must outlive this.
  explicit Tokens(std::string_view source);

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  /// An empty token beyond either end.
  [[nodiscard]] const Token& operator[](std::size_t index) const;
  [[nodiscard]] bool is(std::size_t index, std::string_view text) const {
    return (*this)[index].text == text;
  }
  [[nodiscard]] bool opens(std::size_t index) const;
  /// The bracket that pairs with the ( ) [ ] { or } at `index`; size() if there is none.
  [[nodiscard]] std::size_t partner(std::size_t index) const;
  /// The innermost bracket that is open at `index`; size() if there is none.
  [[nodiscard]] std::size_t enclosing(std::size_t index) const;
  /// Whether the next token follows with no space, as the second half of << does.
  [[nodiscard]] bool touches_next(std::size_t index) const;
  /// The source from token `begin` up to `end`, with its lines and a marker of where they were.
  [[nodiscard]] std::string excerpt(std::size_t begin, std::size_t end) const;
  /// The tokens from `begin` up to `end`, on one line.
  [[nodiscard]] std::string spelling(std::size_t begin, std::size_t end) const;
  [[nodiscard]] const std::vector<Include>& includes() const { return includes_; }

  void replace(std::size_t index, std::string text);
  void erase(std::size_t begin, std::size_t end);
  /// Replaces the tokens, and all between them, with text that may have lines of its own.
  void splice(std::size_t begin, std::size_t end, const std::string& text);
  void insert_before(std::size_t index, const std::string& text);
  void insert_after(std::size_t index, const std::string& text);
  [[nodiscard]] std::string edited() const;

 private:
  struct Edit {
    std::string before, text, after;
    std::size_t last = 0;  ///< The last token that `text` stands for.
  };
  Edit& edit(std::size_t index);

  std::string_view source_;
  std::vector<Token> tokens_;
  std::vector<std::size_t> partners_;
  std::vector<Include> includes_;
  std::map<std::size_t, Edit> edits_;
};

}  // namespace kj::emulator
