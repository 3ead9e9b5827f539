// Runs an asm statement, which is parsed the first time that any thread reaches it.
#include <atomic>
#include <cstdarg>

#include "emulator/prelude/emulated/ptx.hpp"
#include "emulator/ptx/step.hpp"

namespace kj::emulator::interpreter {
namespace {

struct Parsed {
  const char* text;
  unsigned operand_count;
  Program program;
  const Parsed* next;
};

// Emulated modules are never unloaded, so a literal's address names it for good.
constinit std::array<std::atomic<const Parsed*>, 1021> cache{};

const Program& program_for(const char* text, unsigned operand_count) {
  auto& bucket = cache[reinterpret_cast<std::uintptr_t>(text) % cache.size()];
  const Parsed* first = bucket.load(std::memory_order_acquire);
  for (const Parsed* entry = first; entry != nullptr; entry = entry->next) {
    if (entry->text == text && entry->operand_count == operand_count) return entry->program;
  }
  auto* entry = new Parsed{text, operand_count, parse(text, operand_count), first};
  while (!bucket.compare_exchange_weak(entry->next, entry)) {
  }
  return entry->program;
}

}  // namespace
}  // namespace kj::emulator::interpreter

namespace kj::emulator {

std::uint64_t run_ptx(const char* text, std::uint64_t* results, unsigned count, ...) {
  using namespace interpreter;
  const Program& program = program_for(text, count);
  if (program.instructions.empty()) return 0;
  interpreter::Step step;
  step.caller = __builtin_return_address(0);
  std::va_list operands;
  va_start(operands, count);
  for (unsigned i = 0; i < program.registers; ++i) {
    step.registers[i] = i < count ? va_arg(operands, uint64_t) : ~0ULL;
  }
  va_end(operands);
  while (step.next < program.instructions.size()) {
    const Instruction& instruction = program.instructions[step.next++];
    step.instruction = &instruction;
    if (step.value_of(instruction.guard, predicate) == 0) continue;
    if (instruction.execute == nullptr) step.refuse();
    instruction.execute(step);
  }
  for (uint64_t rest = low_bits(step.written, count); rest != 0; rest &= rest - 1) {
    results[std::countr_zero(rest)] = step.registers[std::countr_zero(rest)];
  }
  return step.written;
}

}  // namespace kj::emulator
