// wmma's loads, stores and products. CUDA does not say which lane holds which element, but kernels
// count on a 16 by 16 fragment being laid out as mma.sync's, so all fragments here are.
#include "emulator/prelude/emulated/wmma.hpp"

#include <fmt/format.h>

#include <cmath>

#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/tensor_cores.hpp"

namespace kj::emulator::interpreter {
namespace {

Type type_of(FragmentKind kind) {
  using enum Type::Kind;
  constexpr static Type types[] = {
      {unsigned_integer, 1},  {signed_integer, 4},     {unsigned_integer, 4},
      {signed_integer, 8},    {unsigned_integer, 8},   {signed_integer, 32},
      {floating, 16, 1, f16}, {floating, 16, 1, bf16}, {floating, 32, 1, tf32},
      {floating, 32, 1, f32}, {floating, 64, 1, f64}};
  return types[static_cast<int>(kind.element)];
}

/// How many neighbouring elements a lane holds together.
unsigned run_length(FragmentKind kind) {
  return kind.role == Role::accumulator ? 2 : std::max(32 / type_of(kind).bits, 1U);
}

unsigned distinct_count(FragmentKind kind) { return kind.rows * kind.columns / 32; }

struct Place {
  std::size_t row, column;
};

Place place_of(FragmentKind kind, unsigned lane, unsigned index) {
  const unsigned run = run_length(kind), tile = index % distinct_count(kind) / run;
  const unsigned along = lane % 4 * run + index % run;
  if (kind.role == Role::b) {
    const unsigned tiles_down = kind.rows / (4 * run);
    return {tile % tiles_down * 4 * run + along, tile / tiles_down * 8 + lane / 4};
  }
  const unsigned tiles_down = kind.rows / 8;
  return {tile % tiles_down * 8 + lane / 4, tile / tiles_down * 4 * run + along};
}

uint64_t read_element(const void* array, std::size_t index, unsigned bits) {
  const char* byte = static_cast<const char*>(array) + index * bits / 8;
  return low_bits(load_bits(byte, (bits + 7) / 8) >> index * bits % 8, bits);
}

void write_element(void* array, std::size_t index, unsigned bits, uint64_t value) {
  char* byte = static_cast<char*>(array) + index * bits / 8;
  if (bits < 8) {
    const unsigned shift = index * bits % 8;
    value = (load_bits(byte, 1) & ~(low_bits(~0ULL, bits) << shift)) | value << shift;
  }
  store_bits(byte, (bits + 7) / 8, value);
}

/// Elements pass through the first lane's `tile`, which has the matrix's lines with no gaps.
struct Transfer {
  FragmentKind kind;
  void* fragment;
  char* matrix;
  std::size_t stride;
  bool is_row_major;
  char* tile = nullptr;
  bool is_uniform = true;
  bool is_whole = false;
};

template <Access access>
void move_elements(Transfer* const* lanes) {
  for (unsigned lane = 0; lane < 32; ++lane) {
    const Transfer& own = *lanes[lane];
    const unsigned bits = type_of(own.kind).bits;
    for (unsigned i = 0; i < own.kind.count; ++i) {
      const auto [row, column] = place_of(own.kind, lane, i);
      const std::size_t at =
          own.is_row_major ? row * own.kind.columns + column : column * own.kind.rows + row;
      if (access == Access::read) {
        write_element(own.fragment, i, bits, read_element(own.tile, at, bits));
      } else {
        write_element(own.tile, at, bits, read_element(own.fragment, i, bits));
      }
    }
  }
}

template <Access access>
void begin_transfer(Transfer* const* lanes) {
  const Transfer& first = *lanes[0];
  for (Transfer* lane : std::span(lanes, 32)) {
    lane->tile = first.tile;
    lane->is_uniform = lane->matrix == first.matrix && lane->stride == first.stride &&
                       lane->is_row_major == first.is_row_major;
  }
  if (access == Access::write) move_elements<access>(lanes);
}

template <Access access>
void end_transfer(Transfer* const* lanes) {
  if (access == Access::read) move_elements<access>(lanes);
}

/// The warp covers the matrix with requests of up to eight lines each, as ldmatrix does.
void copy_tile(const Transfer& own, Access access, const char* name, const void* caller) {
  const FragmentKind kind = own.kind;
  const std::size_t bits = type_of(kind).bits, lines = own.is_row_major ? kind.rows : kind.columns;
  const std::size_t line_bytes = kind.rows * kind.columns / lines * bits / 8;
  if (own.stride * bits % 128 != 0) {
    trap(fmt::format("{} needs a leading dimension that is a multiple of {} elements, not {}", name,
                     128 / bits, own.stride)
             .c_str());
  }
  // CUDA's guide asks for 32 bytes, but its own 8-bit tiles are narrower, and GPUs take 16.
  check_alignment(own.matrix, std::min<std::size_t>(line_bytes, 16), name);
  const std::size_t together = std::min<std::size_t>(lines, 8), lanes_across = 32 / together;
  const std::size_t bytes = std::min(run_length(kind) * bits / 8, line_bytes / lanes_across);
  for (std::size_t line = lane_id() / lanes_across; line < lines; line += together) {
    for (std::size_t at = lane_id() % lanes_across * bytes; at < line_bytes;
         at += lanes_across * bytes) {
      char *to = own.matrix + line * own.stride * bits / 8 + at,
           *from = own.tile + line * line_bytes + at;
      before_access(to, bytes, access, caller);
      if (access == Access::read) std::swap(to, from);
      for (std::size_t i = 0; i < bytes; ++i) store_bits(to + i, 1, from[i]);
    }
  }
}

template <Access access>
void transfer(Transfer own, const char* name, const void* caller) {
  char tile[1024];
  own.tile = tile;
  whole_warp<Transfer, begin_transfer<access>>(own, name);
  if (!own.is_uniform) {
    trap(fmt::format(
             "{} needs the same pointer, leading dimension and layout in all lanes of the warp",
             name)
             .c_str());
  }
  copy_tile(own, access, name, caller);
  whole_warp<Transfer, end_transfer<access>>(own, name);
}

struct Operands {
  const FragmentProduct& product;
  void* d;
  const void *a, *b, *c;
  bool is_whole = false;
};

void multiply_tiles(Operands* const* lanes) {
  const FragmentProduct& product = lanes[0]->product;
  const auto value = [](FragmentKind kind, const void* fragment, unsigned index) {
    const Type type = type_of(kind);
    return element_value(type, read_element(fragment, index, type.bits));
  };
  const std::size_t k = product.a.columns;
  double a[8 * 128], b[8 * 128];
  for (unsigned lane = 0; lane < 32; ++lane) {
    for (unsigned i = 0; i < distinct_count(product.a); ++i) {
      const auto [row, column] = place_of(product.a, lane, i);
      a[row * k + column] = value(product.a, lanes[lane]->a, i);
    }
    for (unsigned i = 0; i < distinct_count(product.b); ++i) {
      const auto [row, column] = place_of(product.b, lane, i);
      b[column * k + row] = value(product.b, lanes[lane]->b, i);
    }
  }
  const Type type = type_of(product.d);
  for (unsigned lane = 0; lane < 32; ++lane) {
    for (unsigned i = 0; i < product.d.count; ++i) {
      const auto [row, column] = place_of(product.d, lane, i);
      const double *x = &a[row * k], *y = &b[column * k];
      double sum = value(product.c, lanes[lane]->c, i);
      if (product.uses_xor) {
        for (std::size_t j = 0; j < k; ++j) sum += x[j] != y[j];
      } else {
        sum = add_products(type, sum, x, y, k);
      }
      write_element(lanes[lane]->d, i, type.bits, accumulated_bits(type, sum, product.saturates));
    }
  }
}

}  // namespace
}  // namespace kj::emulator::interpreter

namespace kj::emulator {

void load_fragment(FragmentKind kind, void* fragment, const void* matrix, unsigned stride,
                   bool is_row_major) {
  interpreter::transfer<Access::read>(
      {kind, fragment, static_cast<char*>(const_cast<void*>(matrix)), stride, is_row_major},
      "load_matrix_sync", __builtin_return_address(0));
}

void store_fragment(FragmentKind kind, const void* fragment, void* matrix, unsigned stride,
                    bool is_row_major) {
  interpreter::transfer<Access::write>(
      {kind, const_cast<void*>(fragment), static_cast<char*>(matrix), stride, is_row_major},
      "store_matrix_sync", __builtin_return_address(0));
}

void multiply_fragments(const FragmentProduct& product, void* d, const void* a, const void* b,
                        const void* c) {
  using namespace interpreter;
  Operands own{product, d, a, b, c};
  whole_warp<Operands, multiply_tiles>(own, "mma_sync");
}

}  // namespace kj::emulator
