#include "schedule.hpp"

#include <algorithm>

namespace irfft2 {
namespace {

// Slices of the pairs go to ranks 0, P - 1, 1, P - 2 and so on. With even slices of rows, each rank
// then already holds one row of each of its pairs.
int turn_of(int rank, int ranks) { return 2 * rank < ranks ? 2 * rank : 2 * (ranks - rank) - 1; }
int rank_at(int turn, int ranks) { return turn % 2 == 0 ? turn / 2 : ranks - 1 - turn / 2; }

// H, which is no row, where pair 0 has no second row.
std::array<Index, 2> rows_of_pair(Index pair, Index height) {
  return {pair, pair == 0 && height % 2 == 0 ? height / 2 : height - pair};
}
Index pair_of_row(Index row, Index height) {
  return 2 * row == height ? 0 : std::min(row, height - row);
}

Index find_parcel(const std::vector<Parcel>& parcels, int peer) {
  return std::ranges::find(parcels, peer, &Parcel::peer) - parcels.begin();
}

void add_row(std::vector<Parcel>& parcels, int peer, Index row) {
  const Index parcel = find_parcel(parcels, peer);
  if (parcel == std::ssize(parcels)) parcels.push_back({peer, 0, {}});
  parcels[parcel].rows.push_back(row);
}

void seal(std::vector<Parcel>& parcels) {
  std::ranges::sort(parcels, {}, &Parcel::peer);
  Index start = 0;
  for (Parcel& parcel : parcels) {
    std::ranges::sort(parcel.rows);
    parcel.start = start;
    start += std::ssize(parcel.rows);
  }
}

}  // namespace

Schedule::Schedule(const Geometry& geometry, Index step_lines, Index lanes)
    : ranks_(geometry.ranks), pairs_(divide_up(geometry.height, 2)) {
  const Index most_pairs = divide_up(pairs_, ranks_);
  const Index even_band = divide_up(most_pairs, divide_up(most_pairs, step_lines));
  band_pairs_ = std::min(divide_up(even_band, lanes) * lanes, most_pairs);
  group_planes_ = std::max<Index>(std::min(step_lines / most_pairs, geometry.planes), 1);
  bands_.resize(divide_up(most_pairs, band_pairs_));
  route_incoming(geometry);
  route_outgoing(geometry);
}

kj::Slice Schedule::pairs_of(int rank) const {
  return kj::slice_of(pairs_, turn_of(rank, ranks_), ranks_);
}

kj::Slice Schedule::pairs_of(int rank, Index band) const {
  const kj::Slice all = pairs_of(rank);
  const Index before = std::min(band * band_pairs_, all.size);
  return {all.begin + before, std::min(band_pairs_, all.size - before)};
}

void Schedule::route_incoming(const Geometry& g) {
  const Index first_row = g.rows_of(g.rank).begin;
  const auto holder_of = [&](Index row) { return kj::owner_of(row, g.input_rows, g.ranks); };
  const auto counts = [&](Index row) { return row < g.rows && g.columns > 0; };
  for (Index b = 0; b < std::ssize(bands_); ++b) {
    Band& band = bands_[b];
    const kj::Slice pairs = pairs_of(g.rank, b);
    for (Index pair = pairs.begin; pair < pairs.end(); ++pair) {
      for (const Index row : rows_of_pair(pair, g.height)) {
        if (counts(row) && holder_of(row) != g.rank) {
          add_row(band.incoming, holder_of(row), row - first_row);
        }
      }
    }
    seal(band.incoming);

    const auto source_of = [&](Index row) -> RowSource {
      if (!counts(row)) return {};
      if (holder_of(row) == g.rank) return {RowSource::Kind::held, 0, row - first_row};
      const Index parcel = find_parcel(band.incoming, holder_of(row));
      const std::vector<Index>& rows = band.incoming[parcel].rows;
      return {RowSource::Kind::received, parcel,
              std::ranges::lower_bound(rows, row - first_row) - rows.begin()};
    };
    for (Index pair = pairs.begin; pair < pairs.end(); ++pair) {
      const auto [front, mirror] = rows_of_pair(pair, g.height);
      band.sources.push_back({source_of(front), source_of(mirror)});
    }
  }
}

void Schedule::route_outgoing(const Geometry& g) {
  if (g.columns == 0) return;
  const kj::Slice held = g.rows_of(g.rank);
  for (Index row = held.begin; row < held.end(); ++row) {
    const Index pair = pair_of_row(row, g.height);
    const int peer = rank_at(kj::owner_of(pair, pairs_, ranks_), ranks_);
    if (peer == g.rank) continue;
    add_row(bands_[(pair - pairs_of(peer).begin) / band_pairs_].outgoing, peer, row - held.begin);
  }
  for (Index b = 0; b < std::ssize(bands_); ++b) {
    seal(bands_[b].outgoing);
    for (Parcel& parcel : bands_[b].outgoing) {
      // The peer's parcels are in the order of their senders, who hold the rows in order.
      const kj::Slice theirs = g.rows_of(parcel.peer);
      const kj::Slice pairs = pairs_of(parcel.peer, b);
      for (Index pair = pairs.begin; pair < pairs.end(); ++pair) {
        for (const Index row : rows_of_pair(pair, g.height))
          parcel.start_at_peer += row < held.begin && (row < theirs.begin || row >= theirs.end());
      }
    }
  }
}

}  // namespace irfft2
