#include "emulator/runtime/traces.hpp"

#include <utility>

#include "emulator/runtime/counters.hpp"
#include "emulator/runtime/requests.hpp"

namespace kj::emulator {

std::array<Trace, 32> traces;

namespace {

// The lanes of the last branch that split them, until they meet again or some touch memory. One
// with no access on any side is no more than a select to a GPU.
unsigned split_lanes = 0;

std::size_t bytes_of(std::uint64_t key) { return key >> Step::bytes_shift & Step::most_bytes; }

void count_request(std::uint64_t key, const Request& request, Counts& counts) {
  const auto access = static_cast<Access>(key % (1U << Step::space_shift));
  if (access == Access::atomic) {
    counts.atomics += std::popcount(request.lanes);
  } else if (static_cast<Space>(key >> Step::space_shift & 1) == Space::shared) {
    ++counts.shared_requests;
    counts.shared_bank_conflicts += bank_conflicts_of(request);
  } else if (is_write(access)) {
    ++counts.global_store_requests;
    counts.global_store_sectors += sectors_of(request);
  } else {
    ++counts.global_load_requests;
    counts.global_load_sectors += sectors_of(request);
  }
}

// A struct or a memcpy that no one instruction can move goes in pieces as wide as its alignment.
void count_access(std::uint64_t key, Request& request) {
  Counts& counts = counts_at(reinterpret_cast<const void*>(key >> Step::code_shift));
  if ((request.lanes & split_lanes) != 0 && (~request.lanes & split_lanes) != 0) {
    ++counts.divergent_branches;
    split_lanes = 0;
  }
  const std::size_t bytes = bytes_of(key);
  std::uintptr_t low_bits = bytes | 16;
  for_bits(request.lanes, [&](unsigned lane) { low_bits |= request.addresses[lane]; });
  request.bytes = low_bits & -low_bits;
  count_request(key, request, counts);
  for (std::size_t done = request.bytes; done < bytes; done += request.bytes) {
    for_bits(request.lanes, [&](unsigned lane) { request.addresses[lane] += request.bytes; });
    count_request(key, request, counts);
  }
}

class Replay {
 public:
  explicit Replay(unsigned unfinished) : unfinished_(unfinished) {
    for (unsigned lane = 0; lane < 32; ++lane) {
      next_[lane] = traces[lane].steps.data();
      if (traces[lane].size > 0) left_ |= 1U << lane;
    }
  }

  // An unfinished lane has more to come, so nothing is decided once it is down to its last step.
  void run() {
    while (left_ != 0 && !is_starved_) run_together(hindmost());
    for (unsigned lane = 0; lane < 32; ++lane) {
      Trace& own = traces[lane];
      own.size = std::copy(next_[lane], end_of(lane), own.steps.data()) - own.steps.data();
    }
  }

 private:
  static const Step* end_of(unsigned lane) { return traces[lane].steps.data() + traces[lane].size; }

  // Code is laid out in the order that it runs, so lanes meet again if those furthest behind go
  // first: those in the middle of a basic block, then in the deepest call, then at the lowest code.
  [[nodiscard]] unsigned hindmost() const {
    std::pair<std::uintptr_t, std::uint64_t> least{~0ULL, 0};
    unsigned lanes = 0;
    for_bits(left_, [&](unsigned lane) {
      const Step& step = *next_[lane];
      const std::pair<std::uintptr_t, std::uint64_t> rank{
          bytes_of(step.key) != 0 ? 0 : ~step.address - 1, step.key};
      if (rank < least) lanes = 0;
      if (rank <= least) {
        least = rank;
        lanes |= 1U << lane;
      }
    });
    return lanes;
  }

  // While no other lane is left, these need no choosing at each basic block.
  void run_together(unsigned lanes) {
    const unsigned first = std::countr_zero(lanes);
    std::ptrdiff_t steps = Trace::capacity;
    std::ptrdiff_t last_known = Trace::capacity;
    for_bits(lanes, [&](unsigned lane) {
      steps = std::min(steps, end_of(lane) - next_[lane]);
      if ((unfinished_ >> lane & 1) != 0)
        last_known = std::min(last_known, end_of(lane) - next_[lane] - 1);
    });
    if ((split_lanes & ~lanes) == 0) split_lanes = 0;
    Request request;
    request.lanes = lanes;
    std::ptrdiff_t done = 0;
    bool is_split = false;
    for (; done < steps; ++done) {
      const std::uint64_t key = next_[first][done].key;
      std::uint64_t differences = 0;
      for_bits(lanes, [&](unsigned lane) {
        differences |= next_[lane][done].key ^ key;
        request.addresses[lane] = next_[lane][done].address;
      });
      is_split = differences != 0;
      is_starved_ = done == last_known;
      if (is_split || is_starved_ || (done > 0 && bytes_of(key) == 0 && lanes != left_)) break;
      if (bytes_of(key) != 0) count_access(key, request);
    }
    if (is_split) split_lanes = lanes;
    for_bits(lanes, [&](unsigned lane) {
      next_[lane] += done;
      if (next_[lane] == end_of(lane)) left_ &= ~(1U << lane);
    });
  }

  unsigned unfinished_;
  unsigned left_ = 0;
  bool is_starved_ = false;
  std::array<const Step*, 32> next_;
};

}  // namespace

void wait_for_room() {
  block->warp_of(*running).paused |= running->lane_bit();
  wait();
}

void trace_access(Space space, const Attempt& attempt) {
  constexpr std::ptrdiff_t piece = Step::most_bytes / 16 * 16;
  for (const std::byte* at = attempt.touched.begin; at < attempt.touched.end; at += piece) {
    trace(attempt.caller, kind_of(space, std::min(attempt.touched.end - at, piece), attempt.access),
          reinterpret_cast<std::uintptr_t>(at));
  }
}

// A lane that has yielded has more to come as well. But it may be spinning on what a paused lane
// has yet to do, so they wait for it only so long.
void replay_traces(Warp& warp) {
  constexpr int patience = 1024;
  static int stalls = 0;
  Replay(warp.paused | (stalls < patience ? warp.yielded : 0)).run();
  if ((warp.paused | warp.yielded) == 0) split_lanes = 0;
  for_bits(warp.paused, [&](unsigned lane) {
    if (traces[lane].size < Trace::capacity) warp.ready |= 1U << lane;
  });
  warp.paused &= ~warp.ready;
  stalls = warp.paused != 0 && warp.ready == 0 ? stalls + 1 : 0;
  if (stalls > 0) warp.ready = std::exchange(warp.yielded, 0);
}

void put_traces_aside(const Warp& warp) {
  if (warp.yielded == 0) return;
  for (unsigned lane = 0; lane < 32; ++lane) {
    Trace& own = traces[lane];
    if (own.size == 0) continue;
    block->thread_at(warp, lane).steps.assign(own.steps.begin(), own.steps.begin() + own.size);
    own.size = 0;
  }
  split_lanes = 0;
}

void take_traces_back(const Warp& warp) {
  const unsigned lanes = std::min<unsigned>(32, block->size() - block->thread_at(warp, 0).number);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    std::vector<Step>& steps = block->thread_at(warp, lane).steps;
    if (steps.empty()) continue;
    std::ranges::copy(steps, traces[lane].steps.begin());
    traces[lane].size = steps.size();
    steps.clear();
  }
}

void forget_traces() {
  for (Trace& each : traces) each.size = 0;
}

void before_basic_block(const void* caller, const void* frame) {
  if (running == nullptr) return;
  trace(caller, 0, running->fiber->stack().end - static_cast<const std::byte*>(frame));
}

}  // namespace kj::emulator
