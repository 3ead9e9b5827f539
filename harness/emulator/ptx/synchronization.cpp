// Barriers, fences, mbarrier objects, and the instructions by which a warp's lanes talk.
#include "emulator/ptx/addresses.hpp"
#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator::interpreter {
namespace {

void barrier(Step& step) {
  const unsigned threads = step.operand_count() == 2 ? step.get(1, u32) : 0;
  named_barrier(step.get(0, u32), threads, false, !step.has("arrive"));
}

void reducing_barrier(Step& step) {
  const unsigned last = step.operand_count() - 1, threads = last == 3 ? step.get(2, u32) : 0;
  const Votes votes = named_barrier(step.get(1, u32), threads, step.holds(last), true);
  step.set(step.has("popc")  ? votes.yes
           : step.has("and") ? votes.yes == votes.threads
                             : votes.yes != 0);
}

void shuffle(Step& step) {
  const int own = lane_id(), offset = step.get(2) & 31, segment = step.get(3) >> 8 & 31;
  const int first = own & segment, bound = first | (step.get(3) & 31 & ~segment);
  const int source = step.has("up")     ? own - offset
                     : step.has("down") ? own + offset
                     : step.has("bfly") ? own ^ offset
                                        : first | (offset & ~segment);
  const bool is_in_range = step.has("up") ? source >= bound : source <= bound;
  step.set(warp_shuffle(step.get(4), step.get(1), is_in_range ? source : own));
  if (step.size(0) == 2) step.set(is_in_range, predicate, 1);
}

void vote(Step& step) {
  const auto [yes, present] = warp_vote(step.get(2, u32), step.holds(1));
  step.set(step.has("ballot") ? yes
           : step.has("all")  ? yes == present
           : step.has("any")  ? yes != 0
                              : yes == 0 || yes == present);
}

void match(Step& step) {
  const auto [same, present] = warp_match(step.get(2, u32), step.get(1));
  step.set(step.has("any") || same == present ? same : 0, u32);
  if (step.size(0) == 2) step.set(same == present, predicate, 1);
}

void reduce(Step& step) {
  const bool is_signed = step.type().is_signed();
  const Reduction reduction =
      step.has("min")   ? (is_signed ? Reduction::min : Reduction::unsigned_min)
      : step.has("max") ? (is_signed ? Reduction::max : Reduction::unsigned_max)
      : step.has("and") ? Reduction::bit_and
      : step.has("or")  ? Reduction::bit_or
      : step.has("xor") ? Reduction::bit_xor
                        : Reduction::add;
  step.set(warp_reduce(step.get(2), step.get(1), reduction));
}

void active_mask(Step& step) {
  // No line is known, so the place in the kernel's code tells statements apart.
  const auto place = static_cast<int>(reinterpret_cast<std::uintptr_t>(step.caller) & INT32_MAX);
  step.set(active_lanes(Site("inline PTX", place)));
}

/// An mbarrier's word. The token that an arrival returns is the word as it was before.
struct Phase {
  uint64_t pending : 20;
  uint64_t expected : 20;
  uint64_t unused : 23;
  uint64_t parity : 1;
};
constexpr uint64_t max_arrivals = (1 << 20) - 1;

char* mbarrier_at(const Step& step, unsigned operand, Access access) {
  char* address = address_of(step, operand, space_of(step), 8);
  if (!is_shared(address)) trap("an mbarrier must be in shared memory");
  before_access(address, 8, access, step.caller);
  return address;
}

Phase phase_at(const char* address) {
  const auto phase = std::bit_cast<Phase>(load_bits(address, 8));
  if (phase.unused != 0) trap("an mbarrier was used that mbarrier.init has not set up");
  return phase;
}

void initialize(Step& step) {
  const uint64_t count = step.get(1, u32);
  if (count == 0 || count > max_arrivals) trap("an mbarrier's count must be from 1 to 2^20 - 1");
  store_bits(mbarrier_at(step, 0, Access::write), 8,
             std::bit_cast<uint64_t>(Phase{count, count, 0, 0}));
}

uint64_t arrive_at(const Step& step, unsigned operand, uint64_t count) {
  block_fence();
  char* address = mbarrier_at(step, operand, Access::atomic);
  const Phase before = phase_at(address);
  if (count > before.pending) trap("more threads arrived at an mbarrier than it expects");
  Phase after = before;
  if (step.has("arrive_drop")) after.expected -= count;
  after.pending -= count;
  if (after.pending == 0 && count != 0)
    after = {after.expected, after.expected, 0, before.parity == 0};
  store_bits(address, 8, std::bit_cast<uint64_t>(after));
  return std::bit_cast<uint64_t>(before);
}

void arrive(Step& step) {
  step.set(arrive_at(step, 1, step.operand_count() == 3 ? step.get(2, u32) : 1));
}

/// The copies end at once. Other threads are still ordered after them only by the mbarrier.
void arrive_after_copies(Step& step) {
  commit_copies();
  wait_for_copies(0);
  arrive_at(step, 0, step.has("noinc") ? 1 : 0);
}

void test_wait(Step& step) {
  const uint64_t parity =
      step.has("parity") ? step.get(2) & 1 : uint64_t{std::bit_cast<Phase>(step.get(2)).parity};
  const bool is_complete = phase_at(mbarrier_at(step, 1, Access::strong_read)).parity != parity;
  step.set(is_complete, predicate);
  is_complete ? block_fence() : yield();
}

constexpr std::string_view mbarrier_modifiers = "shared cta acquire release noComplete parity";

constexpr Form synchronization_table[] = {
    {"bar warp sync", "", "", 0, 1, 1, [](Step& s) { warp_barrier(s.get(0, u32)); }},
    {"bar", "", "cta sync arrive", 0, 1, 2, barrier},
    {"barrier", "", "cta sync arrive aligned", 0, 1, 2, barrier},
    {"bar red", "u32 pred", "cta popc and or", 1, 3, 4, reducing_barrier},
    {"barrier red", "u32 pred", "cta popc and or aligned", 1, 3, 4, reducing_barrier},
    {"membar", "", "cta gl sys", 0, 0, 0, [](Step& s) { s.fence_at_scope(); }},
    {"fence", "", "sc acq_rel acquire release cta gpu sys", 0, 0, 0,
     [](Step& s) { s.fence_at_scope(); }},
    {"nanosleep", "u32", "", 1, 1, 1, [](Step&) { yield(); }},
    {"exit", "", "", 0, 0, 0, [](Step&) { exit_thread(); }},
    {"trap", "", "", 0, 0, 0, [](Step&) { trap("the PTX instruction trap was reached"); }},
    {"shfl sync", "b32", "up down bfly idx", 1, 5, 5, shuffle},
    {"vote sync", "pred b32", "all any uni ballot", 1, 3, 3, vote},
    {"match sync", "b32 b64", "all any", 1, 3, 3, match},
    {"redux sync", "b32 u32 s32", "add min max and or xor", 1, 3, 3, reduce},
    {"activemask", "b32", "", 1, 1, 1, active_mask},
    {"mbarrier init", "b64", "shared", 1, 2, 2, initialize},
    {"mbarrier inval", "b64", "shared", 1, 1, 1,
     [](Step& s) { store_bits(mbarrier_at(s, 0, Access::strong_write), 8, ~0ULL); }},
    {"mbarrier arrive", "b64", mbarrier_modifiers, 1, 2, 3, arrive},
    {"mbarrier arrive_drop", "b64", mbarrier_modifiers, 1, 2, 3, arrive},
    {"mbarrier test_wait", "b64", mbarrier_modifiers, 1, 3, 3, test_wait},
    {"mbarrier try_wait", "b64", mbarrier_modifiers, 1, 3, 4, test_wait},
    {"mbarrier pending_count", "b64", "", 1, 2, 2,
     [](Step& s) { s.set(std::bit_cast<Phase>(s.get(1)).pending); }},
    {"cp async mbarrier arrive", "b64", "noinc shared", 1, 1, 1, arrive_after_copies},
};

}  // namespace

std::span<const Form> synchronization_forms() { return synchronization_table; }

}  // namespace kj::emulator::interpreter
