// How interpreted instructions reach memory.
#pragma once

#include "emulator/ptx/step.hpp"

namespace kj::emulator::interpreter {

enum class Space { generic, global, shared };

inline Space space_of(const Step& step) {
  return step.has("shared") ? Space::shared : step.has("global") ? Space::global : Space::generic;
}

/// The pointer that an operand such as [a + 4] stands for. It must be a multiple of `alignment`.
char* address_of(const Step& step, unsigned operand, Space space, std::size_t alignment);
void check_alignment(const void* address, std::size_t alignment, const char* needed_by);

/// Up to 8 bytes, unchecked. They are volatile so as not to become a memcpy, which TSan would see.
inline uint64_t load_bits(const void* address, std::size_t bytes) {
  uint64_t value = 0;
  for (std::size_t i = 0; i < bytes; ++i) {
    value |= uint64_t{static_cast<const volatile unsigned char*>(address)[i]} << 8 * i;
  }
  return value;
}

inline void store_bits(void* address, std::size_t bytes, uint64_t value) {
  for (std::size_t i = 0; i < bytes; ++i) {
    static_cast<volatile unsigned char*>(address)[i] = value >> 8 * i;
  }
}

}  // namespace kj::emulator::interpreter
