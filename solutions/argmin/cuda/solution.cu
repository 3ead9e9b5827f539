// argmin on a GPU, where reading the input is the limit.
//
// Threads follow the order of memory, along the lines (rows.cuh, short_rows.cuh) or across them
// (columns.cuh), with several 16-byte loads in flight where the strides allow and single elements
// otherwise. Narrow elements are compared several at a time. Lines too few to fill the GPU are cut
// into parts (plan.cuh), which a second kernel joins (best.cuh).
#include "columns.cuh"
#include "short_rows.cuh"

namespace argmin {
namespace {

using kj::cuda::launch;
using kj::cuda::launch_each;

class Solver {
 public:
  explicit Solver(const kj::Call& call)
      : lines_(lines_of(call)),
        across_(lines_.across, kj::cuda::stream_of(call)),
        columns_(are_columns(lines_)) {
    const Index outputs = call.output(0).count();
    if (outputs == 0) return;
    const Index width = packet_bytes / kj::element_bytes(call.input(0).dtype);
    const Index resident = resident_blocks * Index{kj::cuda::multiprocessor_count()};
    const auto split = columns_ ? split_columns : split_rows;
    packs_ = columns_ ? columns_pack(lines_, width) : lines_.along.step[0] == 1;
    single_ = split(lines_, across_.walk().count, 1, resident);
    packed_ = packs_ ? split(lines_, across_.walk().count, width, resident) : single_;
    const Index each = std::max(candidates_each(single_), candidates_each(packed_));
    if (each > 1) candidates_ = kj::cuda::Buffer<Candidate>(outputs * each);
  }

  template <class Bits>
  void run(const kj::Call& call) const {
    const kj::Tensor x = call.input(0);
    const auto output = call.output(0).view<Index>();
    if (output.count() == 0) return;
    const cudaStream_t stream = kj::cuda::stream_of(call);

    // Each row finds its own alignment, but columns need that of the input.
    const auto address = reinterpret_cast<std::uintptr_t>(x.data);
    const bool packed = packs_ && (address % packet_bytes == 0 || !columns_);
    const Split& split = packed ? packed_ : single_;
    const Results<Key<Bits>> results{output.data,
                                     reinterpret_cast<Best<Key<Bits>>*>(candidates_.get()),
                                     output.count(), candidates_each(split)};
    const Scan<Bits> scan{.x = static_cast<const Bits*>(x.data),
                          .order = Order<Bits>(x.dtype),
                          .whole = lines_.whole,
                          .along = lines_.along,
                          .across = across_.walk(),
                          .split = split,
                          .results = results};
    if (const auto tiles = row_tiles(lines_, address % sector_bytes == 0)) {
      const Index tasks = ceil_div(output.count(), tiles->rows);
      return launch_each(scan_short_rows<Bits>, {tasks, block_threads, stream}, scan, *tiles);
    }
    const kj::cuda::Grid grid{split.blocks, block_threads, stream};
    if (columns_) {
      launch(packed ? scan_columns<Bits, full_width<Bits>> : scan_columns<Bits, 1>, grid, scan);
    } else {
      launch(packed ? scan_rows<Bits, full_width<Bits>> : scan_rows<Bits, 1>, grid, scan);
    }

    if (results.each == 1) return;
    const int lanes =
        lanes_for(ceil_div(results.each, 2), block_threads / lanes_for(output.count(), 4));
    const Index blocks = ceil_div(output.count(), block_threads / lanes);
    launch(join_candidates<Key<Bits>>, {blocks, block_threads, stream}, results, lanes);
  }

 private:
  /// Has room for either size of key.
  using Candidate = Best<std::uint64_t>;

  Index candidates_each(const Split& split) const {
    return lines_.whole ? split.blocks : split.parts;
  }

  Lines lines_;
  kj::cuda::WalkTable<2> across_;
  bool columns_;
  bool packs_ = false;
  Split single_;
  Split packed_;
  kj::cuda::Buffer<Candidate> candidates_;
};

std::unique_ptr<Solver> prepare(const kj::Call& call) { return std::make_unique<Solver>(call); }

void run(const kj::Call& call) {
  by_size(call.input(0).dtype, [&](auto bits) { call.state<Solver>().run<decltype(bits)>(call); });
}

}  // namespace
}  // namespace argmin

int kj_prepare(kj_call* raw) { return kj::prepare(raw, argmin::prepare); }
int kj_run(const kj_call* raw) { return kj::guarded(raw, argmin::run); }
void kj_release(kj_call* raw) { kj::release<argmin::Solver>(raw); }
