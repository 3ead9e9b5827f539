// MPI's profiling interface: these stand in for the library's functions, note on the counters which
// one the rank is in and what it sends, and call the library by its PMPI_ names.
#include <boost/preprocessor/repetition.hpp>
#include <string_view>
#include <tuple>

#include "worker/mpi/traffic.hpp"

namespace {

using kj::ranks::MpiCounters;
using kj::ranks::own_counters;

class Inside {
 public:
  explicit Inside(const MpiCounters::Name& name) { own_counters().call = name; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() { own_counters().call[0] = '\0'; }
};

// Ranks that disagree about the collectives need not hang, so the judge compares their lists.
void list_collective(MPI_Comm comm) {
  if (comm != MPI_COMM_WORLD) return;
  MpiCounters& counters = own_counters();
  ++counters.collectives;
  counters.last_collective = counters.call;
  for (const char letter : std::string_view(counters.call.data()))
    counters.collectives_hash = (counters.collectives_hash + letter) * 0x9e3779b97f4a7c15;
}

template <class... T>
std::tuple<T...> parameters_of(int (*)(T...));

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define PARAMETER(z, n, name) std::tuple_element_t<n, decltype(parameters_of(PMPI_##name))> a##n
#define ARGUMENTS(arity) BOOST_PP_ENUM_PARAMS(arity, a)

#define WRAP(name, arity, before)                         \
  int MPI_##name(BOOST_PP_ENUM(arity, PARAMETER, name)) { \
    const Inside inside({"MPI_" #name});                  \
    before;                                               \
    return PMPI_##name(ARGUMENTS(arity));                 \
  }

#define COUNTED(name, arity, rule) WRAP(name, arity, kj::ranks::traffic::rule(ARGUMENTS(arity)))
#define MAY_BLOCK(name, arity) COUNTED(name, arity, nothing)

#define ONE_COLLECTIVE(name, arity, rule)                                              \
  WRAP(name, arity, list_collective(std::get<MPI_Comm>(std::tuple(ARGUMENTS(arity)))); \
       kj::ranks::traffic::rule(ARGUMENTS(arity)))
#define COLLECTIVE(name, nonblocking, arity, rule) \
  ONE_COLLECTIVE(name, arity, rule) ONE_COLLECTIVE(nonblocking, BOOST_PP_INC(arity), rule)

#define PERSISTENT(name)                                                  \
  int MPI_##name(BOOST_PP_ENUM(7, PARAMETER, name)) {                     \
    const int code = PMPI_##name(ARGUMENTS(7));                           \
    if (code == MPI_SUCCESS) kj::ranks::traffic::send_init(ARGUMENTS(7)); \
    return code;                                                          \
  }

COUNTED(Send, 6, send)
COUNTED(Bsend, 6, send)
COUNTED(Rsend, 6, send)
COUNTED(Ssend, 6, send)
COUNTED(Isend, 7, send)
COUNTED(Ibsend, 7, send)
COUNTED(Irsend, 7, send)
COUNTED(Issend, 7, send)
COUNTED(Sendrecv, 12, sendrecv)
COUNTED(Sendrecv_replace, 9, sendrecv_replace)

PERSISTENT(Send_init)
PERSISTENT(Bsend_init)
PERSISTENT(Rsend_init)
PERSISTENT(Ssend_init)
COUNTED(Start, 1, start)
COUNTED(Startall, 2, startall)
COUNTED(Request_free, 1, request_free)

COUNTED(Put, 8, transfer)
COUNTED(Rput, 9, transfer)
COUNTED(Get, 8, transfer)
COUNTED(Rget, 9, transfer)
COUNTED(Accumulate, 9, accumulate)
COUNTED(Raccumulate, 10, accumulate)
COUNTED(Get_accumulate, 12, get_accumulate)
COUNTED(Rget_accumulate, 13, get_accumulate)

COLLECTIVE(Barrier, Ibarrier, 1, nothing)
COLLECTIVE(Bcast, Ibcast, 5, bcast)
COLLECTIVE(Gather, Igather, 8, gather)
COLLECTIVE(Gatherv, Igatherv, 9, gatherv)
COLLECTIVE(Scatter, Iscatter, 8, scatter)
COLLECTIVE(Scatterv, Iscatterv, 9, scatterv)
COLLECTIVE(Allgather, Iallgather, 7, alltoall)
COLLECTIVE(Allgatherv, Iallgatherv, 8, allgatherv)
COLLECTIVE(Alltoall, Ialltoall, 7, alltoall)
COLLECTIVE(Alltoallv, Ialltoallv, 9, alltoallv)
COLLECTIVE(Alltoallw, Ialltoallw, 9, alltoallw)
COLLECTIVE(Reduce, Ireduce, 7, reduce)
COLLECTIVE(Allreduce, Iallreduce, 6, allreduce)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, 6, reduce_scatter)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6, allreduce)
COLLECTIVE(Scan, Iscan, 6, scan)
COLLECTIVE(Exscan, Iexscan, 6, scan)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, 7, neighbor_alltoall)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, 8, neighbor_allgatherv)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, 7, neighbor_alltoall)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, 9, neighbor_alltoallv)
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, 9, neighbor_alltoallw)

MAY_BLOCK(Recv, 7)
MAY_BLOCK(Mrecv, 5)
MAY_BLOCK(Probe, 4)
MAY_BLOCK(Mprobe, 5)
MAY_BLOCK(Iprobe, 5)
MAY_BLOCK(Wait, 2)
MAY_BLOCK(Waitall, 3)
MAY_BLOCK(Waitany, 4)
MAY_BLOCK(Waitsome, 5)
MAY_BLOCK(Test, 3)
MAY_BLOCK(Testall, 4)
MAY_BLOCK(Testany, 5)
MAY_BLOCK(Testsome, 5)
MAY_BLOCK(Comm_dup, 2)
MAY_BLOCK(Comm_create, 3)
MAY_BLOCK(Comm_split, 4)
MAY_BLOCK(Comm_split_type, 5)
MAY_BLOCK(Cart_create, 6)
MAY_BLOCK(Cart_sub, 3)
MAY_BLOCK(Dist_graph_create_adjacent, 10)
MAY_BLOCK(Win_create, 6)
MAY_BLOCK(Win_allocate, 6)
MAY_BLOCK(Win_allocate_shared, 6)
MAY_BLOCK(Win_free, 1)
MAY_BLOCK(Win_fence, 2)
MAY_BLOCK(Win_start, 3)
MAY_BLOCK(Win_complete, 1)
MAY_BLOCK(Win_wait, 1)
MAY_BLOCK(Win_lock, 4)
MAY_BLOCK(Win_lock_all, 2)
MAY_BLOCK(Win_unlock, 2)
MAY_BLOCK(Win_unlock_all, 1)
MAY_BLOCK(Win_flush, 2)
MAY_BLOCK(Win_flush_all, 1)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
