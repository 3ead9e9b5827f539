#include "emulator/compiler/rewrite.hpp"

#include <fmt/format.h>

#include <vector>

#include "emulator/compiler/limits.hpp"
#include "emulator/compiler/tokens.hpp"

namespace kj::emulator {
namespace {

using Index = std::size_t;

bool is_attribute(const Tokens& tokens, Index i) {
  return tokens.is(i, "__attribute__") || tokens.is(i, "alignas") ||
         tokens.is(i, "__launch_bounds__") || tokens.is(i, "decltype");
}

// The first token at or after `i`, outside brackets, that is one of the characters in `stops`.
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

// In `Pair<int, 2> a[4] = {}, *b`, a and b.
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

// `__shared__ T x[N];` becomes a static reference into the runtime's shared memory. The declaration
// itself is kept, inside a struct or as a typedef, so that the compiler works out the type.
void rewrite_shared(Tokens& tokens, Index marker) {
  const Index begin = declaration_start(tokens, marker);
  const Index end = find_outside_brackets(tokens, marker, ";");
  const Index external = find_word(tokens, begin, end, "extern");
  for (Index i = begin; i < end; ++i) {
    if (tokens.is(i, "static") || i == marker) tokens.erase(i, i + 1);
    if (external != end && tokens.is(i, "alignas")) tokens.erase(i, tokens.partner(i + 1) + 1);
  }
  if (external != end) {
    tokens.replace(external, "typedef");
  } else {
    tokens.insert_before(begin, fmt::format("struct kj_shared_{} {{ ", marker));
    tokens.insert_after(end, " };");
  }
  for (const Index at : declared_names(tokens, begin, end)) {
    const std::string_view name = tokens[at].text;
    if (name == "union" || tokens.is(at + 1, "(")) {
      throw NotEmulated(tokens[at].place(), "this form of __shared__ declaration");
    }
    std::string type = fmt::format("decltype(kj_shared_{}::{})", marker, name);
    std::string address = fmt::format("allocate_shared(sizeof({}), \"{}\")", type, name);
    if (external != end) {
      type = fmt::format("kj_shared_{}", at);
      address = "dynamic_shared()";
      tokens.replace(at, type);
    }
    tokens.insert_after(end,
                        fmt::format(" static {0}& {1} = *static_cast<{0}*>(::kj::emulator::{2});"
                                    " [[maybe_unused]] const bool kj_declared_{3} ="
                                    " ::kj::emulator::declare_shared(&{1});",
                                    type, name, address, at));
  }
}

void check_device_code(const Tokens& tokens, Index open) {
  for (Index i = open, close = tokens.partner(open); i < close; ++i) {
    const std::string_view word = tokens[i].text;
    if (word == "asm" || word == "__asm" || word == "__asm__") {
      const Index instructions = find_word(tokens, i, close, "(") + 1;
      const bool empty =
          tokens.is(instructions, "\"\"") && !tokens[instructions + 1].text.starts_with('"');
      if (!empty) throw NotEmulated(tokens[i].place(), "inline PTX");
    }
    if ((word == "malloc" && tokens.is(i + 1, "(")) || (word == "new" && !tokens.is(i + 1, "("))) {
      throw NotEmulated(tokens[i].place(), "allocation in device code");
    }
  }
}

// An = in a return type, such as enable_if_t<N == 1>, starts no initialiser.
bool is_in_comparison(const Tokens& tokens, Index i) {
  return tokens.is(i, "=") &&
         (tokens.is(i + 1, "=") || tokens[i - 1].text.find_first_of("=!<>") == 0);
}

// After __device__, __constant__ or __managed__: a function is checked, a variable is registered.
void rewrite_device(Tokens& tokens, Index marker) {
  tokens.erase(marker, marker + 1);
  if (tokens[marker].in_system_header) return;
  const Index begin = declaration_start(tokens, marker);
  Index stop = find_outside_brackets(tokens, marker, "({=;");
  while (is_in_comparison(tokens, stop)) stop = find_outside_brackets(tokens, stop + 1, "({=;");
  if (tokens.is(stop, "(") || tokens.is(marker - 1, "]") ||
      find_word(tokens, marker, stop, "operator") != stop) {
    const Index body = find_outside_brackets(tokens, marker, "{;");
    if (tokens.is(body, "{")) check_device_code(tokens, body);
    return;
  }
  for (const char* word : {"__shared__", "template", "extern", "constexpr"}) {
    if (find_word(tokens, begin, stop, word) != stop) return;
  }
  const Index end = find_outside_brackets(tokens, marker, ";");
  const bool per_device = find_word(tokens, begin, stop, "__managed__") == stop;
  for (const Index at : declared_names(tokens, begin, end)) {
    tokens.insert_after(end, fmt::format(" [[maybe_unused]] static const bool kj_symbol_{0}_{1} ="
                                         " ::kj::emulator::register_symbol(&{2}, sizeof {2}, {3});",
                                         marker, at, tokens[at].text, per_device));
  }
}

bool starts_lambda(const Tokens& tokens, Index i) {
  const bool subscript =
      tokens[i - 1].is_identifier() || tokens.is(i - 1, ")") || tokens.is(i - 1, "]");
  return tokens.is(i, "[") && !subscript;
}

// Tells the runtime which barriers each `return` has left behind. Inside a loop, and before the end
// of a lambda, a barrier higher up the page may be yet to come.
void mark_returns(Tokens& tokens, Index open) {
  int line = tokens[open].line;
  for (Index i = open, close = tokens.partner(open); i < close; ++i) {
    const bool lambda = starts_lambda(tokens, i);
    if (lambda || tokens.is(i, "for") || tokens.is(i, "while") || tokens.is(i, "do")) {
      i = find_outside_brackets(tokens, i, "{;");
      if (tokens.is(i, "{")) i = tokens.partner(i);
      if (lambda) line = tokens[i].line;
    } else if (tokens.is(i, "return") && tokens.is(i + 1, ";")) {
      tokens.insert_after(i, fmt::format(" ::kj::emulator::returns_past({})", line));
    }
  }
}

// As with nvcc, calling a kernel on the host launches it. Its body becomes a lambda that holds the
// arguments, so overloads, deduction, conversions and function pointers all work as in C++.
void rewrite_kernel(Tokens& tokens, Index marker) {
  tokens.erase(marker, marker + 1);
  const Index open = find_outside_brackets(tokens, marker, "{;");
  if (!tokens.is(open, "{")) return;
  check_device_code(tokens, open);
  mark_returns(tokens, open);
  const Index bounds =
      find_word(tokens, declaration_start(tokens, marker), open, "__launch_bounds__");
  tokens.insert_after(
      open,
      fmt::format(
          " static ::kj::emulator::Kernel kj_kernel{{__func__,"
          " ::kj::emulator::launch_bound{}}};"
          " if (::kj::emulator::only_described(kj_kernel)) return;"
          " ::kj::emulator::launch(kj_kernel, [=]() mutable -> void {{",
          bounds == open ? "()" : tokens.spelling(bounds + 1, tokens.partner(bounds + 1) + 1)));
  tokens.insert_before(tokens.partner(open), "::kj::emulator::reached_end(); }); ");
}

bool is_statement_keyword(std::string_view word) {
  return word == "if" || word == "else" || word == "for" || word == "while" || word == "do" ||
         word == "return" || word == "constexpr";
}

// Where the expression that ends just before `end` starts: `ns::f<T>`, `table[i]`, `(*pointer)`.
Index callee_start(const Tokens& tokens, Index end) {
  Index start = end;
  while (start > 0 && start < tokens.size()) {
    Index i = start - 1;
    if (tokens.is(i, ")") || tokens.is(i, "]")) {
      i = tokens.partner(i);
      const bool condition = tokens.is(i, "(") && is_statement_keyword(tokens[i - 1].text);
      if (condition && start != end) break;
      start = i;
    } else if (tokens.is(i, ">")) {
      for (int depth = 1; depth > 0 && --i < tokens.size();) {
        if (tokens.is(i, ")") || tokens.is(i, "]")) i = tokens.partner(i);
        depth += static_cast<int>(tokens.is(i, ">")) - static_cast<int>(tokens.is(i, "<"));
      }
      start = i;
    } else if (tokens[i].is_identifier() && !is_statement_keyword(tokens[i].text)) {
      start = tokens.is(i - 1, "template") ? i - 1 : i;
      const std::string_view joint = tokens[start - 1].text;
      if (joint != "::" && joint != "." && joint != "->") break;
      --start;
    } else {
      break;
    }
  }
  return start;
}

bool is_triple(const Tokens& tokens, Index i, std::string_view angle) {
  return tokens.is(i, angle) && tokens.is(i + 1, angle) && tokens.is(i + 2, angle);
}

// `f<<<grid, block>>>(x)` becomes `(configure(grid, block), f(x))`.
void rewrite_launch(Tokens& tokens, Index open) {
  Index close = find_outside_brackets(tokens, open + 3, ">;");
  while (tokens.is(close, ">") && !(is_triple(tokens, close, ">") && tokens.is(close + 3, "("))) {
    close = find_outside_brackets(tokens, close + 1, ">;");
  }
  const Index callee = callee_start(tokens, open);
  if (!tokens.is(close, ">") || callee >= open) return;
  tokens.erase(callee, open + 3);
  tokens.replace(callee, "(::kj::emulator::configure(");
  tokens.erase(close, close + 3);
  tokens.replace(close, "), " + tokens.spelling(callee, open));
  tokens.insert_after(tokens.partner(close + 3), ")");
}

}  // namespace

std::string rewrite(std::string_view preprocessed) {
  Tokens tokens(preprocessed);
  for (const Token& include : tokens.includes()) check_header(include.text, include.place());
  for (Index i = 0; i < tokens.size(); ++i) {
    const std::string_view word = tokens[i].text;
    if (word == "<") {
      if (is_triple(tokens, i, "<") && !tokens.is(i - 1, "operator")) rewrite_launch(tokens, i);
    } else if (word == "__global__") {
      rewrite_kernel(tokens, i);
    } else if (word == "__shared__") {
      rewrite_shared(tokens, i);
    } else if (word == "__device__" || word == "__constant__" || word == "__managed__") {
      rewrite_device(tokens, i);
    } else if (word == "__launch_bounds__") {
      tokens.erase(i, tokens.partner(i + 1) + 1);
    } else if (word == "__cluster_dims__") {
      throw NotEmulated(tokens[i].place(), "a thread block cluster");
    } else if (tokens[i].in_system_header) {
      continue;
    } else if (word == "__restrict__" || word == "__restrict") {
      // g++ would assume that no other thread writes there while this one waits at a barrier.
      tokens.erase(i, i + 1);
    } else if (word == "__noinline__" && !tokens.is(i - 1, "(")) {
      tokens.replace(i, "__attribute__((noinline))");
    }
  }
  return tokens.edited();
}

}  // namespace kj::emulator
