// Dense parts whose short runs interleave in the whole, as a few channels do. Copied one by one,
// each part would touch every sector of the whole. So a block stages some rows of the whole in
// shared memory, and moves each part's share of them as one segment.
#pragma once

#include "common/copy/staging.cuh"

namespace kj::copy {

/// One part's columns.
struct Strand {
  std::byte* memory = nullptr;
  Divisor width;
  int column = 0;
  int first_word = 0;  ///< Among those of all strands in a full tile.
};

struct Interleaving {
  static constexpr int most_strands = 128;

  std::byte* whole = nullptr;
  std::int64_t rows = 0, row_bytes = 0;
  int tile_rows = 0, columns = 0, words = 0;
  bool is_ragged = false;  ///< Whether some part starts inside a sector.
  Lines lines;
  Pattern single_column;
  int count = 0;
  Strand strands[most_strands];
};
static_assert(sizeof(Interleaving) <= most_argument_bytes);

template <class Unit, bool fills_tile>
__device__ __forceinline__ void move_strands(uint4* tile, const Interleaving& plan,
                                             std::int64_t first_row, int rows) {
  const auto segment = [&](int n) {
    const Strand& strand = plan.strands[n];
    const int width = strand.width.size;
    return Segment<Unit>{strand.memory + first_row * width * sizeof(Unit), rows * width,
                         strand.column,
                         width == 1 ? plan.single_column : Pattern{strand.width, 1, plan.columns}};
  };
  move_pieces<uint4, Unit, fills_tile>(tile, plan.words, [&](int word) {
    int n = 0;
#pragma unroll 1
    for (int count = plan.count; count > 1; count -= count / 2) {
      if (plan.strands[n + count / 2].first_word <= word) n += count / 2;
    }
    return segment(n).word(word - plan.strands[n].first_word);
  });
  if (!plan.is_ragged && rows == plan.tile_rows) return;
  constexpr int each = ragged_bytes / sizeof(Unit);
  move_pieces<Unit, Unit, fills_tile>(tile, plan.count * each, [&](int unit) {
    return segment(unit / each).ragged_unit(unit % each);
  });
}

template <class Unit, Direction direction>
__global__ void __launch_bounds__(block_threads, resident_blocks)
    interleave(const __grid_constant__ Interleaving plan, std::int64_t first_task) {
  __shared__ uint4 tile[tile_bytes / sizeof(uint4)];
  const std::int64_t first_row = (first_task + blockIdx.x) * plan.tile_rows;
  const auto rows = static_cast<int>(min(plan.rows - first_row, std::int64_t{plan.tile_rows}));
  const std::byte* whole = plan.whole + first_row * plan.row_bytes;
  if constexpr (direction == Direction::gather) {
    move_strands<Unit, true>(tile, plan, first_row, rows);
    __syncthreads();
    plan.lines.move<Unit, false>(tile, whole, plan.columns, rows);
  } else {
    plan.lines.move<Unit, true>(tile, whole, plan.columns, rows);
    __syncthreads();
    move_strands<Unit, false>(tile, plan, first_row, rows);
  }
}

/// A launch for neighbouring parts.
template <Direction direction>
class Interleaver {
 public:
  /// The first of `copies` that can share a launch and gain by it: none, or at least two.
  /// `offsets` says where each part starts in the whole.
  static std::span<const PartCopy> leading(std::span<const PartCopy> copies, const Shape& offsets) {
    constexpr std::int64_t longest_run = 512;
    std::int64_t alignment = sector_bytes;
    std::int64_t bytes = 0;
    std::size_t count = 0;
    for (const PartCopy& copy : copies) {
      const auto& [run, axes] = copy.nest;
      if (axes.size() != 1 || axes[0].*part_step != run || run > longest_run) break;
      const Axis& first = copies[0].nest.axes[0];
      if (axes[0].size != first.size || axes[0].*whole_step != first.*whole_step ||
          offsets[copy.part] != offsets[copies[0].part] + bytes) {
        break;
      }
      // A tile has as many rows as a sector has units, or a multiple, so parts keep their
      // alignment.
      const std::int64_t unit = std::min(alignment, copy.alignment());
      if (count == Interleaving::most_strands ||
          (bytes + run) * (sector_bytes / std::min(unit, widest_word)) > tile_bytes) {
        break;
      }
      alignment = unit;
      bytes += run;
      ++count;
    }
    return copies.first(count > 1 && alignment < sector_bytes ? count : 0);
  }

  explicit Interleaver(std::span<const PartCopy> copies) : first_part_(copies[0].part) {
    for (const PartCopy& copy : copies) unit_ = std::min(unit_, copy.alignment());
    for (const PartCopy& copy : copies) {
      const auto width = static_cast<int>(copy.nest.run_bytes / unit_);
      plan_.strands[plan_.count++] = {.width = Divisor(width), .column = plan_.columns};
      plan_.columns += width;
      plan_.is_ragged |= (gathers ? copy.from_bits : copy.to_bits) != 0;
    }
    const Axis& rows = copies[0].nest.axes[0];
    plan_.rows = rows.size;
    plan_.row_bytes = rows.*whole_step;
    plan_.tile_rows =
        static_cast<int>(tile_bytes / sector_bytes / plan_.columns * (sector_bytes / unit_));
    for (Strand& strand : std::span(plan_.strands, copies.size())) {
      strand.first_word = plan_.words;
      plan_.words += words_in(unit_ * plan_.tile_rows * strand.width.size);
    }
    plan_.lines = Lines({plan_.columns, unit_, 1},
                        {plan_.tile_rows, plan_.row_bytes, plan_.columns}, unit_, true);
    plan_.single_column = Pattern::linear(plan_.columns);
  }

  /// `ends` has every part.
  void run(const std::vector<Ends>& ends, cudaStream_t stream) {
    const auto side = [&](std::size_t part, bool is_source) {
      return is_source ? const_cast<std::byte*>(ends[part].from) : ends[part].to;
    };
    plan_.whole = side(first_part_, !gathers);
    for (int n = 0; n < plan_.count; ++n) plan_.strands[n].memory = side(first_part_ + n, gathers);
    const cuda::Grid grid{cuda::ceil_div(plan_.rows, plan_.tile_rows), block_threads, stream};
    with_word(unit_, [&]<class Unit>(Unit) {
      cuda::launch_each(interleave<Unit, direction>, grid, plan_);
    });
  }

 private:
  static constexpr bool gathers = direction == Direction::gather;
  static constexpr auto part_step = gathers ? &Axis::from : &Axis::to;
  static constexpr auto whole_step = gathers ? &Axis::to : &Axis::from;

  std::size_t first_part_;
  std::int64_t unit_ = widest_word;
  Interleaving plan_;
};

}  // namespace kj::copy
