// What one launch needs to copy many parts: a table of jobs, each cut into a task for each block.
// The table is the kernel's argument, so a block reads no global memory before its own data.
#pragma once

#include <map>

#include "common/copy/geometry.hpp"
#include "common/copy/words.cuh"
#include "common/cuda/launch.cuh"

namespace kj::copy {

inline constexpr int block_threads = 256;
inline constexpr int resident_blocks = 4;  ///< Leaves a thread 64 registers, so that none spills.
inline constexpr std::size_t most_argument_bytes = 4096 - sizeof(std::int64_t);

/// An Axis that divides by multiplying.
struct Loop : Axis {
  std::uint64_t reciprocal = 0;

  Loop() = default;
  explicit Loop(const Axis& axis) : Axis(axis), reciprocal(~std::uint64_t{0} / axis.size) {}

  /// Returns `index % size`, and leaves the quotient in `index`.
  __device__ std::int64_t take_turn(std::int64_t& index) const {
    // Below 2^63, the estimate is short by at most 1.
    const auto estimate = static_cast<std::int64_t>(__umul64hi(index, reciprocal));
    const std::int64_t turn = index - estimate * size;
    index = turn < size ? estimate : estimate + 1;
    return turn < size ? turn : turn - size;
  }
};

/// The first bytes of a part's source and destination.
struct Ends {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
};

/// A part's copy, before a kernel is chosen for it.
struct PartCopy {
  std::size_t part = 0;
  Nest nest;
  std::int64_t from_bits = 0, to_bits = 0;  ///< The low bits of its Ends.

  /// The widest word, up to a sector, of which every run is made.
  [[nodiscard]] std::int64_t alignment() const {
    std::int64_t bits = sector_bytes | nest.run_bytes | from_bits | to_bits;
    for (const Axis& axis : nest.axes) bits |= axis.from | axis.to;
    return bits & -bits;
  }
};

/// How a kernel copies one part. `Kind` is what it needs besides the loops.
template <class Kind>
struct Recipe {
  Kind shape;
  std::vector<Axis> loops;  ///< Innermost first.
  std::int64_t tasks = 0;
};

/// Parts that are copied alike. They take turns, so where they interleave in the whole, the blocks
/// that share a cache line run at about the same time.
template <class Kind>
struct Job {
  std::int64_t first_task = 0;
  Loop parts;
  int first_part = 0;
  int first_loop = 0, end_loop = 0;
  Kind shape;
};

template <class Kind>
struct Task {
  const Job<Kind>& job;
  std::int64_t number;  ///< Within the part.
  Ends ends;
};

template <class Kind>
struct JobTable {
  static constexpr int most_parts = 96;
  static constexpr int most_loops = 32;
  static constexpr int most_jobs = 1500 / sizeof(Job<Kind>);

  int count = 0;
  Job<Kind> jobs[most_jobs];
  Loop loops[most_loops];
  Ends ends[most_parts];

  __device__ Task<Kind> find(std::int64_t task) const {
    int n = 0;
#pragma unroll 1
    while (n + 1 < count && jobs[n + 1].first_task <= task) ++n;
    std::int64_t number = task - jobs[n].first_task;
    const auto part = static_cast<int>(jobs[n].parts.take_turn(number));
    return {jobs[n], number, ends[jobs[n].first_part + part]};
  }
};

/// The launches of one kernel: as few as hold the parts' jobs.
template <class Kind>
class Launches {
 public:
  Launches() = default;

  /// `recipe_for(copy)` may depend only on the copy's nest and alignment.
  template <class RecipeFor>
  Launches(const std::vector<PartCopy>& copies, const RecipeFor& recipe_for) {
    std::map<Shape, std::vector<const PartCopy*>> alike;
    for (const PartCopy& copy : copies) {
      Shape key{copy.alignment(), copy.nest.run_bytes};
      for (const Axis& axis : copy.nest.axes)
        key.insert(key.end(), {axis.size, axis.from, axis.to});
      alike[key].push_back(&copy);
    }
    for (const auto& [key, members] : alike) {
      const Recipe<Kind> recipe = recipe_for(*members.front());
      for (std::size_t done = 0; done < members.size();) {
        done += add_job(recipe, std::span(members).subspan(done));
      }
    }
  }

  /// `ends` has every part.
  template <class Kernel>
  void run(Kernel kernel, const std::vector<Ends>& ends, cudaStream_t stream) {
    for (Launch& launch : launches_) {
      std::ranges::transform(launch.parts, launch.table.ends,
                             [&](std::size_t part) { return ends[part]; });
      cuda::launch_each(kernel, {launch.tasks, block_threads, stream}, launch.table);
    }
  }

 private:
  using Table = JobTable<Kind>;
  static_assert(sizeof(Table) <= most_argument_bytes && Table::most_loops >= most_dims + 2);

  struct Launch {
    Table table;
    std::vector<std::size_t> parts;
    int loops = 0;
    std::int64_t tasks = 0;

    [[nodiscard]] bool has_room(const Recipe<Kind>& recipe) const {
      return table.count < Table::most_jobs && std::ssize(parts) < Table::most_parts &&
             loops + std::ssize(recipe.loops) <= Table::most_loops;
    }
  };

  /// Returns how many of `members` the job takes.
  std::size_t add_job(const Recipe<Kind>& recipe, std::span<const PartCopy* const> members) {
    if (launches_.empty() || !launches_.back().has_room(recipe)) launches_.emplace_back();
    Launch& launch = launches_.back();
    members = members.first(std::min(members.size(), Table::most_parts - launch.parts.size()));
    launch.table.jobs[launch.table.count++] = {
        .first_task = launch.tasks,
        .parts = Loop({std::ssize(members)}),
        .first_part = static_cast<int>(launch.parts.size()),
        .first_loop = launch.loops,
        .end_loop = launch.loops + static_cast<int>(recipe.loops.size()),
        .shape = recipe.shape};
    for (const Axis& axis : recipe.loops) launch.table.loops[launch.loops++] = Loop(axis);
    for (const PartCopy* copy : members) launch.parts.push_back(copy->part);
    launch.tasks += recipe.tasks * std::ssize(members);
    return members.size();
  }

  std::vector<Launch> launches_;
};

}  // namespace kj::copy
