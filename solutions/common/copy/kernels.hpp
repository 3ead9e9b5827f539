// The innermost loops of the copy engine, in the best instruction set of this CPU. None reads
// before its block's first byte or past its last, and none asks for alignment unless it says so.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kj::copy {

inline constexpr std::int64_t line_bytes = 64;
/// Runs this long are streamed as they are, with no stage.
inline constexpr std::int64_t long_run_bytes = 4096;

inline std::int64_t bytes_into_line(const std::byte* address) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % line_bytes);
}

/// `rows` × `columns` runs of bytes. Steps are in bytes too.
struct Block {
  std::int64_t run_bytes;
  std::int64_t rows, row_from, row_to;
  std::int64_t columns, column_from, column_to;
};

using Kernel = void (*)(const std::byte* from, std::byte* to, const Block& block);

/// Serves any block with this one's run and steps. It may overwrite the `spare_bytes` that follow
/// each run in the destination.
Kernel run_kernel(const Block& block, std::int64_t spare_bytes);

/// A kernel with streaming stores, for runs of at least long_run_bytes.
void stream_runs(const std::byte* from, std::byte* to, const Block& block);

/// For a block of single elements, adjacent from row to row in the source and from column to column
/// in the destination. Also serves parts of it that are cut no finer than a line either way.
/// Null if the block is too small for vectors.
Kernel transposing_kernel(const Block& block);

/// A byte to prefetch, as an offset from one of several addresses. Packed, for there are many.
struct Hint {
  std::uint64_t base : 8;
  std::uint64_t offset : 56;

  [[nodiscard]] const std::byte* from(std::byte* const* bases) const {
    return bases[base] + offset;
  }
};

/// Copies `lines` whole lines to the aligned `to` with streaming stores, and with each prefetches
/// one of `hints`, as long as there are any.
using Streamer = void (*)(const std::byte* from, std::byte* to, std::int64_t lines,
                          std::span<const Hint> hints, std::byte* const* bases);
Streamer streamer();

/// Orders this thread's streaming stores before its later stores.
void finish_streaming();

}  // namespace kj::copy
