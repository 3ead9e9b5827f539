// The calls that <mma.h> makes into the emulated runtime.
#pragma once

#pragma GCC visibility push(default)
namespace kj::emulator {

enum class Element : unsigned char { b1, s4, u4, s8, u8, s32, f16, bf16, tf32, f32, f64 };
enum class Role : unsigned char { a, b, accumulator };

struct FragmentKind {
  Role role;
  Element element;
  unsigned char rows, columns;
  unsigned char count;  ///< The elements in each lane. Some fragments hold each more than once.
};

/// `stride` is the leading dimension, in elements.
void load_fragment(FragmentKind kind, void* fragment, const void* matrix, unsigned stride,
                   bool is_row_major);
void store_fragment(FragmentKind kind, const void* fragment, void* matrix, unsigned stride,
                    bool is_row_major);

struct FragmentProduct {
  FragmentKind d, a, b, c;
  bool saturates;
  bool uses_xor;  ///< In place of multiplication, for single bits.
};
void multiply_fragments(const FragmentProduct& product, void* d, const void* a, const void* b,
                        const void* c);

}  // namespace kj::emulator
#pragma GCC visibility pop
