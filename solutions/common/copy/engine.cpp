#include "common/copy/engine.hpp"

#include <atomic>

#include "common/copy/pump.hpp"
#include "common/threads.hpp"

namespace kj::copy {
namespace {

using Index = std::int64_t;

// One thread's sequence of tiles. Tasks are taken as they are needed, since their costs differ.
class TileQueue {
 public:
  TileQueue(const Plan& plan, const kj_call& call, std::atomic<std::size_t>& next_task)
      : plan_(plan), call_(call), next_task_(next_task) {}

  /// Leaves `tile` without a program when all are taken.
  void take(PlacedTile& tile) {
    tile.program = nullptr;
    if (task_.begin == task_.end) {
      const std::size_t number = next_task_.fetch_add(1, std::memory_order_relaxed);
      if (number >= plan_.tasks.size()) return;
      task_ = plan_.tasks[number];
    }
    const Bundle& bundle = plan_.bundles[task_.bundle];
    const std::vector<Region>& regions = bundle.regions;
    for (std::size_t r = 0; r < regions.size(); ++r)
      tile.corners[r] = address_of(call_, regions[r]);
    std::size_t program = 0;
    Index rest = task_.begin++;
    for (const Cut& cut : bundle.cuts) {
      const Index turn = rest % cut.tiles;
      rest /= cut.tiles;
      if (turn == cut.tiles - 1) program |= cut.edge_bit;
      for (std::size_t r = 0; r < regions.size(); ++r) {
        tile.corners[r] += turn * cut.extent * regions[r].strides[cut.dim];
      }
    }
    tile.program = &bundle.programs[program];
  }

 private:
  const Plan& plan_;
  const kj_call& call_;
  std::atomic<std::size_t>& next_task_;
  Task task_{};
};

// The last strip takes the remainder too, so that none is narrower than its kernel allows.
Index strip_size(Index left, Index usual) { return left < 2 * usual ? left : usual; }

void run_move(const Move& move, const PlacedTile& tile, Pump& pump) {
  const Block& block = move.block;
  Block strip = block;
  Odometer outer(move.outer);
  do {
    const std::byte* from = tile.at(move.from) + outer.from();
    std::byte* to = tile.at(move.to) + outer.to();
    for (Index row = 0; row < block.rows; row += strip.rows) {
      strip.rows = strip_size(block.rows - row, move.strip_rows);
      for (Index column = 0; column < block.columns; column += strip.columns) {
        strip.columns = strip_size(block.columns - column, move.strip_columns);
        move.kernel(from + row * block.row_from + column * block.column_from,
                    to + row * block.row_to + column * block.column_to, strip);
        pump.advance(strip.rows * strip.columns * strip.run_bytes);
      }
    }
  } while (outer.advance());
}

void run_tiles(TileQueue queue, Pump pump, std::byte* stage, std::byte* other_stage) {
  // The tile before the current one is kept, because its last step is still being written.
  std::array<PlacedTile, 3> tiles;
  queue.take(tiles[0]);
  for (std::size_t turn = 0; tiles[turn % 3].program != nullptr; ++turn) {
    PlacedTile& current = tiles[turn % 3];
    PlacedTile& next = tiles[(turn + 1) % 3];
    queue.take(next);
    pump.start_reading(next);
    for (const Step& step : current.program->steps) {
      current.corners[in_stage] = stage;
      for (const Move& move : step.moves) run_move(move, current, pump);
      pump.start_writing(step.writes, current);
      std::swap(stage, other_stage);
    }
    pump.finish_reading();
  }
  pump.finish();
}

}  // namespace

Engine::Engine(const Call& call, Direction direction) {
  const Partition partition = partition_of(call, direction);
  weave_ = Weave::of(partition);
  if (weave_) return;
  plan_ = make_plan(partition, call.threads());
  stages_.resize(plan_.stage_bytes / line_bytes * 2 * plan_.threads);
}

void Engine::run(const Call& call) {
  if (weave_) return weave_->run(call.raw(), call.threads());
  std::atomic<std::size_t> next_task = 0;
  on_threads(plan_.threads, [&](Index thread) {
    std::byte* stage =
        reinterpret_cast<std::byte*>(stages_.data()) + 2 * thread * plan_.stage_bytes;
    run_tiles({plan_, call.raw(), next_task}, Pump(plan_.most_writes), stage,
              stage + plan_.stage_bytes);
  });
}

}  // namespace kj::copy
