#include "emulator/compiler/rewrite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "emulator/compiler/device_code.hpp"
#include "emulator/compiler/limits.hpp"

namespace kj::emulator {
namespace {

// The same for each opening of one namespace, and different for any other scope.
std::string scope_name(const Tokens& tokens, Index i) {
  const Index open = tokens.enclosing(i);
  if (open == tokens.size()) return "";
  const Index begin = declaration_start(tokens, open);
  if (tokens.is(begin, "extern") && open == begin + 2) return scope_name(tokens, open);
  if (find_word(tokens, begin, open, "namespace") == open) return std::to_string(open) + "::";
  return scope_name(tokens, open) + tokens.spelling(begin, open) + "::";
}

bool starts_lambda(const Tokens& tokens, Index i) {
  const bool subscript =
      tokens[i - 1].is_identifier() || tokens.is(i - 1, ")") || tokens.is(i - 1, "]");
  return tokens.is(i, "[") && (!subscript || tokens.is(i - 1, "return"));
}

// Whether a lambda or a class starts at `i` that could not use a local reference of its function.
bool hides_locals(const Tokens& tokens, Index i) {
  if (starts_lambda(tokens, i)) {
    return !tokens.is(i + 1, "&") || !(tokens.is(i + 2, "]") || tokens.is(i + 2, ","));
  }
  return (tokens.is(i, "struct") || tokens.is(i, "class")) && !tokens.is(i - 1, "<") &&
         !tokens.is(i - 1, ",");
}

// A local reference can lead to each runner's own copy, and a static one cannot.
bool can_be_local(const Tokens& tokens, Index marker) {
  const Index stop = find_outside_brackets(tokens, marker, ";");
  const std::vector<Index> names = declared_names(tokens, declaration_start(tokens, marker), stop);
  for (Index i = stop, end = tokens.partner(tokens.enclosing(marker)); i < end; ++i) {
    if (!hides_locals(tokens, i)) continue;
    const Index open = find_outside_brackets(tokens, i, "{;");
    if (!tokens.is(open, "{")) continue;
    for (Index word = i; word < tokens.partner(open); ++word) {
      if (std::ranges::any_of(names, [&](Index at) { return tokens.is(word, tokens[at].text); }))
        return false;
    }
  }
  return true;
}

// `__shared__ T x[N];` becomes a reference into the runtime's shared memory. The declaration
// itself is kept, inside a struct or as a typedef, so that the compiler works out the type.
void rewrite_shared(Tokens& tokens, Index marker, bool is_local, std::set<std::string>& externals) {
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
      if (!externals.insert(scope_name(tokens, marker) + std::string(name)).second) {
        tokens.insert_after(end, fmt::format(" static_assert(::std::is_same_v<{}&, decltype({})>,"
                                             " \"{} was declared with another type\");",
                                             type, name, name));
        continue;
      }
    }
    const std::string kept = is_local ? fmt::format("kj_static_{}", at) : std::string(name);
    tokens.insert_after(
        end, fmt::format(" static {0}& {1} = *static_cast<{0}*>(::kj::emulator::{2});", type, kept,
                         address));
    const std::string declared = fmt::format("::kj::emulator::declare_shared(&{})", kept);
    tokens.insert_after(
        end, is_local ? fmt::format(" [[maybe_unused]] {0}& {1} = *static_cast<{0}*>({2});", type,
                                    name, declared)
                      : fmt::format(" [[maybe_unused]] const bool kj_declared_{} ="
                                    " {} == &::kj::emulator::is_fixed<decltype({})>;",
                                    at, declared, kept));
  }
}

// A variable that is __device__, __constant__ or __managed__ is registered.
void rewrite_device(Tokens& tokens, Index marker) {
  tokens.erase(marker, marker + 1);
  if (tokens[marker].in_system_header || tokens.is(marker - 1, "__host__") ||
      function_at(tokens, marker)) {
    return;
  }
  const Index begin = declaration_start(tokens, marker);
  const Index stop = declarator_end(tokens, marker);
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

// The parenthesis after the parameters of the kernel whose body starts at `open`, or past the end.
Index parameters_end(const Tokens& tokens, Index open) {
  Index close = open;
  while (close < tokens.size() &&
         (!tokens.is(close, ")") || is_attribute(tokens, tokens.partner(close) - 1)))
    close = (tokens.is(close, ")") ? tokens.partner(close) : close) - 1;
  return close;
}

// ", &a, &b" for the parameters that are references, which a GPU passes as pointers.
std::string reference_captures(const Tokens& tokens, Index open) {
  const Index close = parameters_end(tokens, open);
  std::string captures;
  bool is_default_value = false;
  for (Index i = close < tokens.size() ? tokens.partner(close) + 1 : close; i < close; ++i) {
    is_default_value = tokens.is(i, "=") || (is_default_value && !tokens.is(i, ","));
    const bool is_array = tokens.is(i, "(") && tokens.is(i + 1, "&");  // float (&row)[4]
    if (tokens.opens(i) && !is_array) i = tokens.partner(i);
    if (!tokens.is(i, "&") || is_default_value) continue;
    const Index name = tokens[i + 1].text.starts_with("__restrict") ? i + 2 : i + 1;
    if (tokens[name].is_identifier()) captures += ", &" + std::string(tokens[name].text);
  }
  return captures;
}

// The type of a pointer to the kernel whose body starts at `open`; empty if it has none.
std::string pointer_type(const Tokens& tokens, Index open) {
  const Index close = parameters_end(tokens, open);
  if (close >= tokens.size()) return "";
  const Index first = tokens.partner(close);
  if (find_word(tokens, first, close, "auto") != close) return "";
  std::string type = "void (*)(";
  for (Index i = first + 1; i < close;) {
    const Index stop = std::min(find_outside_brackets(tokens, i, "=)"), close);
    type += tokens.spelling(i, stop);
    i = stop;
    for (int angles = 0; i < close && (angles > 0 || !tokens.is(i, ",")); ++i) {
      angles += static_cast<int>(tokens.is(i, "<")) - static_cast<int>(tokens.is(i, ">"));
      if (tokens.opens(i)) i = tokens.partner(i);
    }
  }
  return type + ")";
}

// As with nvcc, calling a kernel on the host launches it. Its body becomes a lambda that holds the
// arguments, so overloads, deduction, conversions and function pointers all work as in C++.
void rewrite_kernel(Tokens& tokens, Index marker, const std::vector<Space>& spaces,
                    bool tells_type) {
  tokens.erase(marker, marker + 1);
  const Index open = find_outside_brackets(tokens, marker, "{;");
  if (!tokens.is(open, "{") || spaces[open] == Space::nowhere) return;
  if (const std::string type = tells_type ? pointer_type(tokens, open) : ""; !type.empty()) {
    tokens.insert_after(open, " ::kj::emulator::tell_type(static_cast<" + type + ">(nullptr));");
  }
  mark_returns(tokens, open);
  const Index bounds =
      find_word(tokens, declaration_start(tokens, marker), open, "__launch_bounds__");
  tokens.insert_after(
      open, fmt::format(
                " static ::kj::emulator::Kernel kj_kernel{{__func__,"
                " ::kj::emulator::launch_bound{}, &::kj::emulator::has_fixed_shared}};"
                " if (::kj::emulator::only_described(kj_kernel)) return;"
                " ::kj::emulator::launch(kj_kernel, [={}]() mutable -> void {{",
                bounds == open ? "()" : tokens.spelling(bounds + 1, tokens.partner(bounds + 1) + 1),
                reference_captures(tokens, open)));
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

// These take a kernel as a void*, and its arguments as an array of them.
bool has_untyped_launch(const Tokens& tokens) {
  for (Index i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].in_system_header &&
        (tokens.is(i, "cudaLaunchKernel") || tokens.is(i, "cudaLaunchCooperativeKernel") ||
         tokens.is(i, "cudaLaunchKernelExC"))) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string rewrite(std::string_view preprocessed) {
  Tokens tokens(preprocessed);
  const std::vector<Space> spaces = rewrite_device_code(tokens);
  const bool tells_types = has_untyped_launch(tokens);
  std::set<std::string> externals;
  for (Index i = 0; i < tokens.size(); ++i) {
    const std::string_view word = tokens[i].text;
    if (spaces[i] == Space::nowhere) continue;
    if (word == "<") {
      if (is_triple(tokens, i, "<") && !tokens.is(i - 1, "operator")) rewrite_launch(tokens, i);
    } else if (word == "__global__") {
      rewrite_kernel(tokens, i, spaces, tells_types && !tokens[i].in_system_header);
    } else if (word == "__shared__") {
      rewrite_shared(tokens, i, spaces[i] != Space::host && can_be_local(tokens, i), externals);
    } else if (word == "__host__" || word == "__restrict__" || word == "__restrict") {
      // With restrict, g++ would assume that no other thread writes while this one is at a barrier.
      tokens.erase(i, i + 1);
    } else if (word == "__device__" || word == "__constant__" || word == "__managed__") {
      rewrite_device(tokens, i);
    } else if (word == "__launch_bounds__") {
      tokens.erase(i, tokens.partner(i + 1) + 1);
    } else if (word == "__cluster_dims__") {
      throw NotEmulated(tokens[i].place(), "a thread block cluster");
    } else if (word == "__noinline__" && !tokens.is(i - 1, "(") && !tokens.is(i - 1, ",")) {
      tokens.replace(i, "__attribute__((noinline))");
    }
  }
  return tokens.edited();
}

}  // namespace kj::emulator
