#include "emulator/runtime/fiber.hpp"

namespace kj::emulator {
namespace {

namespace context = boost::context::detail;

constexpr std::size_t guard_bytes = 64 << 10;
// CUDA allows a thread 512 KiB of local memory. Untouched pages cost nothing.
constexpr std::size_t stack_bytes = 640 << 10;

}  // namespace

Fiber::Fiber(void (*entry)(), std::size_t number, bool is_guarded)
    : entry_(entry), memory_(guard_bytes + stack_bytes) {
  // Stacks end at different offsets in a page, so that their tops don't share cache sets.
  stack_ = {memory_.range().begin + guard_bytes, memory_.range().end - number % 64 * 448};
  open_pages(is_guarded ? stack_ : memory_.range());
  restart();
}

void Fiber::restart() {
  sanitizer::allow(stack_.begin, stack_.end);
  if (sanitizer::has_tsan()) {
    if (tsan_fiber_ != nullptr) __tsan_destroy_fiber(tsan_fiber_);
    tsan_fiber_ = __tsan_create_fiber(0);
  }
  context_ = context::make_fcontext(stack_.end, stack_.size(), [](context::transfer_t from) {
    const auto entry = static_cast<const Fiber*>(from.data)->entry_;
    arrive(context::jump_fcontext(from.fctx, nullptr), nullptr);
    entry();
  });
  // Only a context that has been entered once can have a function run on top of it.
  context_ = context::jump_fcontext(context_, this).fctx;
}

void Fiber::arrive(context::transfer_t from, void* fake_stack) {
  auto* previous = static_cast<Fiber*>(from.data);
  previous->context_ = from.fctx;
  if (!sanitizer::has_asan()) return;
  const void* stack = nullptr;
  std::size_t bytes = 0;
  __sanitizer_finish_switch_fiber(fake_stack, &stack, &bytes);
  previous->stack_ = Range::of(stack, bytes);
}

void Fiber::switch_under_sanitizer(Fiber& next) {
  void* fake_stack = nullptr;
  if (sanitizer::has_asan()) {
    __sanitizer_start_switch_fiber(&fake_stack, next.stack_.begin, next.stack_.size());
  } else {
    tsan_fiber_ = sanitizer::become(next.tsan_fiber_);
  }
  arrive(context::jump_fcontext(next.context_, this), fake_stack);
}

}  // namespace kj::emulator
