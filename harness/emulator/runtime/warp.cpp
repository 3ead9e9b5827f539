// What the lanes of a warp do together: shuffles, votes, matches and reductions.
#include <fmt/format.h>

#include <algorithm>

#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/synchronize.hpp"

namespace kj::emulator {
namespace {

// The lanes that wait in the same operation as `thread`, with the same mask.
unsigned partners(const Thread& thread) {
  const Warp& warp = block->warp_of(thread);
  unsigned found = 0;
  for_bits(warp.in_collective & thread.mask, [&](unsigned lane) {
    const Thread& other = block->thread_at(warp, lane);
    if (other.mask == thread.mask && other.combine == thread.combine) found |= 1U << lane;
  });
  return found;
}

void finish_collective(Warp& warp, const Thread& first, unsigned lanes) {
  std::array<void*, 32> operands{};
  tick();
  void* scheduling = sanitizer::become(first.fiber->tsan_fiber());
  sanitizer::acquire(&warp);
  for_bits(lanes, [&](unsigned lane) {
    Thread& thread = block->thread_at(warp, lane);
    operands[lane] = thread.operand;
    thread.warp_synchronized_at = time_now;
  });
  first.combine(operands.data());
  for_bits(lanes, [&](unsigned lane) { sanitizer::release(&block->thread_at(warp, lane)); });
  sanitizer::become(scheduling);
  warp.in_collective &= ~lanes;
  warp.ready |= lanes;
}

struct Operand {
  std::uint64_t value;
  unsigned argument = 0;
  std::uint64_t result = 0;
  unsigned present = 0;
};

class Operands {
 public:
  explicit Operands(void* const* operands) : operands_(operands) {
    for (unsigned lane = 0; lane < 32; ++lane) {
      present_ |= static_cast<unsigned>(operands[lane] != nullptr) << lane;
    }
  }

  Operand& operator[](unsigned lane) const { return *static_cast<Operand*>(operands_[lane]); }
  [[nodiscard]] unsigned present() const { return present_; }

  [[nodiscard]] unsigned lanes_with(std::uint64_t value) const {
    unsigned lanes = 0;
    for_bits(present_, [&](unsigned lane) {
      lanes |= static_cast<unsigned>((*this)[lane].value == value) << lane;
    });
    return lanes;
  }

  template <class Result>
  void answer(const Result& result) const {
    for_bits(present_, [&](unsigned lane) {
      Operand& own = (*this)[lane];
      own.result = result(own);
      own.present = present_;
    });
  }

 private:
  void* const* operands_;
  unsigned present_ = 0;
};

void combine_barrier(void* const* /*operands*/) {}

void combine_shuffle(void* const* operands) {
  const Operands all(operands);
  all.answer([&](const Operand& own) {
    return operands[own.argument] != nullptr ? all[own.argument].value : junk;
  });
}

void combine_vote(void* const* operands) {
  const Operands all(operands);
  all.answer([yes = all.lanes_with(1)](const Operand&) { return yes; });
}

void combine_match(void* const* operands) {
  const Operands all(operands);
  all.answer([&](const Operand& own) { return all.lanes_with(own.value); });
}

std::uint32_t reduced(Reduction reduction, std::uint32_t a, std::uint32_t b) {
  switch (reduction) {
    case Reduction::add: return a + b;
    case Reduction::min: return std::min(static_cast<int>(a), static_cast<int>(b));
    case Reduction::max: return std::max(static_cast<int>(a), static_cast<int>(b));
    case Reduction::unsigned_min: return std::min(a, b);
    case Reduction::unsigned_max: return std::max(a, b);
    case Reduction::bit_and: return a & b;
    case Reduction::bit_or: return a | b;
    default: return a ^ b;
  }
}

void combine_reduction(void* const* operands) {
  const Operands all(operands);
  const Operand& first = all[std::countr_zero(all.present())];
  std::uint32_t total = first.value;
  for_bits(all.present() & (all.present() - 1), [&](unsigned lane) {
    total = reduced(static_cast<Reduction>(first.argument), total, all[lane].value);
  });
  all.answer([total](const Operand&) { return total; });
}

Operand exchange(unsigned mask, Operand operand, Collective combine) {
  warp_collective(mask, &operand, combine);
  return operand;
}

}  // namespace

void warp_collective(unsigned mask, void* operand, Collective combine) {
  Thread& self = calling_thread();
  if ((mask & self.lane_bit()) == 0) {
    fail_kernel(Cause::wrong_mask, cudaErrorIllegalInstruction,
                fmt::format("a wrong mask: {:#010x} leaves out lane {}, which made the call", mask,
                            self.lane()));
  }
  self.mask = mask;
  self.combine = combine;
  self.operand = operand;
  block->warp_of(self).in_collective |= self.lane_bit();
  sanitizer::release(&block->warp_of(self));
  wait();
}

// Lanes that have exited are not waited for, as on a GPU, but what is read from them is undefined.
bool finish_collectives(Warp& warp) {
  for (unsigned rest = warp.in_collective; rest != 0;) {
    const Thread& first = block->thread_at(warp, std::countr_zero(rest));
    const unsigned lanes = partners(first);
    if (lanes == (first.mask & ~warp.exited)) finish_collective(warp, first, lanes);
    rest &= ~lanes;
  }
  return warp.ready != 0;
}

void fail_missing_lanes(const Thread& thread) {
  const unsigned absent = thread.mask & ~block->warp_of(thread).exited & ~partners(thread);
  fail_kernel(Cause::wrong_mask, cudaErrorLaunchFailure,
              fmt::format("a wrong mask: {:#010x} names lanes {:#010x}, which never make this call "
                          "with this mask",
                          thread.mask, absent));
}

void warp_barrier(unsigned mask) { warp_collective(mask, nullptr, combine_barrier); }

std::uint64_t warp_shuffle(unsigned mask, std::uint64_t value, unsigned source) {
  return exchange(mask, {value, source % 32}, combine_shuffle).result;
}

Agreement warp_vote(unsigned mask, bool predicate) {
  const Operand done = exchange(mask, {static_cast<std::uint64_t>(predicate)}, combine_vote);
  return {static_cast<unsigned>(done.result), done.present};
}

Agreement warp_match(unsigned mask, std::uint64_t value) {
  const Operand done = exchange(mask, {value}, combine_match);
  return {static_cast<unsigned>(done.result), done.present};
}

std::uint32_t warp_reduce(unsigned mask, std::uint32_t value, Reduction reduction) {
  return exchange(mask, {value, static_cast<unsigned>(reduction)}, combine_reduction).result;
}

unsigned active_lanes(Site site) {
  Thread& self = calling_thread();
  self.site = site;
  block->warp_of(self).converging |= self.lane_bit();
  wait();
  return self.mask;
}

void wake_converged_lanes(Warp& warp) {
  while (warp.converging != 0) {
    const Site site = block->thread_at(warp, std::countr_zero(warp.converging)).site;
    unsigned together = 0;
    for_bits(warp.converging, [&](unsigned lane) {
      if (same(block->thread_at(warp, lane).site, site)) together |= 1U << lane;
    });
    for_bits(together, [&](unsigned lane) { block->thread_at(warp, lane).mask = together; });
    warp.converging &= ~together;
    warp.ready |= together;
  }
}

}  // namespace kj::emulator
