// An asm statement, parsed.
//
// Running a program must not pass its data to the C library: one CUDA thread parses it and others
// run it, which TSan would take for a race.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "emulator/ptx/formats.hpp"

namespace kj::emulator::interpreter {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

/// Limits on the statement's operands, and on those and its own registers together.
inline constexpr unsigned max_operands = 64, max_registers = 256;

struct Type {
  enum class Kind { unsigned_integer, signed_integer, floating };
  Kind kind = Kind::unsigned_integer;
  unsigned bits = 64;  ///< Of one element.
  unsigned elements = 1;
  Format format{};

  [[nodiscard]] bool is_signed() const { return kind == Kind::signed_integer; }
  [[nodiscard]] bool is_floating() const { return kind == Kind::floating; }
  [[nodiscard]] unsigned width() const { return bits * elements; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type predicate{.bits = 1}, u32{.bits = 32}, u64{};
inline constexpr Type s32{.kind = Type::Kind::signed_integer, .bits = 32};

inline uint64_t low_bits(uint64_t value, unsigned count) {
  return count >= 64 ? value : value & ((1ULL << count) - 1);
}

/// The low bits of `value` that `type` holds, extended by their sign if it has one.
inline uint64_t extend(uint64_t value, const Type& type) {
  const unsigned spare = 64 - type.width();
  return type.is_signed() ? static_cast<int64_t>(value << spare) >> spare : value << spare >> spare;
}

/// The words after an opcode that some instruction's meaning depends on.
// clang-format off
inline constexpr auto modifier_names = std::to_array<std::string_view>({
    "L2::cache_hint", "NaN", "abs", "acq_rel", "acquire", "add", "all", "and", "any", "arrive",
    "arrive_drop", "ballot", "bfly", "cas", "cc", "cg", "clamp", "cta", "dec", "down", "eq", "equ",
    "exch", "finite", "ftz", "ge", "geu", "global", "gt", "gtu", "hi", "hs", "inc", "infinite", "l",
    "le", "leu", "lo", "local", "ls", "lt", "ltu", "m16n8k16", "m16n8k32", "m16n8k4", "m16n8k64",
    "m16n8k8", "m8n8k16", "m8n8k32", "m8n8k4", "max", "min", "nan", "ne", "neu", "noinc", "normal",
    "notanumber", "num", "number", "or", "parity", "popc", "relaxed", "release", "relu", "rm",
    "rmi", "rn", "rna", "rni", "rp", "rpi", "rz", "rzi", "sat", "satfinite", "shared", "shiftamt",
    "to", "trans", "up", "v2", "v4", "v8", "volatile", "wide", "x2", "x4", "xor", "xorsign"});
// clang-format on

constexpr std::size_t modifier_index(std::string_view name) {
  return std::ranges::find(modifier_names, name) - modifier_names.begin();
}

/// Looked up as the interpreter is compiled, where an unknown name is an error.
struct Modifier {
  consteval Modifier(const char* name) : index(modifier_index(name)) {
    static_cast<void>(modifier_names.at(index));
  }
  std::size_t index;
};

/// A register, a literal or a special register.
struct Term {
  enum class Kind { variable, integer, single, real, special, sink };
  Kind kind = Kind::sink;
  bool is_negated = false;  ///< !p
  bool is_predicate = false;
  uint64_t value = 0;  ///< An index, or a literal's bits.
};

/// One term, or those of {a, b}, d|p or [a + b].
using Operand = std::vector<Term>;

class Step;
using Execute = void (*)(Step&);

struct Instruction {
  Execute execute = nullptr;  ///< Null if it is not emulated.
  Term guard{.kind = Term::Kind::integer, .value = 1};
  std::array<bool, modifier_names.size()> modifiers{};
  std::array<Type, 4> types{};
  std::vector<Operand> operands;
  std::array<char, 160> description{};  ///< For messages.
};

struct Program {
  std::vector<Instruction> instructions;
  unsigned registers = 0;  ///< The statement's operands come first.
};

/// A way to write an instruction. The lists are of words with spaces between.
struct Form {
  std::string_view opcode;     ///< With any words that must be there too, as in "cp async".
  std::string_view types;      ///< Those allowed.
  std::string_view modifiers;  ///< Those allowed.
  unsigned type_count, least_operands, most_operands;
  Execute execute;
};

std::span<const Form> integer_forms();
std::span<const Form> floating_forms();
std::span<const Form> move_forms();
std::span<const Form> comparison_forms();
std::span<const Form> memory_forms();
std::span<const Form> synchronization_forms();
std::span<const Form> matrix_forms();

/// Sets the instruction's types, modifiers and `execute` from a name such as "add.sat.s32", given
/// its operands.
void decode_name(std::string_view name, Instruction& instruction);

/// What cannot be parsed becomes an instruction that is not emulated.
Program parse(std::string_view text, unsigned operand_count);

/// The index for `read_special`, or -1.
int find_special(std::string_view name);
uint64_t read_special(uint64_t index);

}  // namespace kj::emulator::interpreter
