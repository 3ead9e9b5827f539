// The syntax of an asm statement's text: blocks, declarations, labels and operands.
#include <bit>
#include <cctype>
#include <charconv>
#include <list>
#include <map>
#include <optional>
#include <string>

#include "emulator/ptx/program.hpp"

namespace kj::emulator::interpreter {
namespace {

using Kind = Term::Kind;

/// Without comments, and with % for %%.
std::string plain_text(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      const std::string_view end = rest[1] == '/' ? "\n" : "*/";
      i += std::min(rest.find(end, 2), rest.size()) + end.size() - 1;
      plain += ' ';
    } else if (!rest.starts_with("%%")) {
      plain += text[i];
    }
  }
  return plain;
}

std::optional<uint64_t> number(std::string_view digits, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return value;
}

std::optional<Term> literal(std::string_view word) {
  const auto of = [](Kind kind, std::optional<uint64_t> value) -> std::optional<Term> {
    if (!value) return std::nullopt;
    return Term{.kind = kind, .value = *value};
  };
  if (word.ends_with('U')) word.remove_suffix(1);
  switch (word.size() > 2 && word[0] == '0' ? std::tolower(word[1]) : 0) {
    case 'x': return of(Kind::integer, number(word.substr(2), 16));
    case 'b': return of(Kind::integer, number(word.substr(2), 2));
    case 'f': return of(Kind::single, number(word.substr(2), 16));
    case 'd': return of(Kind::real, number(word.substr(2), 16));
    default: break;
  }
  if (word.find_first_of(".eE") == std::string_view::npos) {
    return of(Kind::integer, number(word, word[0] == '0' ? 8 : 10));
  }
  double value = 0;
  if (std::from_chars(word.begin(), word.end(), value).ptr != word.end()) return std::nullopt;
  return of(Kind::real, std::bit_cast<uint64_t>(value));
}

class Parser {
 public:
  Parser(std::string_view text, unsigned operand_count)
      : rest_(text), operand_count_(operand_count), scopes_(1) {
    program_.registers = std::min(operand_count, max_operands);
  }

  Program parse() && {
    while (skip_space(), !rest_.empty()) {
      if (take('{')) {
        scopes_.emplace_front();
      } else if (scopes_.size() > 1 && take('}')) {
        scopes_.pop_front();
      } else if (!take(';') && !label()) {
        statement();
      }
    }
    for (const auto& [index, name] : branches_) {
      Instruction& branch = program_.instructions[index];
      if (labels_.count(name) == 1) {
        branch.operands[0][0].value = labels_.find(name)->second;
      } else {
        branch.execute = nullptr;
      }
    }
    return std::move(program_);
  }

 private:
  void skip_space() {
    while (!rest_.empty() && std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
      rest_.remove_prefix(1);
    }
  }

  bool take(char mark) {
    skip_space();
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view word() {
    skip_space();
    std::size_t size = 0;
    while (size < rest_.size()) {
      const unsigned char c = rest_[size];
      const bool is_exponent_sign = size > 1 && (c == '-' || c == '+') && rest_[size - 1] == 'e' &&
                                    std::isdigit(rest_[0]) != 0 && rest_[1] != 'x';
      if (rest_.substr(size).starts_with("::") || rest_.substr(size).starts_with("%=")) {
        size += 2;
      } else if (std::isalnum(c) != 0 || c == '_' || c == '$' || c == '.' || is_exponent_sign ||
                 (c == '%' && size == 0)) {
        ++size;
      } else {
        break;
      }
    }
    const std::string_view found = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return found;
  }

  bool label() {
    const std::string_view start = rest_, name = word();
    if (!name.empty() && take(':')) {
      labels_.emplace(name, program_.instructions.size());
      return true;
    }
    rest_ = start;
    return false;
  }

  void statement() {
    const std::size_t end = std::min(rest_.find(';'), rest_.size());
    const std::string_view after = rest_.substr(end);
    rest_ = rest_.substr(0, end);
    unknown_ = {};
    Instruction instruction;
    bool is_parsed = true;
    if (take('@')) {
      const auto guard = term();
      is_parsed = guard.has_value();
      if (guard) instruction.guard = *guard;
    }
    const std::string_view name = word();
    const bool is_declaration = name == ".reg" || name.starts_with(".reg.");
    if (name != ".pragma" && !(is_declaration && declare(name))) {
      if (is_parsed && operands(name, instruction)) decode_name(name, instruction);
      std::string description = "the PTX instruction " + std::string(name);
      if (!unknown_.empty()) description += " with the operand " + std::string(unknown_);
      description.copy(instruction.description.data(), instruction.description.size() - 1);
      program_.instructions.push_back(std::move(instruction));
    }
    rest_ = after;
  }

  /// `.reg .b32 a, b, r<4>`
  bool declare(std::string_view directive) {
    const std::string_view type = directive == ".reg" ? word() : directive.substr(4);
    if (type.starts_with(".v") || type == ".b128") return false;
    do {
      const std::string name(word());
      if (name.empty()) return false;
      const bool is_family = take('<');
      const auto count = is_family ? number(word(), 10) : 1;
      if (!count || *count > max_registers - program_.registers) return false;
      if (is_family && !take('>')) return false;
      for (unsigned i = 0; i < *count; ++i) {
        scopes_.front()[is_family ? name + std::to_string(i) : name] = {
            .kind = Kind::variable, .is_predicate = type == ".pred", .value = program_.registers++};
      }
    } while (take(','));
    skip_space();
    return rest_.empty();
  }

  bool operands(std::string_view name, Instruction& instruction) {
    if (name == "bra" || name == "bra.uni") {
      branches_.emplace_back(program_.instructions.size(), word());
      instruction.operands.push_back({Term{.kind = Kind::integer}});
    } else if (skip_space(), !rest_.empty()) {
      do {
        if (!operand(instruction.operands.emplace_back())) return false;
      } while (take(','));
    }
    skip_space();
    return rest_.empty();
  }

  bool operand(Operand& terms) {
    const bool is_address = take('['), is_vector = !is_address && take('{');
    const char separator = is_address ? '+' : is_vector ? ',' : '|';
    do {
      const auto next = product();
      if (!next) return false;
      terms.push_back(*next);
    } while (take(separator) || (is_address && rest_.starts_with('-')));
    return is_address ? take(']') : !is_vector || take('}');
  }

  std::optional<Term> product() {
    auto result = term();
    while (result && result->kind == Kind::integer && take('*')) {
      const auto factor = term();
      if (!factor || factor->kind != Kind::integer) return std::nullopt;
      result->value *= factor->value;
    }
    return result;
  }

  std::optional<Term> term() {
    const bool is_negated = take('!'), is_negative = take('-');
    const std::string_view name = word();
    if (name.empty()) return std::nullopt;
    auto found = std::isdigit(name[0]) != 0 ? literal(name) : named(name);
    if (!found) unknown_ = name;
    if (!found || (is_negated && found->kind != Kind::variable)) return std::nullopt;
    found->is_negated = is_negated;
    if (!is_negative) return found;
    switch (found->kind) {
      case Kind::integer: found->value = -found->value; return found;
      case Kind::single: found->value ^= 1ULL << 31; return found;
      case Kind::real: found->value ^= 1ULL << 63; return found;
      default: return std::nullopt;
    }
  }

  [[nodiscard]] std::optional<Term> named(std::string_view name) const {
    if (name == "_") return Term{};
    if (name == "WARP_SZ") return Term{.kind = Kind::integer, .value = 32};
    if (const auto index = number(name.substr(1), 10); index && name[0] == '%') {
      if (*index >= std::min(operand_count_, max_operands)) return std::nullopt;
      return Term{.kind = Kind::variable, .value = *index};
    }
    for (const auto& scope : scopes_) {
      if (const auto found = scope.find(name); found != scope.end()) return found->second;
    }
    const int special = find_special(name);
    if (special < 0) return std::nullopt;
    return Term{.kind = Kind::special, .value = static_cast<uint64_t>(special)};
  }

  std::string_view rest_;
  std::string_view unknown_;  ///< The name in this statement that stands for nothing.
  unsigned operand_count_;
  std::list<std::map<std::string, Term, std::less<>>> scopes_;  ///< From the innermost.
  std::multimap<std::string_view, std::size_t> labels_;
  std::vector<std::pair<std::size_t, std::string_view>> branches_;
  Program program_;
};

}  // namespace

Program parse(std::string_view text, unsigned operand_count) {
  const std::string plain = plain_text(text);
  return Parser(plain, operand_count).parse();
}

}  // namespace kj::emulator::interpreter
