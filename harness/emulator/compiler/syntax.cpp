#include "emulator/compiler/syntax.hpp"

namespace kj::emulator {
namespace {

// An = in a return type, such as enable_if_t<N == 1>, starts no initialiser.
bool is_in_comparison(const Tokens& tokens, Index i) {
  return tokens.is(i, "=") &&
         (tokens.is(i + 1, "=") || tokens[i - 1].text.find_first_of("=!<>") == 0);
}

// The brace of `member{1}` after a constructor's colon, or of `requires (T x) { ... }`.
bool is_before_body(const Tokens& tokens, Index brace, bool is_after_colon) {
  if (tokens.is(brace - 1, ")")) {
    const Index open = tokens.partner(brace - 1);
    return tokens.is(open - 1, "requires") && tokens.is(open - 2, "requires");
  }
  const std::string_view next = tokens[tokens.partner(brace) + 1].text;
  return tokens.is(brace - 1, "requires") ||
         (is_after_colon && (tokens[brace - 1].is_identifier() || tokens.is(brace - 1, ">")) &&
          (next == "," || next == "{" || next == "."));
}

}  // namespace

bool is_attribute(const Tokens& tokens, Index i) {
  return tokens.is(i, "__attribute__") || tokens.is(i, "alignas") ||
         tokens.is(i, "__launch_bounds__") || tokens.is(i, "decltype");
}

Index find_outside_brackets(const Tokens& tokens, Index i, std::string_view stops) {
  for (; i < tokens.size(); ++i) {
    const std::string_view text = tokens[i].text;
    if (text.size() == 1 && stops.find(text) != std::string_view::npos) return i;
    if (is_attribute(tokens, i)) ++i;
    if (tokens.opens(i)) i = tokens.partner(i);
  }
  return tokens.size();
}

Index declaration_start(const Tokens& tokens, Index i) {
  for (; i > 0 && i < tokens.size(); --i) {
    const std::string_view previous = tokens[i - 1].text;
    if (previous == ";" || previous == "{" || previous == "}" || previous == ":") break;
    if (previous == ")") i = tokens.partner(i - 1) + 1;
  }
  return i;
}

std::vector<Index> declared_names(const Tokens& tokens, Index begin, Index end) {
  std::vector<Index> names{end};
  int angles = 0;
  for (Index i = begin; i < end; ++i) {
    if (tokens.is(i, "=")) i = find_outside_brackets(tokens, i, ",;");
    if (tokens.is(i, "<")) ++angles;
    if (tokens.is(i, ">")) --angles;
    if (tokens.opens(i)) {
      i = tokens.partner(i);
    } else if (angles == 0 && tokens.is(i, ",")) {
      names.push_back(end);
    } else if (angles == 0 && tokens[i].is_identifier() && !is_attribute(tokens, i)) {
      names.back() = i;
    }
  }
  std::erase(names, end);
  return names;
}

Index find_word(const Tokens& tokens, Index begin, Index end, std::string_view word) {
  while (begin < end && !tokens.is(begin, word)) ++begin;
  return begin;
}

Index declarator_end(const Tokens& tokens, Index i) {
  Index stop = find_outside_brackets(tokens, i, "({=;");
  while (is_in_comparison(tokens, stop)) stop = find_outside_brackets(tokens, stop + 1, "({=;");
  return stop;
}

std::optional<Function> function_at(const Tokens& tokens, Index i) {
  const Index stop = declarator_end(tokens, i);
  if (!tokens.is(stop, "(") && !tokens.is(i - 1, "]") &&
      find_word(tokens, i, stop, "operator") == stop) {
    return std::nullopt;
  }
  Function function;
  function.code = function.open = find_outside_brackets(tokens, stop, "{;");
  const Index colon = find_outside_brackets(tokens, stop, "{;:");
  if (colon < function.open) function.code = colon;
  while (tokens.is(function.open, "{") &&
         is_before_body(tokens, function.open, tokens.is(colon, ":"))) {
    function.open = find_outside_brackets(tokens, tokens.partner(function.open) + 1, "{;");
  }
  function.has_body = tokens.is(function.open, "{");
  function.end = (function.has_body ? tokens.partner(function.open) : function.open) + 1;
  const auto says = [&](std::string_view word) {
    return find_word(tokens, i, function.code, word) != function.code;
  };
  if (says("__global__") || says("__device__")) {
    function.space = says("__host__") ? Space::both : Space::device;
  }
  return function;
}

}  // namespace kj::emulator
