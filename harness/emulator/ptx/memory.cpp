// Loads, stores, atomics and asynchronous copies.
#include "emulator/ptx/addresses.hpp"

namespace kj::emulator::interpreter {
namespace {

bool acquires(const Step& step) { return step.has("acquire") || step.has("acq_rel"); }
bool releases(const Step& step) { return step.has("release") || step.has("acq_rel"); }
bool is_strong(const Step& step) {
  return step.has("volatile") || step.has("relaxed") || acquires(step) || releases(step);
}

unsigned vector_size(const Step& step, unsigned operand) {
  const unsigned count = step.has("v8") ? 8 : step.has("v4") ? 4 : step.has("v2") ? 2 : 1;
  if (step.size(operand) != count || count * step.type().width() > 128) step.refuse();
  return count;
}

void load(Step& step) {
  const std::size_t count = vector_size(step, 0), bytes = step.type().width() / 8;
  const char* address = address_of(step, 1, space_of(step), count * bytes);
  before_access(address, count * bytes, is_strong(step) ? Access::strong_read : Access::read,
                step.caller);
  for (unsigned i = 0; i < count; ++i)
    step.set(load_bits(address + i * bytes, bytes), step.type(), i);
  if (acquires(step)) step.fence_at_scope();
}

void store(Step& step) {
  const std::size_t count = vector_size(step, 1), bytes = step.type().width() / 8;
  char* address = address_of(step, 0, space_of(step), count * bytes);
  if (releases(step)) step.fence_at_scope();
  before_access(address, count * bytes, is_strong(step) ? Access::strong_write : Access::write,
                step.caller);
  for (unsigned i = 0; i < count; ++i) {
    store_bits(address + i * bytes, bytes, step.get(1, step.type(), i));
  }
}

uint64_t floating_sum(const Type& type, uint64_t a, uint64_t b, bool is_global) {
  // Single-precision atomics flush subnormals in global memory only.
  const auto flushed = [&](double value) {
    return type.format == f32 && is_global ? flush_subnormal(f32, value) : value;
  };
  uint64_t result = 0;
  for (unsigned shift = 0; shift < type.width(); shift += type.bits) {
    const double sum =
        flushed(decode(type.format, a >> shift)) + flushed(decode(type.format, b >> shift));
    result |= encode(type.format, flushed(sum)) << shift;
  }
  return result;
}

uint64_t updated(const Step& step, uint64_t old, unsigned operand, bool is_global) {
  const Type& type = step.type();
  const uint64_t value = step.get(operand);
  if (step.has("exch")) return value;
  if (step.has("cas")) return old == value ? step.get(operand + 1) : old;
  if (step.has("add"))
    return type.is_floating() ? floating_sum(type, old, value, is_global) : old + value;
  if (type.is_floating()) step.refuse();
  if (step.has("and")) return old & value;
  if (step.has("or")) return old | value;
  if (step.has("xor")) return old ^ value;
  if (step.has("inc")) return old >= value ? 0 : old + 1;
  if (step.has("dec")) return old == 0 || old > value ? value : old - 1;
  if (step.has("min") == step.has("max")) step.refuse();
  const bool is_less =
      type.is_signed() ? static_cast<int64_t>(value) < static_cast<int64_t>(old) : value < old;
  return is_less == step.has("min") ? value : old;
}

/// atom, whose address follows its result, and red, which has no result.
template <unsigned address_operand>
void atomic(Step& step) {
  const std::size_t bytes = step.type().width() / 8;
  char* address = address_of(step, address_operand, space_of(step), bytes);
  if (releases(step)) step.fence_at_scope();
  before_access(address, bytes, Access::atomic, step.caller);
  const uint64_t old = extend(load_bits(address, bytes), step.type());
  store_bits(address, bytes, updated(step, old, address_operand + 1, !is_shared(address)));
  if (address_operand == 1) step.set(old);
  if (acquires(step)) step.fence_at_scope();
}

void copy(Step& step) {
  const uint64_t bytes = step.get(2, u32);
  if (bytes != 16 && (step.has("cg") || (bytes != 4 && bytes != 8))) {
    trap("cp.async.ca copies 4, 8 or 16 bytes, and cp.async.cg copies 16");
  }
  uint64_t from_bytes = bytes;
  if (step.operand_count() - step.has("L2::cache_hint") > 3) {
    const bool is_predicate = step.instruction->operands[3][0].is_predicate;
    from_bytes = !is_predicate ? step.get(3, u32) : step.holds(3) ? 0 : bytes;
  }
  if (from_bytes > bytes) trap("cp.async's source size is larger than its copy size");
  char* to = address_of(step, 0, Space::shared, bytes);
  const char* from = address_of(step, 1, Space::global, from_bytes == 0 ? 1 : bytes);
  copy_async(to, from, bytes, from_bytes, step.caller);
}

void wait_for_all_copies(Step&) {
  commit_copies();
  wait_for_copies(0);
}

void ignore(Step&) {}

constexpr std::string_view moved = "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";
constexpr std::string_view move_modifiers =
    "global shared local const weak volatile relaxed acquire release mmio cta gpu sys "
    "ca cg cs lu cv nc wb wt HINT L2::cache_hint v2 v4 v8";
constexpr std::string_view updated_types =
    "b16 b32 b64 u32 u64 s32 s64 f16 f16x2 bf16 bf16x2 f32 f64";
constexpr std::string_view update_modifiers =
    "global shared relaxed acquire release acq_rel cta gpu sys noftz L2::cache_hint "
    "add and or xor inc dec min max exch cas";

constexpr Form memory_table[] = {
    {"ld", moved, move_modifiers, 1, 2, 3, load},
    {"ldu", moved, "global v2 v4", 1, 2, 2, load},
    {"st", moved, move_modifiers, 1, 2, 3, store},
    {"atom", updated_types, update_modifiers, 1, 3, 4, atomic<1>},
    {"red", updated_types, update_modifiers, 1, 2, 3, atomic<0>},
    {"cp async shared global", "", "ca cg HINT L2::cache_hint", 0, 3, 5, copy},
    {"cp async commit_group", "", "", 0, 0, 0, [](Step&) { commit_copies(); }},
    {"cp async wait_group", "", "", 0, 1, 1, [](Step& s) { wait_for_copies(s.get(0, u32)); }},
    {"cp async wait_all", "", "", 0, 0, 0, wait_for_all_copies},
    {"prefetch", "", "global local L1 L2 HINT", 0, 1, 1, ignore},
    {"prefetchu", "", "L1", 0, 1, 1, ignore},
    {"applypriority", "", "global HINT", 0, 2, 2, ignore},
    {"createpolicy", "b64", "fractional range global cvt L2 HINT", 1, 1, 4,
     [](Step& s) { s.set(0); }},
};

}  // namespace

std::span<const Form> memory_forms() { return memory_table; }

}  // namespace kj::emulator::interpreter
