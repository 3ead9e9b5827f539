// The CUDA copy engine of gathers and scatters. Memory bandwidth bounds it, or the link to another
// device, or for small tensors the cost of a launch. So each sector moves once, in coalesced words
// of 16 bytes: straight across where both sides allow it (runs.cuh), and otherwise through shared
// memory (tiles.cuh, interleave.cuh). Many parts share a launch. Kernels run where the whole lies,
// so what crosses a link is a part, which is usually dense.
#pragma once

#include "common/copy/interleave.cuh"
#include "common/copy/reach.cuh"
#include "common/copy/runs.cuh"
#include "common/copy/tiles.cuh"

namespace kj::copy {

template <Direction direction>
class CudaEngine {
 public:
  explicit CudaEngine(const Call& call) : reach_(call, direction) {
    for (const auto& [from, to] : reach_.partition().copies()) {
      copies_.push_back({copies_.size(), merge_dims(from, to, element_bytes())});
      offsets_.push_back(reach_.gathers() ? to.offset : from.offset);
    }
    ends_.resize(copies_.size());
    locate(call);  // Addresses are null as yet, so this plans for aligned tensors.
    plan();
  }

  void run(const Call& call) {
    if (locate(call)) plan();
    cudaStream_t stream = cuda::stream_of(call);
    reach_.with_parts(call, [&] {
      for (auto& interleaver : interleavers_) interleaver.run(ends_, stream);
      runs_.run(copy_runs, ends_, stream);
      with_word(element_bytes(),
                [&]<class Element>(Element) { tiles_.run(copy_tiles<Element>, ends_, stream); });
    });
  }

 private:
  [[nodiscard]] std::int64_t element_bytes() const { return reach_.partition().element_bytes; }

  /// Takes the call's addresses. True if that changes the alignment of any.
  bool locate(const Call& call) {
    bool has_changed = false;
    const auto take = [&](std::uintptr_t address, std::int64_t& bits) {
      const auto low = static_cast<std::int64_t>(address % sector_bytes);
      has_changed |= std::exchange(bits, low) != low;
      return reinterpret_cast<std::byte*>(address);
    };
    for (PartCopy& copy : copies_) {
      auto from = reinterpret_cast<std::uintptr_t>(reach_.part(call, copy.part));
      auto to = reinterpret_cast<std::uintptr_t>(reach_.whole(call)) + offsets_[copy.part];
      if (!reach_.gathers()) std::swap(from, to);
      ends_[copy.part] = {take(from, copy.from_bits), take(to, copy.to_bits)};
    }
    return has_changed;
  }

  void plan() {
    interleavers_.clear();
    std::vector<PartCopy> straight;
    std::vector<PartCopy> tiled;
    for (std::span<const PartCopy> rest = copies_; !rest.empty();) {
      const auto together = Interleaver<direction>::leading(rest, offsets_);
      if (together.empty()) {
        (tile_axes(rest.front(), element_bytes()) ? tiled : straight).push_back(rest.front());
      } else {
        interleavers_.emplace_back(together);
      }
      rest = rest.subspan(std::max<std::size_t>(together.size(), 1));
    }
    runs_ = Launches<Runs>(straight, runs_recipe);
    tiles_ = Launches<Tiles>(
        tiled, [&](const PartCopy& copy) { return tiles_recipe(copy, element_bytes()); });
  }

  Reach reach_;
  std::vector<PartCopy> copies_;
  Shape offsets_;  ///< Of the parts in the whole.
  std::vector<Ends> ends_;
  std::vector<Interleaver<direction>> interleavers_;
  Launches<Runs> runs_;
  Launches<Tiles> tiles_;
};

}  // namespace kj::copy
