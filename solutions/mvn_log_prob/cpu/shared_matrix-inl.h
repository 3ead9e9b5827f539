// Many samples to each matrix: a sample in each lane, and the matrix's entries broadcast.
//
// A task is a range of samples under a group of matrices. Groups have several matrices when those
// share samples (a mixture), which are then transposed once, or when their samples alternate
// in memory, where one pass for each matrix would visit every page or cache line many times.
#if defined(KJUDGE_MVN_SHARED_MATRIX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KJUDGE_MVN_SHARED_MATRIX_INL_H
#undef KJUDGE_MVN_SHARED_MATRIX_INL_H
#else
#define KJUDGE_MVN_SHARED_MATRIX_INL_H
#endif

#include <span>
#include <utility>

#include "log_probs-inl.h"
#include "short_events-inl.h"

HWY_BEFORE_NAMESPACE();
namespace mvn::HWY_NAMESPACE {

template <class T>
class SharedMatrix final : public Kernel<T> {
 public:
  explicit SharedMatrix(Plan plan)
      : plan_(std::move(plan)),
        loc_moves_(plan_.samples.moves(&Offsets::loc)),
        is_mixture_(plan_.matrices.count() > 1 && !plan_.matrices.moves(&Offsets::value) &&
                    !(loc_moves_ && plan_.matrices.moves(&Offsets::loc))),
        is_team_effort_(plan_.n >= 96 && !Factor<T>::is_read_in_place(plan_) &&
                        plan_.matrices.count() < 2 * plan_.threads),
        group_size_(choose_group_size()),
        groups_(divide_up(plan_.matrices.count(), group_size_)),
        pieces_(choose_pieces()),
        direct_rows_(choose_direct_rows()),
        workers_(plan_.threads) {
    const Index vectors = std::min(most_vectors, divide_up(plan_.samples.count(), lanes<T>));
    const Index tile_size = round_up(plan_.n, block_rows) * vectors * lanes<T>;
    for (Worker& worker : workers_) {
      worker.x = zeros<T>(tile_size);
      if (is_mixture_ || loc_moves_) worker.z = zeros<T>(tile_size);
      if (is_team_effort_ && &worker != workers_.data()) continue;
      for (Index m = 0; m < group_size_; ++m) worker.group.push_back({Factor<T>(plan_), {}});
    }
  }

  void run(const Data<T>& data) override {
    for (Worker& worker : workers_) worker.group_index = -1;
    if (is_team_effort_) {
      for (Index g = 0; g < groups_; ++g) {
        const Group group = take_group(workers_[0], data, g, plan_.threads);
        kj::for_each_task(plan_.threads, pieces_, [&](int thread, Index piece) {
          run_piece(workers_[thread], group, piece);
        });
      }
      return;
    }
    const Index items = groups_ * pieces_;
    const Index tasks = pieces_ > 1 ? items : std::min(items, plan_.tasks);
    kj::for_each_task(plan_.threads, tasks, [&](int thread, Index task) {
      Worker& worker = workers_[thread];
      for (Index item = items * task / tasks; item < items * (task + 1) / tasks; ++item) {
        run_piece(worker, take_group(worker, data, item / pieces_, 1), item % pieces_);
      }
    });
  }

 private:
  static constexpr Index largest_group = 32;

  struct Member {
    Factor<T> factor;
    Data<T> data;
  };
  using Group = std::span<const Member>;

  struct alignas(128) Worker {
    HWY_ALIGN T results[largest_group][most_vectors * lanes<T>];
    Bundle<T> bundles[most_vectors];
    Buffer<T> x, z;
    std::vector<Member> group;
    Index group_index;
  };

  [[nodiscard]] Index choose_group_size() const {
    const Axis& run = plan_.samples.inner();
    const bool lie_apart =
        run.step.out == 1 && (run.size == plan_.samples.count() || run.size * plan_.n >= 1 << 14);
    if (is_team_effort_ || (lie_apart && !is_mixture_)) return 1;
    // The group's factors stay in the second-level cache, and whole groups can go to each thread.
    constexpr Index cached_elements = (128 << 10) / sizeof(T);
    const Index fitting =
        std::clamp<Index>(cached_elements / (plan_.n * plan_.n), 1, largest_group);
    const bool is_worth_refactoring = plan_.samples.count() >= 16 * plan_.n;
    return std::min(fitting,
                    divide_up(plan_.matrices.count(), is_worth_refactoring ? 1 : plan_.threads));
  }

  // Into how many ranges a group's samples are cut. Each thread that takes one factors the group.
  [[nodiscard]] Index choose_pieces() const {
    const Index samples = plan_.samples.count();
    const Index groups_at_once = is_team_effort_ ? 1 : groups_;
    const Index for_balance = std::min(plan_.tasks / groups_at_once, samples / (24 * lanes<T>));
    const Index for_every_thread = divide_up(plan_.threads, groups_at_once);
    return std::min(std::max(for_balance, for_every_thread), divide_up(samples, lanes<T>));
  }

  Group take_group(Worker& worker, const Data<T>& data, Index index, int threads) const {
    const Index first = index * group_size_;
    const Index count = std::min(group_size_, plan_.matrices.count() - first);
    if (std::exchange(worker.group_index, index) != index) {
      for (Index m = 0; m < count; ++m) {
        Member& member = worker.group[m];
        member.data = data.at(plan_.matrices.at(first + m));
        member.factor.assign(member.data, threads);
      }
    }
    return Group(worker.group).first(count);
  }

  HWY_NOINLINE void run_piece(Worker& worker, Group group, Index piece) const {
    const Index count = plan_.samples.count();
    const Index vectors = divide_up(count, lanes<T>);
    const Index end = std::min(vectors * (piece + 1) / pieces_ * lanes<T>, count);
    Index begin = vectors * piece / pieces_ * lanes<T>;
    if (!has_short_events<T>(plan_)) {
      run_tiles(worker, group, begin, end);
      return;
    }
    while (begin < end) {
      const Cursor cursor(plan_.samples, begin);
      const Index length = std::min(cursor.left_in_run(), end - begin);
      if (length < lanes<T>) {
        run_tiles(worker, group, begin, begin + length);
      } else {
        for (const Member& member : group) {
          short_events(plan_, member.factor, member.data.at(cursor.offsets()), length);
        }
      }
      begin += length;
    }
  }

  // Samples that are a multiple of 1 KiB apart would drive each other from the first-level cache.
  [[nodiscard]] Index choose_direct_rows() const {
    const bool share_cache_sets = plan_.samples.inner().step.value * sizeof(T) % 1024 == 0;
    if (is_mixture_ || loc_moves_ || plan_.value_step != 1 || share_cache_sets) return 0;
    return plan_.n / block_rows * block_rows;
  }

  // For a tile under the whole group. Its matrices' samples may alternate.
  [[nodiscard]] Lookahead lookahead_at(Group group, const Offsets& tile, Index width) const {
    constexpr auto size = static_cast<Index>(sizeof(T));
    const Index n = plan_.n;
    const Index between = plan_.samples.inner().step.value;
    const Index spread = group.back().data.value - group[0].data.value;
    const Index row = (spread <= 2 * n * std::ssize(group) ? std::max<Index>(spread, 0) : 0) + n;
    const T* first = group[0].data.value + tile.value;
    Lookahead lookahead = plan_.value_step == 1
                              ? Lookahead(first, row * size, between * size, width)
                              : Lookahead(first, width * size, plan_.value_step * size, n);
    lookahead.spread_over(work_of_tile(n) * std::ssize(group));
    return lookahead;
  }

  HWY_NOINLINE void run_tiles(Worker& worker, Group group, Index begin, Index end) const {
    constexpr Index bytes_ahead = 4096;
    constexpr Index widest = most_vectors * lanes<T>;
    const Index sample_bytes = plan_.n * sizeof(T) * (is_mixture_ ? 1 : group.size());
    Cursor cursor(plan_.samples, begin);
    Cursor ahead(plan_.samples, begin + round_up(divide_up(bytes_ahead, sample_bytes), widest));
    for (Index left = divide_up(end - begin, lanes<T>); left > 0;) {
      // A tile of one vector has too few sums in flight, so 4 are cut as 2 and 2.
      const Index vectors = left == 4 ? 2 : std::min(left, most_vectors);
      for (Index v = 0; v < vectors; ++v) worker.bundles[v].take(cursor, end);
      Lookahead lookahead = lookahead_at(group, ahead.offsets(), vectors * lanes<T>);
      prefetch_results(group, ahead.offsets(), vectors * lanes<T>);
      ahead.advance(vectors * lanes<T>);
      for (std::size_t m = 0; m < group.size(); ++m) {
        if (!is_mixture_ || m == 0) load_tile(worker, group[m].data, vectors);
        const Samples<T> samples{worker.x.get(),      (is_mixture_ ? worker.z : worker.x).get(),
                                 worker.results[m],   direct_rows_,
                                 group[m].data.value, worker.bundles,
                                 &lookahead};
        if (vectors == 3) log_probs<T, 3>(plan_, group[m].factor, samples);
        if (vectors == 2) log_probs<T, 2>(plan_, group[m].factor, samples);
        if (vectors == 1) log_probs<T, 1>(plan_, group[m].factor, samples);
      }
      for (Index v = 0; v < vectors; ++v) store_results(worker, group, v);
      left -= vectors;
    }
  }

  HWY_INLINE void prefetch_results(Group group, const Offsets& tile, Index width) const {
    const Index between = plan_.samples.inner().step.out;
    if (between <= std::ssize(group)) return prefetch(group[0].data.out, tile.out, width * between);
    for (Index s = 0; s < width; ++s)
      prefetch(group[0].data.out, tile.out + s * between, std::ssize(group));
  }

  HWY_INLINE void load_tile(Worker& worker, const Data<T>& data, Index vectors) const {
    const Index n = plan_.n;
    if (direct_rows_ == n) return;
    const Index width = vectors * lanes<T>;
    const Index first = std::max<Index>(std::min(direct_rows_, n - block_lanes<T>), 0);
    T* x = worker.x.get();
    for (Index v = 0; v < vectors; ++v) {
      const Bundle<T>& bundle = worker.bundles[v];
      gather(data.value + bundle.base.value + first, bundle.value, plan_.value_step, n - first,
             x + first * width + v * lanes<T>, width);
    }
    clear(x + n * width, (round_up(n, block_rows) - n) * width);
    if (!loc_moves_) return;
    for (Index v = 0; v < vectors; ++v) {
      const Bundle<T>& bundle = worker.bundles[v];
      gather(data.loc + bundle.base.loc, bundle.loc, plan_.loc_step, n, &worker.z[v * lanes<T>],
             width);
    }
    subtract(worker.z.get(), n * width, x);
  }

  HWY_INLINE void store_results(const Worker& worker, Group group, Index v) const {
    const Bundle<T>& bundle = worker.bundles[v];
    const Axis& matrices = plan_.matrices.inner();
    std::size_t m = 0;
    // Where the output runs along the matrices, squares of results are transposed.
    if (bundle.is_regular && matrices.step.out == 1 && matrices.size == plan_.matrices.count()) {
      for (; m + lanes<T> <= group.size(); m += lanes<T>) {
        Index rows[lanes<T>];
        for (Index lane = 0; lane < lanes<T>; ++lane) rows[lane] = lane * most_vectors * lanes<T>;
        gather(worker.results[m] + v * lanes<T>, rows, 1, lanes<T>,
               group[m].data.out + bundle.base.out, plan_.samples.inner().step.out);
      }
    }
    for (; m < group.size(); ++m) {
      bundle.store(hn::Load(Tag<T>(), worker.results[m] + v * lanes<T>),
                   group[m].data.out + bundle.base.out);
    }
  }

  Plan plan_;
  bool loc_moves_;       // Samples of one matrix differ in loc.
  bool is_mixture_;      // All matrices see the same tile of samples.
  bool is_team_effort_;  // All threads factor one matrix at a time, and share it.
  Index group_size_, groups_, pieces_, direct_rows_;
  std::vector<Worker> workers_;
};

}  // namespace mvn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
