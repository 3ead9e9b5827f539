// What an MPI call sends. Each function takes the leading arguments of the calls that it serves.
// A collective counts as if each rank sent every other rank its part directly, so the figures are
// the solution's own and do not change with the library's choice of algorithm.
#pragma once

#include <mpi.h>

#include <map>
#include <vector>

#include "worker/mpi/mpi_counters.hpp"

namespace kj::ranks::traffic {

using Buffer = const void*;
using Counts = const int*;

inline std::int64_t bytes_of(int count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count > 0 && type != MPI_DATATYPE_NULL) PMPI_Type_size_x(type, &size);
  return count * size;
}

inline void add_message(std::int64_t bytes) {
  own_counters().bytes_sent += bytes;
  ++own_counters().messages_sent;
}

/// The ranks that one can address through a communicator.
struct Peers {
  explicit Peers(MPI_Comm comm) {
    int is_inter = 0;
    PMPI_Comm_test_inter(comm, &is_inter);
    if (is_inter != 0) {
      PMPI_Comm_remote_size(comm, &size);
    } else {
      PMPI_Comm_size(comm, &size);
      PMPI_Comm_rank(comm, &self);
    }
  }

  [[nodiscard]] bool is_other(int rank) const { return rank >= 0 && rank != self; }

  /// Sends `bytes_for(rank)` to each of the others, unless that is nothing.
  void each(const auto& bytes_for) const {
    for (int rank = 0; rank < size; ++rank) {
      if (const std::int64_t bytes = rank == self ? 0 : bytes_for(rank); bytes > 0)
        add_message(bytes);
    }
  }
  void all(std::int64_t bytes) const {
    each([&](int) { return bytes; });
  }
  void one(int rank, std::int64_t bytes) const {
    if (is_other(rank) && bytes > 0) add_message(bytes);
  }

  int size = 0;
  int self = MPI_ROOT;  // As the root of a collective names itself to another group.
};

void nothing(auto...) {}

// Point to point. An empty message is a message.

void send(Buffer, int count, MPI_Datatype type, int to, int, MPI_Comm comm, auto...) {
  if (Peers(comm).is_other(to)) add_message(bytes_of(count, type));
}
inline void sendrecv(Buffer data, int count, MPI_Datatype type, int to, int tag, Buffer, int,
                     MPI_Datatype, int, int, MPI_Comm comm, MPI_Status*) {
  send(data, count, type, to, tag, comm);
}
inline void sendrecv_replace(Buffer data, int count, MPI_Datatype type, int to, int tag, int, int,
                             MPI_Comm comm, MPI_Status*) {
  send(data, count, type, to, tag, comm);
}

inline std::map<MPI_Request, std::int64_t> persistent_bytes;

inline void send_init(Buffer, int count, MPI_Datatype type, int to, int, MPI_Comm comm,
                      MPI_Request* request) {
  if (Peers(comm).is_other(to)) persistent_bytes[*request] = bytes_of(count, type);
}
inline void start(MPI_Request* request) {
  if (const auto found = persistent_bytes.find(*request); found != persistent_bytes.end())
    add_message(found->second);
}
inline void startall(int count, MPI_Request* requests) {
  for (int i = 0; i < count; ++i) start(requests + i);
}
inline void request_free(MPI_Request* request) { persistent_bytes.erase(*request); }

// One-sided. A get is charged to the rank that asks for it.

void transfer(Buffer, int count, MPI_Datatype type, int target, MPI_Aint, int, MPI_Datatype,
              MPI_Win window, auto...) {
  MPI_Group group = MPI_GROUP_NULL;
  int self = 0;
  PMPI_Win_get_group(window, &group);
  PMPI_Group_rank(group, &self);
  PMPI_Group_free(&group);
  if (target >= 0 && target != self) add_message(bytes_of(count, type));
}
void accumulate(Buffer data, int count, MPI_Datatype type, int target, MPI_Aint at, int,
                MPI_Datatype, MPI_Op, MPI_Win window, auto...) {
  transfer(data, count, type, target, at, count, type, window);
}
void get_accumulate(Buffer data, int, MPI_Datatype, Buffer, int count, MPI_Datatype type,
                    int target, MPI_Aint at, int, MPI_Datatype, MPI_Op, MPI_Win window, auto...) {
  transfer(data, count, type, target, at, count, type, window);
}

// Collectives.

void bcast(Buffer, int count, MPI_Datatype type, int root, MPI_Comm comm, auto...) {
  if (const Peers peers(comm); root == peers.self) peers.all(bytes_of(count, type));
}
void gather(Buffer, int count, MPI_Datatype type, Buffer, int, MPI_Datatype, int root,
            MPI_Comm comm, auto...) {
  if (const Peers peers(comm); peers.is_other(root)) peers.one(root, bytes_of(count, type));
}
void gatherv(Buffer data, int count, MPI_Datatype type, Buffer, Counts, Counts, MPI_Datatype,
             int root, MPI_Comm comm, auto...) {
  gather(data, count, type, data, count, type, root, comm);
}
void reduce(Buffer data, Buffer, int count, MPI_Datatype type, MPI_Op, int root, MPI_Comm comm,
            auto...) {
  gather(data, count, type, data, count, type, root, comm);
}
void scatter(Buffer data, int count, MPI_Datatype type, Buffer, int, MPI_Datatype, int root,
             MPI_Comm comm, auto...) {
  bcast(data, count, type, root, comm);
}
void scatterv(Buffer, Counts counts, Counts, MPI_Datatype type, Buffer, int, MPI_Datatype, int root,
              MPI_Comm comm, auto...) {
  if (const Peers peers(comm); root == peers.self)
    peers.each([&](int rank) { return bytes_of(counts[rank], type); });
}
/// An all-gather too.
void alltoall(Buffer data, int count, MPI_Datatype type, Buffer, int in_count, MPI_Datatype in_type,
              MPI_Comm comm, auto...) {
  Peers(comm).all(data == MPI_IN_PLACE ? bytes_of(in_count, in_type) : bytes_of(count, type));
}
void allgatherv(Buffer data, int count, MPI_Datatype type, Buffer, Counts in_counts, Counts,
                MPI_Datatype in_type, MPI_Comm comm, auto...) {
  const Peers peers(comm);
  peers.all(data == MPI_IN_PLACE ? bytes_of(in_counts[peers.self], in_type)
                                 : bytes_of(count, type));
}
void alltoallv(Buffer data, Counts counts, Counts, MPI_Datatype type, Buffer, Counts in_counts,
               Counts, MPI_Datatype in_type, MPI_Comm comm, auto...) {
  Peers(comm).each([&](int rank) {
    return data == MPI_IN_PLACE ? bytes_of(in_counts[rank], in_type) : bytes_of(counts[rank], type);
  });
}
void alltoallw(Buffer data, Counts counts, Counts, const MPI_Datatype* types, Buffer,
               Counts in_counts, Counts, const MPI_Datatype* in_types, MPI_Comm comm, auto...) {
  Peers(comm).each([&](int rank) {
    return data == MPI_IN_PLACE ? bytes_of(in_counts[rank], in_types[rank])
                                : bytes_of(counts[rank], types[rank]);
  });
}
/// A reduce-scatter of equal blocks too.
void allreduce(Buffer, Buffer, int count, MPI_Datatype type, MPI_Op, MPI_Comm comm, auto...) {
  Peers(comm).all(bytes_of(count, type));
}
void reduce_scatter(Buffer, Buffer, Counts counts, MPI_Datatype type, MPI_Op, MPI_Comm comm,
                    auto...) {
  int own_size = 0;  // Between two groups, `counts` is as long as one's own.
  PMPI_Comm_size(comm, &own_size);
  Peers(comm).each([&](int rank) { return rank < own_size ? bytes_of(counts[rank], type) : 0; });
}
void scan(Buffer, Buffer, int count, MPI_Datatype type, MPI_Op, MPI_Comm comm, auto...) {
  const Peers peers(comm);
  peers.each([&](int rank) { return rank > peers.self ? bytes_of(count, type) : 0; });
}

// Collectives on a topology.

inline std::vector<int> neighbours_of(MPI_Comm comm) {
  std::vector<int> out;
  int kind = MPI_UNDEFINED, count = 0;
  PMPI_Topo_test(comm, &kind);
  if (kind == MPI_CART) {
    PMPI_Cartdim_get(comm, &count);
    out.resize(2 * count);
    for (int d = 0; d < count; ++d) PMPI_Cart_shift(comm, d, 1, &out[2 * d], &out[2 * d + 1]);
  } else if (kind == MPI_GRAPH) {
    PMPI_Graph_neighbors_count(comm, Peers(comm).self, &count);
    out.resize(count);
    if (count > 0) PMPI_Graph_neighbors(comm, Peers(comm).self, count, out.data());
  } else if (kind == MPI_DIST_GRAPH) {
    int in_count = 0, is_weighted = 0;
    PMPI_Dist_graph_neighbors_count(comm, &in_count, &count, &is_weighted);
    std::vector<int> unused(in_count + count + 1);
    out.resize(count);
    PMPI_Dist_graph_neighbors(comm, in_count, unused.data(), unused.data(), count, out.data(),
                              unused.data());
  }
  return out;
}

void to_neighbours(MPI_Comm comm, const auto& bytes_for) {
  const Peers peers(comm);
  for (int i = 0; const int rank : neighbours_of(comm)) peers.one(rank, bytes_for(i++));
}
/// An all-gather too.
void neighbor_alltoall(Buffer, int count, MPI_Datatype type, Buffer, int, MPI_Datatype,
                       MPI_Comm comm, auto...) {
  to_neighbours(comm, [&](int) { return bytes_of(count, type); });
}
void neighbor_allgatherv(Buffer, int count, MPI_Datatype type, Buffer, Counts, Counts, MPI_Datatype,
                         MPI_Comm comm, auto...) {
  to_neighbours(comm, [&](int) { return bytes_of(count, type); });
}
void neighbor_alltoallv(Buffer, Counts counts, Counts, MPI_Datatype type, Buffer, Counts, Counts,
                        MPI_Datatype, MPI_Comm comm, auto...) {
  to_neighbours(comm, [&](int i) { return bytes_of(counts[i], type); });
}
void neighbor_alltoallw(Buffer, Counts counts, const MPI_Aint*, const MPI_Datatype* types, Buffer,
                        Counts, const MPI_Aint*, const MPI_Datatype*, MPI_Comm comm, auto...) {
  to_neighbours(comm, [&](int i) { return bytes_of(counts[i], types[i]); });
}

}  // namespace kj::ranks::traffic
