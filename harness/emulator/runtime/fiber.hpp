// A stack of its own for a CUDA thread, with the sanitizers told of every switch.
#pragma once

#include <array>
#include <boost/context/detail/fcontext.hpp>

#include "emulator/runtime/pages.hpp"
#include "emulator/runtime/sanitizers.hpp"

namespace kj::emulator {

/// Built on Boost.Context's bare switch, since a kernel that faults is dropped, never unwound.
class Fiber {
 public:
  /// Stands for the stack of a runner's own host thread.
  Fiber() = default;
  /// The first switch to it calls `entry`, which must never return. Each stack has a `number`.
  Fiber(void (*entry)(), std::size_t number, bool is_guarded);

  /// From this fiber. Returns when another switches back.
  void switch_to(Fiber& next) {
    if (sanitizer::has_any()) [[unlikely]] {
      switch_under_sanitizer(next);
    } else {
      // Unlike a plain jump, this ends in a return, which keeps the processor's predictions right.
      boost::context::detail::ontop_fcontext(next.context_, this, keep_context);
    }
  }
  /// The next switch to it starts afresh.
  void restart();

  [[nodiscard]] Range stack() const { return stack_; }
  [[nodiscard]] Range guard() const { return {memory_.range().begin, stack_.begin}; }
  [[nodiscard]] void* tsan_fiber() const { return tsan_fiber_; }

  std::array<void*, 5> bottom{};  ///< For __builtin_longjmp, out of a thread that exits.

 private:
  static boost::context::detail::transfer_t keep_context(boost::context::detail::transfer_t from) {
    static_cast<Fiber*>(from.data)->context_ = from.fctx;
    return from;
  }
  void switch_under_sanitizer(Fiber& next);
  static void arrive(boost::context::detail::transfer_t from, void* fake_stack);

  void* context_ = nullptr;
  void (*entry_)() = nullptr;
  Range stack_;
  void* tsan_fiber_ = nullptr;
  Reservation memory_;
};

}  // namespace kj::emulator
