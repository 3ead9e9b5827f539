// Which rank transforms which rows, in what steps, and which rows must travel for that.
//
// Pair k is rows k and H - k, for 0 < k < H/2. Pair 0 is row 0 and, for even H, row H/2.
#pragma once

#include <array>
#include <vector>

#include "distributed_irfft2/geometry.hpp"

namespace irfft2 {

/// The rows of each plane that go to, or come from, one other rank.
struct Parcel {
  int peer;
  Index start;              ///< The rows in the parcels before it.
  std::vector<Index> rows;  ///< Ascending, and counted from this rank's first.
  Index start_at_peer = 0;  ///< Of an outgoing one: its `start` among the peer's incoming.
};

struct RowSource {
  enum class Kind : std::uint8_t { zeros, held, received };

  Kind kind = Kind::zeros;
  Index parcel = 0;
  Index row = 0;  ///< In this rank's slice or in the parcel.
};

/// This rank's part in one band of pairs.
struct Band {
  std::vector<std::array<RowSource, 2>> sources;  ///< For each of its pairs: front and mirror.
  std::vector<Parcel> incoming, outgoing;
};

/// A step is one band of one group of planes. Large planes go singly and have several bands; small
/// ones have a single band.
class Schedule {
 public:
  /// A step has about `step_lines` pairs, and a band has a multiple of `lanes`.
  Schedule(const Geometry& geometry, Index step_lines, Index lanes);

  [[nodiscard]] Index group_planes() const { return group_planes_; }
  [[nodiscard]] Index band_pairs() const { return band_pairs_; }
  [[nodiscard]] const std::vector<Band>& bands() const { return bands_; }
  /// The pairs that `rank` transforms in `band`.
  [[nodiscard]] kj::Slice pairs_of(int rank, Index band) const;

 private:
  [[nodiscard]] kj::Slice pairs_of(int rank) const;
  void route_incoming(const Geometry& geometry);
  void route_outgoing(const Geometry& geometry);

  int ranks_;
  Index pairs_;
  Index group_planes_, band_pairs_;
  std::vector<Band> bands_;
};

}  // namespace irfft2
