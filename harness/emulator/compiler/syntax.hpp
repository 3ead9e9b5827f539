// As much of C++'s grammar as the rewrites need, read from the tokens without knowing any types.
#pragma once

#include <optional>

#include "emulator/compiler/tokens.hpp"

namespace kj::emulator {

using Index = std::size_t;

/// A word whose parentheses are no parameter list, such as alignas.
bool is_attribute(const Tokens& tokens, Index i);
/// The first token at or after `i`, outside brackets, that is one of the characters in `stops`.
Index find_outside_brackets(const Tokens& tokens, Index i, std::string_view stops);
/// `end` if the word is not there.
Index find_word(const Tokens& tokens, Index begin, Index end, std::string_view word);

Index declaration_start(const Tokens& tokens, Index i);
/// Where the first declarator's parameters or initialiser start, or else its semicolon.
Index declarator_end(const Tokens& tokens, Index i);
/// In `Pair<int, 2> a[4] = {}, *b`, a and b.
std::vector<Index> declared_names(const Tokens& tokens, Index begin, Index end);

/// Where code may run.
enum class Space : char { host, device, both, nowhere };

inline bool is_space_keyword(std::string_view word) {
  return word == "__device__" || word == "__host__" || word == "__global__";
}

struct Function {
  Space space = Space::host;
  Index code = 0;  ///< A constructor's colon, or else `open`.
  Index open = 0;  ///< The body's brace, or the semicolon that stands for it.
  Index end = 0;   ///< Just past the function.
  bool has_body = false;
};

/// The function or lambda whose specifiers go on from `i`; nothing if a variable is declared there.
std::optional<Function> function_at(const Tokens& tokens, Index i);

}  // namespace kj::emulator
