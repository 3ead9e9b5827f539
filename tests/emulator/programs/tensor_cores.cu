// ldmatrix, mma.sync and wmma, against plain loops. The places of elements in mma.sync's fragments
// are written out as the PTX manual gives them.
#include <mma.h>

#include "on_device.cuh"

using namespace nvcuda;

// Small whole numbers, which every type holds and adds exactly.
static __device__ int a_at(int row, int k) { return (row * 5 + k * 3 + row * k / 3) % 7 - 3; }
static __device__ int b_at(int k, int column) {
  return (k * 2 + column * 3 + k * column / 5) % 7 - 2;
}
static __device__ int c_at(int row, int column) { return row * 2 - column; }
static __device__ int d_at(int row, int column, int depth) {
  int sum = c_at(row, column);
  for (int k = 0; k < depth; ++k) sum += a_at(row, k) * b_at(k, column);
  return sum;
}

template <class T, int count>
union Registers {
  __device__ Registers() {}
  T values[count];
  unsigned words[count * sizeof(T) / 4];
};

#define GROUP static_cast<int>(threadIdx.x / 4)
#define MEMBER static_cast<int>(threadIdx.x % 4)
#define C_PLACE(i) GROUP + ((i) >= 2 ? 8 : 0), MEMBER * 2 + (i) % 2
#define MMA_4_2_4(opcode, c_constraint)                                                      \
  asm("mma.sync.aligned." opcode                                                             \
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                     \
      : "+" c_constraint(c[0]), "+" c_constraint(c[1]), "+" c_constraint(c[2]),              \
        "+" c_constraint(c[3])                                                               \
      : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[0]), \
        "r"(b.words[1]))

template <class T>
static __device__ void fill_16_bits(Registers<T, 8>& a, Registers<T, 4>& b) {
  for (int i = 0; i < 8; ++i) {
    a.values[i] = a_at(GROUP + (i % 4 >= 2 ? 8 : 0), MEMBER * 2 + i % 2 + (i >= 4 ? 8 : 0));
  }
  for (int i = 0; i < 4; ++i) b.values[i] = b_at(MEMBER * 2 + i % 2 + (i >= 2 ? 8 : 0), GROUP);
}

ON_DEVICE(mma_of_bfloat16, 32) {
  Registers<__nv_bfloat16, 8> a;
  Registers<__nv_bfloat16, 4> b;
  fill_16_bits(a, b);
  float c[4];
  for (int i = 0; i < 4; ++i) c[i] = c_at(C_PLACE(i));
  MMA_4_2_4("m16n8k16.row.col.f32.bf16.bf16.f32", "f");
  for (int i = 0; i < 4; ++i) EXPECT(c[i] == d_at(C_PLACE(i), 16));
}

ON_DEVICE(mma_into_halves, 32) {
  Registers<half, 8> a;
  Registers<half, 4> b, c;
  fill_16_bits(a, b);
  for (int i = 0; i < 4; ++i) c.values[i] = c_at(C_PLACE(i));
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%4}, {%0, %1};"
      : "+r"(c.words[0]), "+r"(c.words[1])
      : "r"(a.words[0]), "r"(a.words[1]), "r"(b.words[0]));
  for (int i = 0; i < 4; ++i) EXPECT(static_cast<float>(c.values[i]) == d_at(C_PLACE(i), 8));
}

ON_DEVICE(mma_of_tf32_ignores_the_low_bits, 32) {
  Registers<float, 4> a;
  Registers<float, 2> b;
  float c[4];
  for (int i = 0; i < 4; ++i) {
    a.values[i] = a_at(GROUP + i % 2 * 8, MEMBER + i / 2 * 4) * (1 + 0x1p-12F);
    c[i] = c_at(C_PLACE(i));
  }
  for (int i = 0; i < 2; ++i) b.values[i] = b_at(MEMBER + i * 4, GROUP);
  MMA_4_2_4("m16n8k8.row.col.f32.tf32.tf32.f32", "f");
  for (int i = 0; i < 4; ++i) EXPECT(c[i] == d_at(C_PLACE(i), 8));
}

ON_DEVICE(mma_of_bytes, 32) {
  Registers<signed char, 16> a;
  Registers<signed char, 8> b;
  int c[4];
  for (int i = 0; i < 16; ++i)
    a.values[i] = a_at(GROUP + (i % 8 >= 4 ? 8 : 0), MEMBER * 4 + i % 4 + (i >= 8 ? 16 : 0));
  for (int i = 0; i < 8; ++i) b.values[i] = b_at(MEMBER * 4 + i % 4 + (i >= 4 ? 16 : 0), GROUP);
  for (int i = 0; i < 4; ++i) c[i] = c_at(C_PLACE(i));
  MMA_4_2_4("m16n8k32.row.col.s32.s8.s8.s32", "r");
  for (int i = 0; i < 4; ++i) EXPECT(c[i] == d_at(C_PLACE(i), 32));
  asm("mma.sync.aligned.m8n8k16.row.col.satfinite.s32.u8.s8.s32 {%0, %1}, {%2}, {%2}, {%3, %4};"
      : "=r"(c[0]), "=r"(c[1])
      : "r"(-1), "r"(0), "r"(INT_MIN + 5));
  EXPECT(c[0] == -255 * 16 && c[1] == INT_MIN);
}

static __device__ void multiply_doubles(double* c) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(c[0]), "+d"(c[1])
               : "d"(1.0 * a_at(GROUP, MEMBER)), "d"(1.0 * b_at(MEMBER, GROUP)));
}

ON_DEVICE(mma_of_doubles, 32) {
  double c[] = {1.0 * c_at(C_PLACE(0)), 1.0 * c_at(C_PLACE(1))};
  multiply_doubles(c);
  for (int i = 0; i < 2; ++i) EXPECT(c[i] == d_at(C_PLACE(i), 4));
}

CRASHING_ON_DEVICE(mma_by_half_a_warp, 16, "mma.sync needs all 32 lanes") {
  double c[2] = {};
  multiply_doubles(c);
}

ON_DEVICE(ldmatrix_feeds_mma, 32) {
  __shared__ __align__(16) half a_tile[16][24], b_tile[16][8];
  for (int i = threadIdx.x; i < 256; i += 32) a_tile[i / 16][i % 16] = a_at(i / 16, i % 16);
  for (int i = threadIdx.x; i < 128; i += 32) b_tile[i / 8][i % 8] = b_at(i / 8, i % 8);
  __syncwarp();
  Registers<half, 8> a;
  Registers<half, 4> b;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(a.words[0]), "=r"(a.words[1]), "=r"(a.words[2]), "=r"(a.words[3])
               : "l"(__cvta_generic_to_shared(&a_tile[threadIdx.x % 16][threadIdx.x / 16 * 8])));
  // The addresses of lanes 16 and up are out of bounds, and unused.
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0, %1}, [%2];"
               : "=r"(b.words[0]), "=r"(b.words[1])
               : "l"(b_tile + threadIdx.x));
  float c[4];
  for (int i = 0; i < 4; ++i) c[i] = c_at(C_PLACE(i));
  MMA_4_2_4("m16n8k16.row.col.f32.f16.f16.f32", "f");
  for (int i = 0; i < 4; ++i) EXPECT(c[i] == d_at(C_PLACE(i), 16));

  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(a.words[0]));
  for (int i = 0; i < 2; ++i)
    EXPECT(static_cast<float>(a.values[i]) == a_at(MEMBER * 2 + i, GROUP));
  asm volatile("stmatrix.sync.aligned.m8n8.x1.trans.b16 [%0], {%1};" ::"l"(b_tile + threadIdx.x),
               "r"(a.words[0])
               : "memory");
  EXPECT(static_cast<float>(b_tile[GROUP][MEMBER]) == a_at(GROUP, MEMBER));
}

CRASHING_ON_DEVICE(ldmatrix_with_odd_padding, 32, "needs a multiple of 16 bytes") {
  __shared__ __align__(16) half tile[8][12];
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];"
               : "=r"(words[threadIdx.x])
               : "l"(tile + threadIdx.x % 8));
}

template <class Layout>
static __device__ int offset(int row, int column) {
  return std::is_same_v<Layout, wmma::row_major> ? row * 48 + column : column * 48 + row;
}

template <int m, int n, int k, class Factor, class Sum, class LayoutA, class LayoutB,
          class Stored = Factor>
static __device__ bool wmma_is_right() {
  extern __shared__ __align__(32) char memory[];
  auto *a_data = reinterpret_cast<Stored*>(memory), *b_data = a_data + 32 * 48;
  auto* c_data = reinterpret_cast<Sum*>(b_data + 32 * 48);
  __syncwarp();
  for (int i = threadIdx.x; i < m * k; i += 32)
    a_data[offset<LayoutA>(i / k, i % k)] = a_at(i / k, i % k);
  for (int i = threadIdx.x; i < k * n; i += 32)
    b_data[offset<LayoutB>(i / n, i % n)] = b_at(i / n, i % n);
  for (int i = threadIdx.x; i < m * n; i += 32) c_data[i / n * 48 + i % n] = c_at(i / n, i % n);
  __syncwarp();
  wmma::fragment<wmma::matrix_a, m, n, k, Factor, LayoutA> a;
  wmma::fragment<wmma::matrix_b, m, n, k, Factor, LayoutB> b;
  wmma::fragment<wmma::accumulator, m, n, k, Sum> c;
  wmma::load_matrix_sync(a, a_data, 48);
  wmma::load_matrix_sync(b, b_data, 48);
  wmma::load_matrix_sync(c, c_data, 48, wmma::mem_row_major);
  wmma::mma_sync(c, a, b, c);
  for (int i = 0; i < c.num_elements; ++i) c.x[i] = -c.x[i];
  wmma::store_matrix_sync(c_data, c, 48, wmma::mem_col_major);
  bool is_right = true;
  for (int i = threadIdx.x; i < m * n; i += 32) {
    is_right &= static_cast<float>(c_data[i % n * 48 + i / n]) == -d_at(i / n, i % n, k);
  }
  return is_right;
}

static __global__ void every_wmma_type(int* failed_line) {
  using Row = wmma::row_major;
  using Column = wmma::col_major;
  EXPECT(wmma_is_right<16, 16, 16, half, float, Row, Column>());
  EXPECT(wmma_is_right<32, 8, 16, half, half, Column, Row>());
  EXPECT(wmma_is_right<8, 32, 16, __nv_bfloat16, float, Row, Row>());
  EXPECT(wmma_is_right<16, 16, 8, wmma::precision::tf32, float, Column, Column, float>());
  EXPECT(wmma_is_right<32, 8, 16, signed char, int, Row, Row>());
  EXPECT(wmma_is_right<8, 8, 4, double, double, Column, Row>());
}

PROGRAM(wmma_products) {
  DeviceArray<int> failed_line(1);
  every_wmma_type<<<1, 32, 3 * 32 * 48 * sizeof(double)>>>(failed_line);
  const int line = failed_line.read()[0];
  check_that(line == 0, "a product", __FILE__, line);
}

using HalfA = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
using FloatSum = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;
static_assert(HalfA::num_elements == 16 && FloatSum::num_elements == 8);
static_assert(
    wmma::fragment<wmma::matrix_b, 32, 8, 16, __nv_bfloat16, wmma::row_major>::num_elements == 4);

ON_DEVICE(a_wmma_accumulator_is_laid_out_as_two_of_mma, 32) {
  auto* matrix = reinterpret_cast<float*>(words);
  for (int i = threadIdx.x; i < 256; i += 32) matrix[i] = i;
  __syncwarp();
  FloatSum sum;
  wmma::load_matrix_sync(sum, matrix, 16, wmma::mem_row_major);
  for (int i = 0; i < 8; ++i)
    EXPECT(sum.x[i] == (GROUP + i / 2 % 2 * 8) * 16 + MEMBER * 2 + i % 2 + i / 4 * 8);
  EXPECT(wmma::__float_to_tf32(1 + 0x1.8p-11F) == 1 + 0x1p-10F);
}

ON_DEVICE(wmma_below_8_bits, 32) {
  namespace precision = wmma::experimental::precision;
  words[threadIdx.x] = threadIdx.x / 4 * 0x11111111U;  // Each row repeats its number.
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 8, 8, 32, precision::s4, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 8, 8, 32, precision::s4, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 8, 8, 32, int> sum;
  wmma::load_matrix_sync(a, words, 32);
  wmma::fill_fragment(b, -2);
  wmma::fill_fragment(sum, 1);
  wmma::mma_sync(sum, a, b, sum);
  EXPECT(sum.x[1] == 1 - 64 * GROUP);

  wmma::fragment<wmma::matrix_a, 8, 8, 128, precision::b1, wmma::row_major> rows;
  wmma::fragment<wmma::matrix_b, 8, 8, 128, precision::b1, wmma::col_major> columns;
  wmma::fragment<wmma::accumulator, 8, 8, 128, int> count;
  wmma::load_matrix_sync(rows, words, 128);
  wmma::load_matrix_sync(columns, words, 128);
  wmma::fill_fragment(count, 0);
  wmma::bmma_sync(count, rows, columns, count);
  EXPECT(count.x[0] == 32 * __popc(GROUP ^ MEMBER * 2));
}

static __device__ void load_halves(const unsigned* words, int first, int stride) {
  HalfA a;
  wmma::load_matrix_sync(a, reinterpret_cast<const half*>(words) + first, stride);
}

ON_DEVICE(a_wmma_tile_at_the_very_end, 32) { load_halves(words, 2048 - 15 * 24 - 16, 24); }
CRASHING_ON_DEVICE(a_wmma_tile_past_the_end, 32, "of a buffer of 4096") {
  load_halves(words, 2048 - 15 * 24 - 8, 24);
}
CRASHING_ON_DEVICE(a_misaligned_wmma_tile, 32, "load_matrix_sync needs a multiple of 16 bytes") {
  load_halves(words, 4, 16);
}
CRASHING_ON_DEVICE(an_odd_leading_dimension, 32, "a multiple of 8 elements, not 17") {
  load_halves(words, 0, 17);
}
CRASHING_ON_DEVICE(a_wmma_tile_for_each_lane, 32, "the same pointer") {
  load_halves(words, threadIdx.x * 16, 16);
}

CRASHING_ON_DEVICE(two_warps_share_a_wmma_tile_without_a_barrier, 64, "race") {
  __shared__ __align__(32) float tile[256];
  FloatSum sum;
  wmma::fill_fragment(sum, threadIdx.x);
  if (threadIdx.x < 32) {
    wmma::store_matrix_sync(tile, sum, 16, wmma::mem_row_major);
  } else {
    wmma::load_matrix_sync(sum, tile, 16, wmma::mem_row_major);
  }
}
