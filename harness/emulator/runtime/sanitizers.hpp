// What ASan and TSan must be told. The runtime itself is never instrumented, and these functions
// are null unless the process has that sanitizer's library.
#pragma once

#include <cstddef>

#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* begin, std::size_t bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* begin, std::size_t bytes);
[[gnu::weak]] void __asan_set_error_report_callback(void (*callback)(const char*));
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack,
                                                  std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** stack,
                                                   std::size_t* bytes);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_acquire(void* token);
[[gnu::weak]] void __tsan_release(void* token);
}
#pragma GCC visibility pop

namespace kj::emulator::sanitizer {

inline bool has_asan() { return __asan_poison_memory_region != nullptr; }
inline bool has_tsan() { return __tsan_create_fiber != nullptr; }
[[gnu::visibility("hidden")]] inline const bool is_present = has_asan() || has_tsan();
inline bool has_any() { return is_present; }

/// Tells TSan that `fiber` is running, and returns the one that was. The switch does not order the
/// two, or TSan would see no race at all.
inline void* become(void* fiber) {
  constexpr unsigned no_sync = 1;
  if (!has_tsan()) return nullptr;
  void* previous = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(fiber, no_sync);
  return previous;
}

inline void forbid(const std::byte* begin, const std::byte* end) {
  if (has_asan()) __asan_poison_memory_region(begin, end - begin);
}
inline void allow(const std::byte* begin, const std::byte* end) {
  if (has_asan()) __asan_unpoison_memory_region(begin, end - begin);
}

/// What a thread did before a release happens before what follows a later acquire of that token.
inline void release(void* token) {
  if (has_tsan()) __tsan_release(token);
}
inline void acquire(void* token) {
  if (has_tsan()) __tsan_acquire(token);
}

}  // namespace kj::emulator::sanitizer
