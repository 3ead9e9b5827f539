// Kernels that do nothing but read, copy or multiply and add. Each has variants, since the fastest
// differs between CPUs: how many streams a thread walks at once, prefetching, streaming stores.
#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <kjudge/solution.hpp>

#include "worker/probe/variants.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/probe/probe.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
// clang-format off
#include <hwy/cache_control.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace kj::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Word = std::uint64_t;

// Every count of words here is a multiple of 64, and every address starts a cache line.
constexpr std::size_t line_words = 8;

template <class D>
void keep(D d, hn::Vec<D> vector) {
  HWY_ALIGN std::array<hn::TFromD<D>, hn::MaxLanes(D())> lanes;
  hn::Store(vector, d, lanes.data());
  asm volatile("" : : "r"(lanes.data()) : "memory");
}

template <std::size_t streams, std::size_t ahead_words>
void read(const Word* from, std::size_t count) {
  const hn::CappedTag<Word, line_words> d;
  const std::size_t length = count / streams;
  auto sum = hn::Zero(d);
  for (std::size_t at = 0; at < length; at += line_words) {
    for (std::size_t stream = 0; stream < streams; ++stream) {
      const Word* line = from + stream * length + at;
      if constexpr (ahead_words > 0) __builtin_prefetch(line + ahead_words);
      auto part = hn::Load(d, line);
      for (std::size_t i = hn::Lanes(d); i < line_words; i += hn::Lanes(d))
        part = hn::Xor(part, hn::Load(d, line + i));
      sum = hn::Xor(sum, part);
    }
  }
  keep(d, sum);
}

template <std::size_t streams, bool streaming, std::size_t ahead_words>
void copy(const Word* from, Word* to, std::size_t count) {
  const hn::CappedTag<Word, line_words> d;
  const std::size_t length = count / streams;
  for (std::size_t at = 0; at < length; at += line_words) {
    for (std::size_t stream = 0; stream < streams; ++stream) {
      const std::size_t line = stream * length + at;
      if constexpr (ahead_words > 0) __builtin_prefetch(from + line + ahead_words);
      for (std::size_t i = 0; i < line_words; i += hn::Lanes(d)) {
        if constexpr (streaming) {
          hn::Stream(hn::Load(d, from + line + i), d, to + line + i);
        } else {
          hn::Store(hn::Load(d, from + line + i), d, to + line + i);
        }
      }
    }
  }
  hwy::FlushStream();
}

// The chains are arguments, not an array, so that they stay in registers on every target.
template <class D, class... Chain>
void multiply_and_add(D d, std::int64_t operations, Chain... chains) {
  const auto factor = hn::Set(d, 0.999);
  const auto term = hn::Set(d, 0.001);
  const auto per_step = static_cast<std::int64_t>(2 * hn::Lanes(d) * sizeof...(chains));
  for (std::int64_t done = 0; done < operations; done += per_step)
    ((chains = hn::MulAdd(chains, factor, term)), ...);
  (keep(d, chains), ...);
}

template <class T, int... chain>
void arithmetic(std::int64_t operations, std::integer_sequence<int, chain...> /*chains*/) {
  const hn::ScalableTag<T> d;
  multiply_and_add(d, operations, hn::Set(d, chain + 2)...);
}

template <class T>
void arithmetic(int variant, std::int64_t operations) {
  static_assert(arithmetic_variants == 2);
  if (variant == 0) arithmetic<T>(operations, std::make_integer_sequence<int, 12>());
  if (variant == 1) arithmetic<T>(operations, std::make_integer_sequence<int, 24>());
}

}  // namespace

void read_words(int variant, const Word* from, std::size_t count) {
  constexpr std::array<void (*)(const Word*, std::size_t), read_variants> variants{
      read<1, 0>, read<1, 256>, read<2, 128>, read<4, 0>, read<4, 128>, read<8, 64>};
  variants.at(variant)(from, count);
}

void copy_words(int variant, const Word* from, Word* to, std::size_t count) {
  constexpr std::array<void (*)(const Word*, Word*, std::size_t), copy_variants> variants{
      [](const Word* source, Word* target, std::size_t words) {
        std::memcpy(target, source, words * sizeof(Word));
      },
      copy<1, false, 0>,
      copy<1, true, 128>,
      copy<1, true, 512>,
      copy<2, true, 128>,
      copy<4, true, 128>};
  variants.at(variant)(from, to, count);
}

void do_arithmetic(int variant, bool in_double, std::int64_t operations) {
#if HWY_HAVE_FLOAT64
  if (in_double) {
    arithmetic<double>(variant, operations);
    return;
  }
#endif
  arithmetic<float>(variant, operations);
}

}  // namespace kj::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kj {

HWY_EXPORT(read_words);
HWY_EXPORT(copy_words);
HWY_EXPORT(do_arithmetic);

void probe(const Call& call) {
  constexpr std::int64_t shortest_run_blocks = 1024;
  static const int variant = [] {
    const char* text = std::getenv(probe_variant_variable);
    return text == nullptr ? 0 : std::atoi(text);
  }();
  const std::string_view kernel = call.text("kernel");
  const std::int64_t operations = call.integer("operations") / call.threads();
  const auto* from = static_cast<const std::uint64_t*>(call.input(0).data);
  auto* to = kernel == "copy" ? static_cast<std::uint64_t*>(call.output(0).data) : nullptr;
  const std::int64_t blocks = call.input(0).count() / 64;
  const std::int64_t laps = call.integer("laps");
  const auto move = [&](std::int64_t block, std::int64_t count) {
    if (to == nullptr) {
      HWY_DYNAMIC_DISPATCH(read_words)(variant, from + 64 * block, 64 * count);
    } else {
      HWY_DYNAMIC_DISPATCH(copy_words)(variant, from + 64 * block, to + 64 * block, 64 * count);
    }
  };
  std::atomic<std::int64_t> taken = 0;
#pragma omp parallel num_threads(call.threads())
  for (std::int64_t lap = 0; lap < laps; ++lap) {
    const std::int64_t threads = omp_get_num_threads();
    if (kernel != "read" && kernel != "copy") {
      HWY_DYNAMIC_DISPATCH(do_arithmetic)(variant, kernel == "float64", operations);
    } else if (laps > 1 || blocks < 8 * threads * shortest_run_blocks) {
      // Each thread keeps to what its own cache may hold.
      const std::int64_t first = blocks * omp_get_thread_num() / threads;
      move(first, blocks * (omp_get_thread_num() + 1) / threads - first);
    } else {
      // As in a good solution, a thread that is late or slow leaves work to the others.
      for (;;) {
        const std::int64_t count = std::max((blocks - taken) / 2 / threads, shortest_run_blocks);
        const std::int64_t first = taken.fetch_add(count);
        if (first >= blocks) break;
        move(first, std::min(count, blocks - first));
      }
    }
  }
}

}  // namespace kj

int kj_run(const kj_call* raw) { return kj::guarded(raw, kj::probe); }
#endif
