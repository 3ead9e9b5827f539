#include "emulator/compiler/device_code.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "emulator/compiler/limits.hpp"

namespace kj::emulator {
namespace {

using Spaces = std::vector<Space>;

void mark(Spaces& spaces, Index begin, Index end, Space space) {
  end = std::min(end, spaces.size());
  if (begin < end) std::fill(&spaces[begin], &spaces[end - 1] + 1, space);
}

// `if (::kj::emulator::in_device_code()) {...} else {...}`, from NV_IF_TARGET or from a function
// that tests __CUDA_ARCH__. Where the side is known, the other's branch is dropped. It is known to
// be the host up to `host_end`, which is the end of an outer `else`.
void split_by_target(Tokens& tokens, Index name, Spaces& spaces, Index& host_end) {
  const Index condition = tokens.enclosing(name);
  const Index device = tokens.partner(condition) + 1;
  const Index otherwise = tokens.partner(device) + 1;
  if (!tokens.is(condition - 1, "if") || !tokens.is(otherwise, "else")) return;
  const Index end = tokens.partner(otherwise + 1) + 1;
  const auto drop = [&](Index first, Index last) {
    mark(spaces, first, last, Space::nowhere);
    tokens.erase(first, last);
  };
  if (spaces[name] == Space::device) {
    drop(condition - 1, device);
    drop(otherwise, end);
  } else if (spaces[name] == Space::host && name < host_end) {
    drop(condition - 1, otherwise + 1);
  } else {
    mark(spaces, device, otherwise, Space::device);
    mark(spaces, otherwise, end, Space::host);
    host_end = std::max(host_end, end);
  }
}

Spaces find_spaces(Tokens& tokens) {
  Spaces spaces(tokens.size(), Space::host);
  Index specifiers_end = 0;
  Index host_end = 0;
  for (Index i = 0; i < tokens.size(); ++i) {
    if (spaces[i] == Space::nowhere || i < specifiers_end) continue;
    if (tokens.is(i, "in_device_code")) split_by_target(tokens, i, spaces, host_end);
    // A kernel may call a constexpr function that names no space.
    const bool is_constexpr = tokens.is(i, "constexpr") && !tokens[i].in_system_header &&
                              spaces[i] == Space::host && !tokens.is(i - 1, "if");
    if (!is_constexpr && !is_space_keyword(tokens[i].text)) continue;
    if (const auto function = function_at(tokens, i)) {
      specifiers_end = function->code;
      const bool is_both = is_constexpr && function->space == Space::host;
      mark(spaces, function->code, function->end, is_both ? Space::both : function->space);
    }
  }
  return spaces;
}

// nvcc does not look inside a template that is never instantiated, and g++ does. One whose name
// appears nowhere else is left as a declaration.
void drop_unused_templates(Tokens& tokens, Spaces& spaces) {
  std::unordered_map<std::string_view, Function> unused;
  std::unordered_set<Index> definitions;
  for (Index i = 0; i < tokens.size(); ++i) {
    if (tokens[i].in_system_header || !is_space_keyword(tokens[i].text)) continue;
    const Index begin = declaration_start(tokens, i);
    const auto function = function_at(tokens, i);
    if (!function) continue;
    const Index name = declarator_end(tokens, i) - 1;
    if (tokens.is(begin, "template") && function->has_body && function->space == Space::device &&
        function->code == function->open && tokens[name].is_identifier() &&
        !tokens.is(name - 1, "::") && find_word(tokens, i, name + 1, "operator") > name &&
        unused.emplace(tokens[name].text, *function).second) {
      definitions.insert(name);
    }
    i = function->end - 1;
  }
  for (Index i = 0; i < tokens.size() && !unused.empty(); ++i) {
    if (tokens[i].in_system_header && !tokens.is(i + 1, "(")) continue;
    if (unused.contains(tokens[i].text) && !definitions.contains(i)) unused.erase(tokens[i].text);
  }
  for (const auto& [name, function] : unused) {
    if (function.end > tokens.size()) continue;
    mark(spaces, function.open, function.end, Space::nowhere);
    tokens.erase(function.open, function.end);
    tokens.replace(function.open, ";");
  }
}

// `asm("..." : "=r"(a) : "r"(b) : "memory")` becomes `ptx("...", ptx_out(a), ptx_in(b))`.
void rewrite_asm(Tokens& tokens, Index keyword) {
  const Index open = find_outside_brackets(tokens, keyword, "(;");
  const Index close = tokens.partner(open);
  if (close == tokens.size()) return;
  Index i = open + 1;
  while (i < close && !tokens.is(i, ":") && !tokens.is(i, "::")) ++i;
  const bool has_operands = find_word(tokens, i, close, "(") != close;
  if (i == open + 2 && tokens.is(open + 1, "\"\"") && !has_operands) return;
  tokens.erase(keyword, open);
  tokens.replace(keyword, "::kj::emulator::ptx");
  for (std::string constraint; i < close; ++i) {
    if (tokens.is(i, "(")) {
      const char* kind = constraint.find('=') != std::string::npos   ? "out"
                         : constraint.find('+') != std::string::npos ? "inout"
                                                                     : "in";
      tokens.insert_before(i, std::string(", ::kj::emulator::ptx_") + kind);
      constraint.clear();
      i = tokens.partner(i);
    } else {
      constraint += tokens[i].text;
      tokens.erase(i, i + 1);
    }
  }
}

// A toolkit header or a __host__ __device__ function may never allocate on the device, so it is
// refused only if it does.
void check_allocation(Tokens& tokens, Index i, Space space) {
  const bool is_malloc = tokens.is(i, "malloc") && tokens.is(i + 1, "(");
  const bool is_new =
      tokens.is(i, "new") && !tokens.is(i + 1, "(") && !tokens.is(i - 1, "operator");
  if (!is_malloc && !is_new) return;
  if (space == Space::device && !tokens[i].in_system_header) {
    throw NotEmulated(tokens[i].place(), "allocation in device code");
  }
  if (is_new) {
    if (!tokens[i].in_system_header) tokens.insert_after(i, " (::kj::emulator::HostHeap())");
  } else if (find_outside_brackets(tokens, i + 2, ",)") == tokens.partner(i + 1) &&
             !tokens.is(i - 1, ".") && !tokens.is(i - 1, "->")) {
    tokens.insert_after(i + 1, "::kj::emulator::only_on_host(");
    tokens.insert_before(tokens.partner(i + 1), ")");
  }
}

// Whether the count of a shift, which starts at `i`, is a number that any operand has room for.
bool is_small_count(const Tokens& tokens, Index i) {
  const std::string_view text = tokens[i].text;
  unsigned count = 32;
  const char* rest = std::from_chars(text.begin(), text.end(), count).ptr;
  return count < 32 && (rest == text.end() || *rest == 'u' || *rest == 'U') &&
         tokens[i + 1].text.find_first_of("+-*/%") != 0;
}

// `a << b` becomes `a << Shift() << b`, and `a <<= b` becomes `a <<= Shift() = b`. Both group as
// before, so the operands need not be found. See emulated/shifts.hpp.
void rewrite_shift(Tokens& tokens, Index first) {
  const bool assigns = tokens.touches_next(first + 1) && tokens.is(first + 2, "=");
  const Index count = first + (assigns ? 3 : 2);
  const bool is_fold = tokens.is(first - 1, ".") || tokens.is(count, ".");
  if (is_fold || is_small_count(tokens, count)) return;
  // A member may be a bit-field, to which no reference binds.
  if (assigns && (tokens.is(first - 2, ".") || tokens.is(first - 2, "->"))) return;
  tokens.insert_after(count - 1, " ::kj::emulator::Shift() " +
                                     (assigns ? "=" : tokens.spelling(first, count)) + " ");
}

// Tells the shifts from the angle brackets of templates. `>>` is a shift for certain where fewer
// than two `<` are open. One that is in doubt is left to the check at run time.
class ShiftFinder {
 public:
  void visit(Tokens& tokens, Index i) {
    const std::string_view text = tokens[i].text;
    if (i < next_ || text.size() != 1) return;
    if (tokens.opens(i)) {
      open_angles_.push_back(0);
    } else if (tokens.partner(i) < i && open_angles_.size() > 1) {
      open_angles_.pop_back();
    } else if (text == ";") {
      open_angles_.back() = 0;
    } else if (text == "<" || text == ">") {
      visit_angles(tokens, i);
    }
  }

 private:
  void visit_angles(Tokens& tokens, Index i) {
    int run = 1;
    while (tokens.touches_next(i + run - 1) && tokens.is(i + run, tokens[i].text)) ++run;
    const bool has_equals = tokens.touches_next(i + run - 1) && tokens.is(i + run, "=");
    const bool opens = tokens.is(i, "<");
    int& open = open_angles_.back();
    next_ = i + run;
    if (tokens.is(i - 1, "operator")) {
      open += static_cast<int>(opens);
    } else if (run == 2 && (opens || open < 2)) {
      rewrite_shift(tokens, i);
    } else if (run == 1 && has_equals) {
      next_ += tokens.is(i + 2, ">") ? 2 : 1;
    } else {
      open = std::max(0, open + (opens ? run : -run));
    }
  }

  std::vector<int> open_angles_{0};  ///< At most this many, inside each open bracket.
  Index next_ = 0;
};

}  // namespace

std::vector<Space> rewrite_device_code(Tokens& tokens) {
  Spaces spaces = find_spaces(tokens);
  drop_unused_templates(tokens, spaces);
  ShiftFinder shifts;
  for (Index i = 0; i < tokens.size(); ++i) {
    if (spaces[i] != Space::device && spaces[i] != Space::both) continue;
    const std::string_view word = tokens[i].text;
    if (word == "asm" || word == "__asm" || word == "__asm__") rewrite_asm(tokens, i);
    if (word == "clock" && spaces[i] == Space::device && tokens.is(i + 1, "(") &&
        tokens.is(i + 2, ")") && !tokens.is(i - 1, ".") && !tokens.is(i - 2, "std")) {
      tokens.replace(i, "clock64");
    }
    check_allocation(tokens, i, spaces[i]);
    shifts.visit(tokens, i);
  }
  return spaces;
}

}  // namespace kj::emulator
