#include "emulator/runtime/grid.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <numeric>
#include <thread>

#include "emulator/runtime/device.hpp"
#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/races.hpp"
#include "emulator/runtime/shared.hpp"
#include "emulator/runtime/windows.hpp"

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

class Grid {
 public:
  explicit Grid(const Launch& launch)
      : launch_(launch),
        resident_limit_(resident_block_limit(launch)),
        order_(volume(launch.grid)) {}

  /// On each runner. A block that is parked stays with its runner, which has its stacks.
  void take_turns() {
    blockDim = launch_.shape;
    gridDim = launch_.grid;
    enter_shared_space();
    forget_windows();
    Share own;
    const auto start = std::chrono::steady_clock::now();
    for (bool is_first = runner == 0; begin_next_turn(own); is_first = false) {
      if (own.is_new) {
        start_block();
        start_shared_memory();
      }
      finish_turn(own, run_block());
      if (is_first) recruit_if_worthwhile(std::chrono::steady_clock::now() - start);
    }
    if (own.current) drop_threads(*own.current);
    for (auto& [number, other] : own.parked) drop_threads(*other.block);
    block = nullptr;
  }

 private:
  struct Share {
    std::map<std::uint64_t, Parked> parked;
    std::unique_ptr<Block> current;  ///< Null after a block is parked.
    std::uint64_t last = 0;
    bool is_new = false;
  };

  // False when this runner has no more to do.
  bool begin_next_turn(Share& own) {
    for (;; std::this_thread::yield()) {
      const RunnerLock lock;
      const bool has_more = !order_.is_done() && (runner == 0 || !is_solo());
      if (is_abandoned() || (!has_more && own.parked.empty())) return false;
      const bool can_start = has_more && resident_ < resident_limit_;
      if (!can_start && own.parked.empty()) continue;
      choose_block(own, can_start);
      begin_turn();
      start_turn();
      return true;
    }
  }

  void choose_block(Share& own, bool can_start) {
    auto& parked = own.parked;
    const bool may_be_free =
        own.current && !parked.empty() && parked.begin()->first < order_.peek();
    own.is_new = can_start && !may_be_free;
    if (own.is_new) {
      if (!own.current) own.current = make_block(launch_);
      own.current->number = order_.take();
      ++resident_;
    } else {
      auto next = can_start ? parked.begin() : parked.upper_bound(own.last);
      auto resumed = parked.extract(next == parked.end() ? parked.begin() : next);
      own.current = std::move(resumed.mapped().block);
      restore_shared_memory(resumed.mapped().shared, own.current->started_at);
    }
    block = own.current.get();
    blockIdx = position(block->number, launch_.grid);
    own.last = block->number;
  }

  void finish_turn(Share& own, Stop stop) {
    const RunnerLock lock;
    if (stop == Stop::waits_for_other_blocks) {
      order_.go_upwards();
      go_solo();
      own.parked[own.last] = {std::exchange(own.current, nullptr), save_shared_memory()};
    } else {
      --resident_;
    }
    end_turn(stop == Stop::abandoned);
  }

  // How often a block polls would depend on timing, and counts must repeat exactly.
  void recruit_if_worthwhile(std::chrono::duration<double> first_block) {
    constexpr std::chrono::microseconds least_work(500);
    const std::uint64_t left = volume(launch_.grid) - 1;
    if (left < 2 || first_block * left < least_work || is_solo() || is_abandoned() || is_counting ||
        sanitizer::has_any() || *launch_.kernel.has_fixed_shared || multiprocessor_count() == 1) {
      return;
    }
    Crew::recruit(left - 1, [this] {
      set_current_device(launch_.device);
      watch_for_crashes();
      take_turns();
    });
  }

  const Launch& launch_;
  std::uint64_t resident_limit_;
  BlockOrder order_;
  std::uint64_t resident_ = 0;
};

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
  Grid grid(launch);
  const Crew crew;
  grid.take_turns();
}

}  // namespace kj::emulator
