// What an instruction sees as one thread runs it.
#pragma once

#include <bit>

#include "emulator/prelude/emulated/bridge.hpp"
#include "emulator/ptx/program.hpp"

namespace kj::emulator::interpreter {

class Step {
 public:
  const Instruction* instruction = nullptr;
  const void* caller = nullptr;
  std::size_t next = 0;
  uint64_t written = 0;  ///< A bit for each of the statement's operands.
  std::array<uint64_t, max_registers> registers;

  [[nodiscard]] bool has(Modifier modifier) const { return instruction->modifiers[modifier.index]; }
  [[nodiscard]] const Type& type(unsigned index = 0) const { return instruction->types[index]; }
  [[nodiscard]] std::size_t operand_count() const { return instruction->operands.size(); }
  [[nodiscard]] unsigned size(unsigned operand) const {
    return instruction->operands[operand].size();
  }

  [[nodiscard]] uint64_t value_of(const Term& term, const Type& as) const {
    if (term.kind == Term::Kind::variable)
      return extend(registers[term.value] ^ term.is_negated, as);
    const bool is_plain = term.kind == Term::Kind::integer && !as.is_floating();
    return extend(is_plain ? term.value : constant(term, as), as);
  }
  [[nodiscard, gnu::always_inline]] uint64_t get(unsigned operand, const Type& as,
                                                 unsigned element = 0) const {
    return value_of(term_at(operand, element), as);
  }
  [[nodiscard]] uint64_t get(unsigned operand) const { return get(operand, type()); }
  [[nodiscard]] bool holds(unsigned operand) const { return get(operand, predicate) != 0; }

  void set(uint64_t value, const Type& as, unsigned element = 0) {
    const Term& term = term_at(0, element);
    if (term.kind == Term::Kind::sink) return;
    if (term.kind != Term::Kind::variable) refuse();
    registers[term.value] = extend(value, as);
    if (term.value < max_operands) written |= 1ULL << term.value;
  }
  void set(uint64_t value) { set(value, type()); }

  [[nodiscard]] Rounding rounding() const {
    if (has("rz") || has("rzi")) return Rounding::toward_zero;
    if (has("rm") || has("rmi")) return Rounding::down;
    if (has("rp") || has("rpi")) return Rounding::up;
    return has("rna") ? Rounding::nearest_away : Rounding::nearest_even;
  }
  /// An element of a floating-point operand, flushed if the instruction says .ftz.
  [[nodiscard]] double real(unsigned operand, const Type& as, unsigned element = 0) const {
    const double value = decode(as.format, get(operand, as) >> element * as.bits);
    return has("ftz") ? flush_subnormal(as.format, value) : value;
  }

  /// An element of a floating-point result, clamped and rounded as the instruction says.
  [[nodiscard]] uint64_t finish(double value, bool flushes) const {
    const Format format = type().format;
    if (has("sat")) value = value > 0 ? std::min(value, 1.0) : 0;
    if (has("relu") && value <= 0) value = 0;
    const uint64_t bits = encode(format, value, rounding(), has("satfinite"));
    return flushes ? encode(format, flush_subnormal(format, decode(format, bits))) : bits;
  }

  void fence_at_scope() const { has("cta") ? block_fence() : fence(); }

  [[noreturn]] void refuse() const { fail_not_emulated(instruction->description.data()); }

 private:
  [[nodiscard]] const Term& term_at(unsigned operand, unsigned element) const {
    if (operand >= operand_count() || element >= size(operand)) refuse();
    return instruction->operands[operand][element];
  }

  [[nodiscard, gnu::noinline]] uint64_t constant(const Term& term, const Type& as) const {
    if (term.kind == Term::Kind::special) return read_special(term.value);
    if (term.kind == Term::Kind::sink) refuse();
    if (!as.is_floating() || as.bits < 32) return term.value;
    const Format format = as.bits == 32 ? f32 : f64;
    if (term.kind == Term::Kind::integer) {
      return encode(format, static_cast<double>(static_cast<int64_t>(term.value)));
    }
    const Format own = term.kind == Term::Kind::single ? f32 : f64;
    return own == format ? term.value : encode(format, decode(own, term.value));
  }
};

}  // namespace kj::emulator::interpreter
