// Inline PTX that touches memory, or that makes threads meet.
#include "on_device.cuh"

static __device__ unsigned in_shared(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

ON_DEVICE(ptx_loads_and_stores, 1) {
  __shared__ __align__(16) unsigned tile[8];
  asm volatile("st.global.cs.v4.u32 [%0 + 16], {1, %1, 3, 0x80};" ::"l"(words), "r"(2) : "memory");
  EXPECT(words[4] == 1 && words[5] == 2 && words[7] == 0x80);
  asm volatile("ld.global.L1::no_allocate.L2::128B.v2.u32 {%0, %1}, [%2 + -8];"
               : "=r"(tile[0]), "=r"(tile[1])
               : "l"(words + 8)
               : "memory");
  int value = 0;
  asm volatile("ld.shared.s8 %0, [%1+%2];" : "=r"(value) : "r"(in_shared(tile)), "n"(4) : "memory");
  EXPECT(tile[0] == 3 && value == -128);
  asm volatile("{.reg .u64 a; cvta.to.shared.u64 a, %0; st.shared::cta.u32 [a + 8], 9;}" ::"l"(tile)
               : "memory");
  asm volatile("st.shared.u32 [%0], 7; st.shared.u32 [%1], 8;" ::"l"(tile + 3),
               "r"(static_cast<unsigned>(reinterpret_cast<size_t>(tile + 4)))
               : "memory");
  EXPECT(tile[2] == 9 && tile[3] == 7 && tile[4] == 8);
  asm volatile("{.reg .pred p; setp.ne.u32 p, 0, 0; @p ld.global.u32 %0, [%1];}"
               : "+r"(value)
               : "l"(words + 5000));
  asm volatile("prefetch.global.L2 [%0];" ::"l"(words + 5000));
  EXPECT(value == -128);
}

CRASHING_ON_DEVICE(a_ptx_load_out_of_bounds, 1, "a read at byte 4096 of a buffer of 4096") {
  asm volatile("ld.global.nc.u32 %0, [%1 + 4];" : "=r"(words[0]) : "l"(words + 1023));
}

CRASHING_ON_DEVICE(a_ptx_result_out_of_bounds, 1, "a write at byte 4096") {
  asm volatile("mov.u32 %0, 1;" : "=r"(words[1024]));
}

CRASHING_ON_DEVICE(a_misaligned_ptx_vector, 1, "st.v4.u32 needs a multiple of 16 bytes") {
  asm volatile("st.v4.u32 [%0], {1, 2, 3, 4};" ::"l"(words + 2));
}

CRASHING_ON_DEVICE(a_shared_pointer_in_the_global_space, 1, "in place of global memory") {
  __shared__ unsigned word;
  asm volatile("st.global.u32 [%0], 1;" ::"l"(&word));
}

CRASHING_ON_DEVICE(ptx_stores_that_race, 64, "race") {
  __shared__ unsigned word;
  asm volatile("st.shared.u32 [%0], %1;" ::"r"(in_shared(&word)), "r"(threadIdx.x));
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(words[threadIdx.x]) : "r"(in_shared(&word)));
}

ON_DEVICE(ptx_atomics, 64) {
  unsigned old = 0;
  asm volatile("atom.global.inc.u32 %0, [%1], 9;" : "=r"(old) : "l"(words) : "memory");
  asm volatile("red.relaxed.gpu.min.s32 [%0 + 4], %1;" ::"l"(words), "r"(5 - threadIdx.x)
               : "memory");
  asm volatile("red.add.f32 [%0 + 8], 0.5;" ::"l"(words) : "memory");
  asm volatile("red.add.noftz.f16x2 [%0 + 12], %1;" ::"l"(words), "r"(0x40003c00) : "memory");
  asm volatile("atom.cas.b32 %0, [%1 + 16], 0, 7;" : "=r"(old) : "l"(words) : "memory");
  EXPECT(__syncthreads_count(old == 0) == 1);
  EXPECT(words[0] == 4 && words[1] == -58U && __uint_as_float(words[2]) == 32);
  EXPECT(words[3] == 0x58005400 && words[4] == 7);
}

static __global__ void pass_message(unsigned* words, bool acquires) {
  if (blockIdx.x == 0) {
    words[1] = 42;
    asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(words) : "memory");
    return;
  }
  for (unsigned flag = 0; flag == 0 && acquires;) {
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(flag) : "l"(words) : "memory");
  }
  words[2] = words[1];
}

PROGRAM(ptx_release_and_acquire) {
  DeviceArray<unsigned> words(3);
  pass_message<<<2, 1>>>(words, true);
  CHECK(words.read()[2] == 42);
}

CRASHING_PROGRAM(ptx_release_without_acquire, "race") {
  DeviceArray<unsigned> words(3);
  pass_message<<<2, 1>>>(words, false);
}

ON_DEVICE(ptx_between_lanes, 32) {
  const unsigned lane = threadIdx.x;
  unsigned sum = 1, got = 0;
  for (unsigned step = 1; step < 8; step *= 2) {  // A scan in segments of 8.
    asm volatile(
        "{.reg .u32 r; .reg .pred p; shfl.sync.up.b32 r|p, %0, %1, 0x1800, -1; @p add.u32 %0, %0, "
        "r;}"
        : "+r"(sum)
        : "r"(step));
  }
  EXPECT(sum == lane % 8 + 1);
  asm volatile("shfl.sync.down.b32 %0, %1, 3, 0x101f, -1;" : "=r"(got) : "r"(lane));
  EXPECT(got == (lane % 16 < 13 ? lane + 3 : lane));
  asm volatile("shfl.sync.bfly.b32 %0, %1, 5, 31, -1;" : "=r"(got) : "r"(lane));
  EXPECT(got == (lane ^ 5));
  asm volatile("shfl.sync.idx.b32 %0, %1, 6, 0x1c1f, -1;" : "=r"(got) : "r"(lane));
  EXPECT(got == lane / 4 * 4 + 2);
  asm volatile("{.reg .pred p; setp.ge.u32 p, %1, 5; vote.sync.ballot.b32 %0, !p, -1;}"
               : "=r"(got)
               : "r"(lane));
  EXPECT(got == 31);
  asm volatile("match.any.sync.b32 %0, %1, -1;" : "=r"(got) : "r"(lane / 4));
  EXPECT(got == 15U << lane / 4 * 4);
  asm volatile("redux.sync.min.s32 %0, %1, -1;" : "=r"(got) : "r"(lane - 3));
  EXPECT(got == -3U);
  if (lane % 2 == 1) return;
  asm volatile("activemask.b32 %0;" : "=r"(got));
  EXPECT(got == 0x55555555);
}

ON_DEVICE(ptx_named_barriers, 96) {
  __shared__ unsigned values[32];
  if (threadIdx.x < 32) {
    values[threadIdx.x] = threadIdx.x;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (threadIdx.x < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    EXPECT(values[63 - threadIdx.x] == 63 - threadIdx.x);
  }
  unsigned count = 0;
  asm volatile("{.reg .pred p; setp.lt.u32 p, %1, 70; barrier.red.popc.u32 %0, 0, p;}"
               : "=r"(count)
               : "r"(threadIdx.x));
  EXPECT(count == 70);
}

static __device__ void copy_16(void* to, const void* from, unsigned bytes = 16) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(in_shared(to)),
               "l"(from), "r"(bytes)
               : "memory");
}

static __device__ void commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

ON_DEVICE(asynchronous_copies, 2) {
  __shared__ uint4 tile[2][4];
  uint4* own = tile[threadIdx.x];
  if (threadIdx.x == 0) words[0] = 1, words[3] = 4, words[1020] = words[1021] = 5;
  __syncthreads();
  copy_16(own, words);
  commit();
  copy_16(own + 1, words + 1020, 4);
  copy_16(own + 2, words + 5000, 0);
  asm volatile(
      "{.reg .pred p; setp.eq.u32 p, 0, 0; cp.async.ca.shared.global [%0], [%1], 4, p;}" ::"r"(
          in_shared(own + 3)),
      "l"(words)
      : "memory");
  commit();
  asm volatile("cp.async.wait_group %0;" ::"n"(1) : "memory");
  EXPECT(own[0].x == 1 && own[0].w == 4);
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  const uint4* other = tile[1 - threadIdx.x];
  EXPECT(other[1].x == 5 && other[1].y == 0 && other[2].x == 0 && other[3].x == 0);
}

CRASHING_ON_DEVICE(a_copy_read_before_its_wait, 1, "asynchronous copy") {
  __shared__ uint4 tile[2];
  copy_16(tile, words);
  commit();
  copy_16(tile + 1, words);
  commit();
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  words[8] = tile[1].x;
}

CRASHING_ON_DEVICE(a_copy_that_was_never_committed, 1, "asynchronous copy") {
  __shared__ uint4 tile;
  copy_16(&tile, words);
  asm volatile("cp.async.wait_group 0;" ::: "memory");
  words[8] = tile.x;
}

CRASHING_ON_DEVICE(a_barrier_does_not_wait_for_copies, 64, "asynchronous copy") {
  __shared__ uint4 tile[64];
  copy_16(tile + threadIdx.x, words);
  commit();
  __syncthreads();
  words[8 + threadIdx.x] = tile[63 - threadIdx.x].x;
}

CRASHING_ON_DEVICE(a_copy_from_out_of_bounds, 1, "out of bounds in global memory") {
  __shared__ uint4 tile;
  copy_16(&tile, words + 1024, 1);
  asm volatile("cp.async.wait_all;" ::: "memory");
}

static __device__ void wait_for_phase(unsigned barrier, unsigned parity) {
  asm volatile(
      "{.reg .pred p; WAIT: mbarrier.test_wait.parity.shared.b64 p, [%0], %1; @!p bra WAIT;}" ::"r"(
          barrier),
      "r"(parity)
      : "memory");
}

static __device__ unsigned through_mbarrier(const unsigned* from, bool waits) {
  __shared__ unsigned long long word;
  __shared__ uint4 tile[64];
  const unsigned barrier = in_shared(&word);
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(barrier) : "memory");
  __syncthreads();
  unsigned sum = 0;
  for (unsigned round = 0; round < 3; ++round) {
    copy_16(tile + threadIdx.x, from + 4 * round);
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(barrier) : "memory");
    if (!waits) return tile[63 - threadIdx.x].x;
    wait_for_phase(barrier, 0);
    sum += tile[63 - threadIdx.x].x;
    asm volatile("{.reg .b64 token; mbarrier.arrive.shared.b64 token, [%0];}" ::"r"(barrier)
                 : "memory");
    wait_for_phase(barrier, 1);
  }
  return sum;
}

ON_DEVICE(an_mbarrier_orders_its_phases, 64) {
  words[threadIdx.x] = threadIdx.x;
  __syncthreads();
  EXPECT(through_mbarrier(words, true) == 0 + 4 + 8);
}

CRASHING_ON_DEVICE(an_mbarrier_that_is_not_waited_for, 64, "race") {
  words[64 + threadIdx.x] = through_mbarrier(words, false);
}
