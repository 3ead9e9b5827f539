// ldmatrix, stmatrix, movmatrix and mma.sync. In all their fragments, four lanes share a row of an
// 8-row tile, and each holds one register of it.
#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/tensor_cores.hpp"

namespace kj::emulator::interpreter {
namespace {

/// Lane 8 i + r holds row r of matrix i as it lies in memory, and every lane a part of each matrix.
struct Tiles {
  std::array<std::uint16_t, 8> row{};
  std::array<std::array<std::uint16_t, 2>, 4> parts{};
  bool is_transposed = false;
  bool is_whole = false;
};

template <bool to_rows>
void exchange(Tiles* const* lanes) {
  for (unsigned lane = 0; lane < 32; ++lane) {
    for (unsigned matrix = 0; matrix < 4; ++matrix) {
      for (unsigned i = 0; i < 2; ++i) {
        unsigned row = lane / 4, column = lane % 4 * 2 + i;
        if (lanes[lane]->is_transposed) std::swap(row, column);
        auto &in_row = lanes[8 * matrix + row]->row[column],
             &in_part = lanes[lane]->parts[matrix][i];
        (to_rows ? in_row : in_part) = to_rows ? in_part : in_row;
      }
    }
  }
}

void transpose(Tiles* const* lanes) {
  exchange<true>(lanes);
  for (unsigned lane = 0; lane < 32; ++lane) lanes[lane]->is_transposed = true;
  exchange<false>(lanes);
}

unsigned matrix_count(const Step& step, unsigned operand) {
  const unsigned count = step.has("x4") ? 4 : step.has("x2") ? 2 : 1;
  if (step.size(operand) != count) step.refuse();
  return count;
}

char* row_address(const Step& step, unsigned operand, Access access) {
  char* address = address_of(step, operand, space_of(step), 16);
  if (!step.has("shared") && !is_shared(address)) trap("ldmatrix and stmatrix need shared memory");
  before_access(address, 16, access, step.caller);
  return address;
}

void load_matrices(Step& step) {
  const unsigned count = matrix_count(step, 0);
  Tiles tiles{.is_transposed = step.has("trans")};
  warp_barrier(~0U);
  if (lane_id() < 8 * count) {
    const char* address = row_address(step, 1, Access::read);
    for (unsigned i = 0; i < 8; ++i) tiles.row[i] = load_bits(address + 2 * i, 2);
  }
  whole_warp<Tiles, exchange<false>>(tiles, "ldmatrix");
  for (unsigned i = 0; i < count; ++i) step.set(std::bit_cast<uint32_t>(tiles.parts[i]), u32, i);
}

void store_matrices(Step& step) {
  const unsigned count = matrix_count(step, 1);
  Tiles tiles{.is_transposed = step.has("trans")};
  for (unsigned i = 0; i < count; ++i) store_bits(&tiles.parts[i], 4, step.get(1, u32, i));
  whole_warp<Tiles, exchange<true>>(tiles, "stmatrix");
  if (lane_id() < 8 * count) {
    char* address = row_address(step, 0, Access::write);
    for (unsigned i = 0; i < 8; ++i) store_bits(address + 2 * i, 2, tiles.row[i]);
  }
  warp_barrier(~0U);
}

void move_matrix(Step& step) {
  Tiles tiles;
  store_bits(tiles.parts.data(), 4, step.get(1, u32));
  whole_warp<Tiles, transpose>(tiles, "movmatrix");
  step.set(std::bit_cast<uint32_t>(tiles.parts[0]), u32);
}

/// One lane's part in D = A B + C, where A is m by k and B is k by 8. The operands, and their
/// types, are D, A, B and C in that order.
struct Product {
  Step* step;
  unsigned m, k;
  bool is_whole = false;
};

unsigned per_register(const Type& type) { return std::max(32 / type.bits, 1U); }

double element_of(const Step& step, unsigned operand, unsigned index) {
  const Type& type = step.type(operand);
  const unsigned packed = per_register(type);
  const uint64_t bits = step.get(operand, packed == 1 ? type : u32, index / packed);
  return element_value(type, bits >> index % packed * type.bits);
}

void multiply(Product* const* lanes) {
  const unsigned m = lanes[0]->m, k = lanes[0]->k, packed = per_register(lanes[0]->step->type(1));
  const unsigned tiles_down = m / 8;
  for (unsigned lane = 0; lane < 32; ++lane) {
    if (lanes[lane]->step->instruction->types != lanes[0]->step->instruction->types ||
        lanes[lane]->m != m || lanes[lane]->k != k) {
      lanes[lane]->is_whole = false;
      return;
    }
  }
  double a[16 * 64], b[8 * 64];
  for (unsigned lane = 0; lane < 32; ++lane) {
    const Step& step = *lanes[lane]->step;
    const auto depth = [&](unsigned tile, unsigned i) {
      return (tile * 4 + lane % 4) * packed + i % packed;
    };
    for (unsigned i = 0; i < m * k / 32; ++i) {
      const unsigned tile = i / packed;
      a[(tile % tiles_down * 8 + lane / 4) * k + depth(tile / tiles_down, i)] =
          element_of(step, 1, i);
    }
    for (unsigned i = 0; i < k / 4; ++i)
      b[lane / 4 * k + depth(i / packed, i)] = element_of(step, 2, i);
  }
  for (unsigned lane = 0; lane < 32; ++lane) {
    Step& step = *lanes[lane]->step;
    const Type& type = step.type(0);
    const unsigned together = per_register(type);
    std::array<uint64_t, 4> result{};
    for (unsigned i = 0; i < m / 4; ++i) {
      const double *row = &a[(i / 2 * 8 + lane / 4) * k], *column = &b[(lane % 4 * 2 + i % 2) * k];
      const double sum = add_products(type, element_of(step, 3, i), row, column, k);
      result[i / together] |= accumulated_bits(type, sum, step.has("satfinite"))
                              << i % together * type.bits;
    }
    for (unsigned i = 0; i < step.size(0); ++i) step.set(result[i], u64, i);
  }
}

void multiply_and_add(Step& step) {
  const unsigned m = step.has("m8n8k4") || step.has("m8n8k16") || step.has("m8n8k32") ? 8 : 16;
  const unsigned k = step.has("m8n8k4") || step.has("m16n8k4")     ? 4
                     : step.has("m16n8k8")                         ? 8
                     : step.has("m8n8k16") || step.has("m16n8k16") ? 16
                     : step.has("m8n8k32") || step.has("m16n8k32") ? 32
                                                                   : 64;
  const unsigned elements[] = {m / 4, m * k / 32, k / 4, m / 4};
  for (unsigned i = 0; i < 4; ++i) {
    if (step.size(i) * per_register(step.type(i)) != elements[i]) step.refuse();
  }
  if (step.type(1).bits != step.type(2).bits) step.refuse();
  Product product{&step, m, k};
  whole_warp<Product, multiply>(product, "mma.sync");
}

constexpr std::string_view mma = "mma sync aligned row col";
constexpr std::string_view tile_modifiers = "x1 x2 x4 trans shared";

constexpr Form matrix_table[] = {
    {"ldmatrix sync aligned m8n8", "b16", tile_modifiers, 1, 2, 2, load_matrices},
    {"stmatrix sync aligned m8n8", "b16", tile_modifiers, 1, 2, 2, store_matrices},
    {"movmatrix sync aligned m8n8 trans", "b16", "", 1, 2, 2, move_matrix},
    {mma, "f16 bf16 f32", "m16n8k8 m16n8k16", 4, 4, 4, multiply_and_add},
    {mma, "tf32 f32", "m16n8k4 m16n8k8", 4, 4, 4, multiply_and_add},
    {mma, "f64", "m8n8k4 rn", 4, 4, 4, multiply_and_add},
    {mma, "e4m3 e5m2 f16 f32", "m16n8k32", 4, 4, 4, multiply_and_add},
    {mma, "s8 u8 s32", "m8n8k16 m16n8k16 m16n8k32 satfinite", 4, 4, 4, multiply_and_add},
    {mma, "s4 u4 s32", "m8n8k32 m16n8k32 m16n8k64 satfinite", 4, 4, 4, multiply_and_add},
};

}  // namespace

std::span<const Form> matrix_forms() { return matrix_table; }

}  // namespace kj::emulator::interpreter
