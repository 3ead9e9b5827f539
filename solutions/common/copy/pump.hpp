// Keeps memory busy while data is rearranged in the cache: a few lines at a time, it streams the
// previous step from its stage to the outputs and prefetches the next tile's inputs.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "common/copy/plan.hpp"

namespace kj::copy {

/// A tile with the address of its corner in each region, and of the stage in use.
struct PlacedTile {
  const Program* program = nullptr;
  std::array<std::byte*, in_stage + 1> corners;

  [[nodiscard]] std::byte* at(Place place) const { return corners[place.region] + place.offset; }
};

/// The end of a write that stopped inside a line. An ordinary store would have to fetch that line,
/// so the bytes wait for the write that goes on from there, and the line is streamed whole.
struct Remnant {
  std::byte* end = nullptr;
  std::array<std::byte, line_bytes> last_bytes{};

  /// Gives up waiting.
  void store() {
    if (end == nullptr) return;
    const std::int64_t bytes = bytes_into_line(end);
    std::memcpy(end - bytes, last_bytes.data() + line_bytes - bytes, bytes);
    end = nullptr;
  }
};

class Pump {
 public:
  explicit Pump(std::size_t most_writes) : remnants_(most_writes) {}

  /// `tile` may lack a program, and must last until finish_reading.
  void start_reading(const PlacedTile& tile) {
    reading_ = &tile;
    if (tile.program != nullptr) reads_ = tile.program->reads;
  }

  void finish_reading() { prefetch(std::ssize(reads_)); }

  /// Finishes the writes before. `tile` and its stage must last until these are finished.
  void start_writing(std::span<const Write> writes, const PlacedTile& tile) {
    finish_writing();
    writes_ = writes;
    writing_ = &tile;
    stage_ = tile.corners[in_stage];
  }

  /// Leaves nothing unwritten.
  void finish() {
    finish_writing();
    for (Remnant& remnant : remnants_) remnant.store();
    finish_streaming();
  }

  /// Writes and prefetches about `bytes` each, as far as any are left.
  void advance(std::int64_t bytes) {
    std::int64_t lines = (bytes + line_bytes - 1) / line_bytes;
    while (lines > 0 && has_lines_to_write()) {
      const std::int64_t some = std::min(lines, lines_left_);
      stream(some);
      lines -= some;
    }
    prefetch(lines);
  }

 private:
  void finish_writing() {
    while (has_lines_to_write()) stream(lines_left_);
  }

  bool has_lines_to_write() {
    for (; lines_left_ == 0 && !writes_.empty(); writes_ = writes_.subspan(1))
      start(writes_.front());
    return lines_left_ > 0;
  }

  void start(const Write& write) {
    Remnant& remnant = remnants_[write.number];
    from_ = stage_ + write.stage_offset;
    to_ = writing_->at(write.to);
    const std::byte* last_bytes = from_ + write.bytes - line_bytes;
    std::byte* end = to_ + write.bytes;

    std::int64_t shift = -bytes_into_line(to_);
    if (remnant.end == to_) {
      std::memcpy(from_ - line_bytes, remnant.last_bytes.data(), line_bytes);
      remnant.end = nullptr;
    } else if (shift != 0) {
      shift += line_bytes;
      std::memcpy(to_, from_, shift);
    }
    from_ += shift;
    to_ += shift;
    lines_left_ = (end - to_) / line_bytes;

    if (bytes_into_line(end) == 0) return;
    remnant.store();
    remnant.end = end;
    std::memcpy(remnant.last_bytes.data(), last_bytes, line_bytes);
  }

  std::span<const Hint> take_reads(std::int64_t count) {
    const std::span<const Hint> taken = reads_.first(std::min(count, std::ssize(reads_)));
    reads_ = reads_.subspan(taken.size());
    return taken;
  }

  void stream(std::int64_t lines) {
    streamer_(from_, to_, lines, take_reads(lines), reading_->corners.data());
    from_ += lines * line_bytes;
    to_ += lines * line_bytes;
    lines_left_ -= lines;
  }

  void prefetch(std::int64_t lines) {
    for (const Hint hint : take_reads(lines))
      __builtin_prefetch(hint.from(reading_->corners.data()));
  }

  Streamer streamer_ = streamer();
  const PlacedTile* reading_ = nullptr;
  std::span<const Hint> reads_;

  const PlacedTile* writing_ = nullptr;
  std::byte* stage_ = nullptr;
  std::span<const Write> writes_;  // Not yet started.
  std::byte* from_ = nullptr;
  std::byte* to_ = nullptr;
  std::int64_t lines_left_ = 0;
  std::vector<Remnant> remnants_;  // By the number of the write.
};

}  // namespace kj::copy
