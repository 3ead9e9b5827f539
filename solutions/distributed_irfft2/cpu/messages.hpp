// Nonblocking sends and receives that are waited for together.
#pragma once

#include <utility>
#include <vector>

#include "distributed_irfft2/geometry.hpp"

namespace irfft2 {

/// What a rank works on between exchanges: little enough for the cache, but enough for messages of
/// a useful size.
inline Index step_bytes(const Geometry& g) {
  return std::max(g.threads * (Index{512} << 10), g.ranks * (Index{32} << 10));
}

/// The source and the target in round `distance` of an all-to-all, counted from 1. Each rank starts
/// with its neighbour, so that no rank is everyone's first.
inline std::pair<int, int> partners_at(int distance, const Geometry& g) {
  return {(g.rank + g.ranks - distance) % g.ranks, (g.rank + distance) % g.ranks};
}

/// Empty messages are not sent, so a lone rank makes no MPI call.
class Messages {
 public:
  enum class Tag : std::uint8_t { rows, columns };

  explicit Messages(MPI_Comm comm) : comm_(comm) {}

  template <class T>
  void send(const T* data, Index count, int peer, Tag tag) {
    if (count == 0) return;
    MPI_Isend(data, static_cast<int>(count), mpi_type<T>(), peer, static_cast<int>(tag), comm_,
              &requests_.emplace_back());
  }

  template <class T>
  void receive(T* data, Index count, int peer, Tag tag) {
    if (count == 0) return;
    MPI_Irecv(data, static_cast<int>(count), mpi_type<T>(), peer, static_cast<int>(tag), comm_,
              &requests_.emplace_back());
  }

  /// For the sends too: a transport that needs the sender's help would otherwise keep the peer
  /// waiting while this rank computes.
  void wait() {
    if (requests_.empty()) return;
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
  }

 private:
  MPI_Comm comm_;
  std::vector<MPI_Request> requests_;
};

}  // namespace irfft2
