// From an instruction's dotted name to the form that runs it.
#include <optional>

#include "emulator/ptx/program.hpp"

namespace kj::emulator::interpreter {
namespace {

using Words = std::vector<std::string_view>;

Words split(std::string_view text, char separator) {
  Words words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), words.back().size() + 1));
  }
  return words;
}

bool contains(const Words& words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

std::optional<Type> type_named(std::string_view name) {
  if (name == "pred") return predicate;
  struct Floating {
    std::string_view name;
    unsigned bits;
    Format format;
  };
  static constexpr Floating floating[] = {{"f64", 64, f64}, {"f32", 32, f32},   {"tf32", 32, tf32},
                                          {"f16", 16, f16}, {"bf16", 16, bf16}, {"e4m3", 8, e4m3},
                                          {"e5m2", 8, e5m2}};
  const bool is_pair = name.ends_with("x2");
  for (const auto& [known, bits, format] : floating) {
    if (name.substr(0, name.size() - (is_pair ? 2 : 0)) == known) {
      return Type{Type::Kind::floating, bits, is_pair ? 2U : 1U, format};
    }
  }
  if (name.find_first_of("bus") != 0) return std::nullopt;
  static constexpr std::string_view widths[] = {"4", "8", "16", "32", "64"};
  const auto* width = std::ranges::find(widths, name.substr(1));
  if (width == std::end(widths)) return std::nullopt;
  return Type{.kind = name[0] == 's' ? Type::Kind::signed_integer : Type::Kind::unsigned_integer,
              .bits = 4U << (width - widths)};
}

bool fits(const Form& form, const Words& words, std::size_t operand_count) {
  if (form.opcode.substr(0, form.opcode.find(' ')) != words[0]) return false;
  if (operand_count < form.least_operands || operand_count > form.most_operands) return false;
  const Words required = split(form.opcode, ' ');
  const Words types = split(form.types, ' '), modifiers = split(form.modifiers, ' ');
  unsigned type_count = 0;
  for (const std::string_view word : words) {
    if (contains(types, word)) {
      ++type_count;
    } else if (!contains(required, word) && !contains(modifiers, word)) {
      return false;
    }
  }
  return type_count == form.type_count &&
         std::ranges::all_of(required, [&](auto word) { return contains(words, word); });
}

}  // namespace

void decode_name(std::string_view name, Instruction& instruction) {
  Words words = split(name, '.');
  if (words.empty()) return;
  for (std::string_view& word : words) {
    if (word == "shared::cta") word = "shared";
    // Only L2::cache_hint brings an operand.
    if (word.starts_with("L1::") || (word.starts_with("L2::") && word != "L2::cache_hint"))
      word = "HINT";
  }
  for (const auto forms : {integer_forms(), floating_forms(), move_forms(), comparison_forms(),
                           memory_forms(), synchronization_forms(), matrix_forms()}) {
    const auto form = std::ranges::find_if(
        forms, [&](const Form& one) { return fits(one, words, instruction.operands.size()); });
    if (form == forms.end()) continue;
    instruction.execute = form->execute;
    unsigned type_count = 0;
    for (const std::string_view word : std::span(words).subspan(1)) {
      if (const auto type = type_named(word)) {
        instruction.types[type_count++] = *type;
      } else if (const std::size_t index = modifier_index(word); index < modifier_names.size()) {
        instruction.modifiers[index] = true;
      }
    }
    return;
  }
}

}  // namespace kj::emulator::interpreter
