#include "emulator/runtime/grid.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>

#include "emulator/runtime/device.hpp"
#include "emulator/runtime/races.hpp"
#include "emulator/runtime/shared.hpp"

namespace kj::emulator {
namespace {

// CUDA promises no order of blocks. These go in a scrambled one, the same every time, until one
// waits for another. Such a kernel may count on lower blocks starting first, as they do on a GPU.
class BlockOrder {
 public:
  explicit BlockOrder(std::uint64_t count) : count_(count), step_(count / 8 * 5 + 1) {
    while (std::gcd(step_, count) != 1) ++step_;
  }

  [[nodiscard]] bool is_done() const { return taken_ == count_; }
  [[nodiscard]] std::uint64_t peek() const { return next_; }

  std::uint64_t take() {
    const std::uint64_t number = next_;
    ++taken_;
    if (started_.empty()) {
      next_ = (next_ + step_) % count_;
    } else {
      started_[number] = true;
      skip_started();
    }
    return number;
  }

  void go_upwards() {
    if (!started_.empty()) return;
    started_.resize(count_);
    for (std::uint64_t i = 0, number = count_ / 2; i < taken_; ++i) {
      started_[number] = true;
      number = (number + step_) % count_;
    }
    next_ = 0;
    skip_started();
  }

 private:
  void skip_started() {
    while (next_ < count_ && started_[next_]) ++next_;
  }

  std::uint64_t count_, step_;
  std::uint64_t next_ = count_ / 2, taken_ = 0;
  std::vector<bool> started_;
};

struct Parked {
  std::unique_ptr<Block> block;
  SavedShared shared;
};

std::unique_ptr<Block> make_block(const Launch& launch) {
  auto made = std::make_unique<Block>();
  made->launch = &launch;
  made->threads.resize(volume(launch.shape));
  for (unsigned i = 0; i < made->size(); ++i) {
    made->threads[i].number = i;
    made->threads[i].index = position(i, launch.shape);
  }
  return made;
}

}  // namespace

uint3 position(std::uint64_t number, dim3 shape) {
  if (number < shape.x) return {static_cast<unsigned>(number), 0, 0};
  return {static_cast<unsigned>(number % shape.x),
          static_cast<unsigned>(number / shape.x % shape.y),
          static_cast<unsigned>(number / shape.x / shape.y)};
}

std::uint64_t resident_block_limit(const Launch& launch) {
  constexpr std::uint64_t a100_multiprocessors = 108;
  return std::max<std::uint64_t>(a100_multiprocessors, multiprocessor_count()) *
         blocks_per_multiprocessor(volume(launch.shape), launch.dynamic_shared_bytes);
}

void run_grid(const Launch& launch) {
  blockDim = launch.shape;
  gridDim = launch.grid;
  const std::uint64_t resident_limit = resident_block_limit(launch);
  BlockOrder order(volume(launch.grid));
  std::map<std::uint64_t, Parked> parked;
  std::unique_ptr<Block> current;  // Null after a block is parked.
  std::uint64_t last = 0;
  Stop stop = Stop::finished;
  while (stop != Stop::abandoned && (!order.is_done() || !parked.empty())) {
    const bool can_start = !order.is_done() && parked.size() < resident_limit;
    const bool may_be_free = current && !parked.empty() && parked.begin()->first < order.peek();
    if (can_start && !may_be_free) {
      if (!current) current = make_block(launch);
      block = current.get();
      block->number = order.take();
      blockIdx = position(block->number, launch.grid);
      start_block();
      start_shared_memory();
    } else {
      auto next = can_start ? parked.begin() : parked.upper_bound(last);
      auto resumed = parked.extract(next == parked.end() ? parked.begin() : next);
      current = std::move(resumed.mapped().block);
      block = current.get();
      blockIdx = position(block->number, launch.grid);
      restore_shared_memory(resumed.mapped().shared);
    }
    last = block->number;
    start_turn();
    stop = run_block();
    if (stop == Stop::waits_for_other_blocks) {
      order.go_upwards();
      parked[last] = {std::exchange(current, nullptr), save_shared_memory()};
    }
  }
  if (current) drop_threads(*current);
  for (auto& [number, other] : parked) drop_threads(*other.block);
  block = nullptr;
}

}  // namespace kj::emulator
