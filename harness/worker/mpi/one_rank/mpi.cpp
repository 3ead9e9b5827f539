// MPI for a job of one rank: a collective is a copy, and a message can only go to its sender.
#include "mpi.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "base/system/clock.hpp"

struct ompi_communicator_t {};
struct ompi_op_t {};
struct ompi_info_t {};
struct ompi_errhandler_t {};
struct ompi_win_t {
  std::vector<char> memory;
  int unit;
};
struct ompi_datatype_t {
  std::size_t bytes;
};

/// A receive. A send is complete as soon as it starts.
struct ompi_request_t {
  MPI_Comm comm = nullptr;
  void* to = nullptr;
  std::size_t room = 0;
  MPI_Status status{MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_SUCCESS, 0, 0};
};

ompi_communicator_t ompi_mpi_comm_world, ompi_mpi_comm_self, ompi_mpi_comm_null;
ompi_datatype_t ompi_mpi_datatype_null{0}, ompi_mpi_byte{1}, ompi_mpi_char{1}, ompi_mpi_int{4},
    ompi_mpi_unsigned{4}, ompi_mpi_long{8}, ompi_mpi_unsigned_long{8}, ompi_mpi_long_long_int{8},
    ompi_mpi_int64_t{8}, ompi_mpi_float{4}, ompi_mpi_double{8}, ompi_mpi_c_float_complex{8},
    ompi_mpi_c_double_complex{16};
ompi_op_t ompi_mpi_op_sum, ompi_mpi_op_prod, ompi_mpi_op_min, ompi_mpi_op_max, ompi_mpi_op_land,
    ompi_mpi_op_lor;
ompi_request_t ompi_request_null;
ompi_info_t ompi_mpi_info_null;
ompi_errhandler_t ompi_mpi_errors_return;

namespace {

struct Message {
  MPI_Comm comm;
  int tag;
  std::vector<char> bytes;
};

// Each waits for the other, oldest first.
std::list<Message> sent;
std::list<MPI_Request> posted;

// As under Open MPI's default handler, an error ends the rank.
[[noreturn]] void die(const std::string& why) {
  std::fprintf(stderr, "MPI: %s\n", why.c_str());
  std::fflush(nullptr);
  _exit(1);
}

void require_own(int rank) {
  if (rank != 0) die("there is no rank " + std::to_string(rank));
}

void copy(const void* from, std::size_t bytes, void* to, std::size_t room) {
  if (bytes > room) die("a message is longer than the buffer that receives it");
  if (bytes > 0) std::memmove(to, from, bytes);
}

int copy_part(const void* from, int start, int count, MPI_Datatype type, void* to, int to_start,
              int to_count, MPI_Datatype to_type) {
  if (from != MPI_IN_PLACE && to != MPI_IN_PLACE) {
    copy(static_cast<const char*>(from) + start * type->bytes, count * type->bytes,
         static_cast<char*>(to) + to_start * to_type->bytes, to_count * to_type->bytes);
  }
  return MPI_SUCCESS;
}

// False if the receive is not for this message.
bool deliver(const Message& message, MPI_Request receive) {
  const int tag = receive->status.MPI_TAG;
  if (message.comm != receive->comm || (tag != MPI_ANY_TAG && tag != message.tag)) return false;
  copy(message.bytes.data(), message.bytes.size(), receive->to, receive->room);
  receive->status = {0, message.tag, MPI_SUCCESS, 0, message.bytes.size()};
  return true;
}

}  // namespace

int MPI_Init(int*, char***) { return MPI_SUCCESS; }
int MPI_Finalize() { return MPI_SUCCESS; }
int MPI_Abort(MPI_Comm, int code) { die("it called MPI_Abort with code " + std::to_string(code)); }
double MPI_Wtime() { return kj::now_s(); }

int MPI_Initialized(int* flag) {
  *flag = 1;
  return MPI_SUCCESS;
}

int MPI_Finalized(int* flag) {
  *flag = 0;
  return MPI_SUCCESS;
}

int MPI_Error_string(int code, char* text, int* length) {
  *length = std::snprintf(text, MPI_MAX_ERROR_STRING, "MPI error %d", code);
  return MPI_SUCCESS;
}

int MPI_Type_size(MPI_Datatype type, int* size) {
  *size = static_cast<int>(type->bytes);
  return MPI_SUCCESS;
}

MPI_Comm MPI_Comm_f2c(MPI_Fint comm) {
  return comm == 0 ? MPI_COMM_WORLD : comm == 1 ? MPI_COMM_SELF : MPI_COMM_NULL;
}

int MPI_Comm_rank(MPI_Comm, int* rank) {
  *rank = 0;
  return MPI_SUCCESS;
}

int MPI_Comm_size(MPI_Comm, int* size) {
  *size = 1;
  return MPI_SUCCESS;
}

int MPI_Comm_split(MPI_Comm, int color, int, MPI_Comm* made) {
  *made = color == MPI_UNDEFINED ? MPI_COMM_NULL : new ompi_communicator_t;
  return MPI_SUCCESS;
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) { return MPI_Comm_split(comm, 0, 0, made); }

int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info, MPI_Comm* made) {
  return MPI_Comm_split(comm, kind, key, made);
}

int MPI_Win_allocate_shared(MPI_Aint bytes, int unit, MPI_Info, MPI_Comm, void* base,
                            MPI_Win* made) {
  *made = new ompi_win_t{std::vector<char>(bytes), unit};
  return MPI_Win_shared_query(*made, 0, &bytes, &unit, base);
}

int MPI_Win_shared_query(MPI_Win window, int, MPI_Aint* bytes, int* unit, void* base) {
  *bytes = std::ssize(window->memory);
  *unit = window->unit;
  *static_cast<void**>(base) = window->memory.data();
  return MPI_SUCCESS;
}

int MPI_Win_fence(int, MPI_Win) { return MPI_SUCCESS; }

int MPI_Win_free(MPI_Win* window) {
  delete std::exchange(*window, nullptr);
  return MPI_SUCCESS;
}

int MPI_Comm_free(MPI_Comm* comm) {
  if (*comm == MPI_COMM_WORLD || *comm == MPI_COMM_SELF || *comm == MPI_COMM_NULL)
    die("a predefined communicator cannot be freed");
  delete *comm;
  *comm = MPI_COMM_NULL;
  return MPI_SUCCESS;
}

int MPI_Comm_set_errhandler(MPI_Comm, MPI_Errhandler) { return MPI_SUCCESS; }

int MPI_Send(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  if (peer == MPI_PROC_NULL) return MPI_SUCCESS;
  require_own(peer);
  const auto* bytes = static_cast<const char*>(from);
  Message message{comm, tag, {bytes, bytes + count * type->bytes}};
  const auto taker =
      std::ranges::find_if(posted, [&](MPI_Request receive) { return deliver(message, receive); });
  if (taker == posted.end()) {
    sent.push_back(std::move(message));
  } else {
    posted.erase(taker);
  }
  return MPI_SUCCESS;
}

int MPI_Isend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  *request = MPI_REQUEST_NULL;
  return MPI_Send(from, count, type, peer, tag, comm);
}

int MPI_Issend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request* request) {
  return MPI_Isend(from, count, type, peer, tag, comm, request);
}

int MPI_Irecv(void* to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  *request = new ompi_request_t{comm, to, count * type->bytes, {peer, tag, MPI_SUCCESS, 0, 0}};
  if (peer == MPI_PROC_NULL) return MPI_SUCCESS;
  if (peer != MPI_ANY_SOURCE) require_own(peer);
  const auto taken = std::ranges::find_if(
      sent, [&](const Message& message) { return deliver(message, *request); });
  if (taken == sent.end()) {
    posted.push_back(*request);
  } else {
    sent.erase(taken);
  }
  return MPI_SUCCESS;
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  if (std::ranges::count(posted, *request) > 0) die("it waits for a message that was never sent");
  if (status != MPI_STATUS_IGNORE) *status = (*request)->status;
  if (*request != MPI_REQUEST_NULL) delete *request;
  *request = MPI_REQUEST_NULL;
  return MPI_SUCCESS;
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  for (int i = 0; i < count; ++i)
    MPI_Wait(&requests[i], statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i]);
  return MPI_SUCCESS;
}

int MPI_Recv(void* to, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
             MPI_Status* status) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(to, count, type, peer, tag, comm, &request);
  return MPI_Wait(&request, status);
}

int MPI_Sendrecv(const void* from, int count, MPI_Datatype type, int target, int tag, void* to,
                 int to_count, MPI_Datatype to_type, int source, int to_tag, MPI_Comm comm,
                 MPI_Status* status) {
  MPI_Send(from, count, type, target, tag, comm);
  return MPI_Recv(to, to_count, to_type, source, to_tag, comm, status);
}

int MPI_Get_count(const MPI_Status* status, MPI_Datatype type, int* count) {
  *count = static_cast<int>(status->bytes / type->bytes);
  return MPI_SUCCESS;
}

int MPI_Barrier(MPI_Comm) { return MPI_SUCCESS; }

int MPI_Bcast(void*, int, MPI_Datatype, int root, MPI_Comm) {
  require_own(root);
  return MPI_SUCCESS;
}

int MPI_Allgather(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                  MPI_Datatype to_type, MPI_Comm) {
  return copy_part(from, 0, count, type, to, 0, to_count, to_type);
}

int MPI_Iallgather(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                   MPI_Datatype to_type, MPI_Comm comm, MPI_Request* request) {
  *request = MPI_REQUEST_NULL;
  return MPI_Allgather(from, count, type, to, to_count, to_type, comm);
}

int MPI_Allgatherv(const void* from, int count, MPI_Datatype type, void* to, const int* to_counts,
                   const int* to_starts, MPI_Datatype to_type, MPI_Comm) {
  return copy_part(from, 0, count, type, to, to_starts[0], to_counts[0], to_type);
}

int MPI_Alltoall(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                 MPI_Datatype to_type, MPI_Comm comm) {
  return MPI_Allgather(from, count, type, to, to_count, to_type, comm);
}

int MPI_Alltoallv(const void* from, const int* counts, const int* starts, MPI_Datatype type,
                  void* to, const int* to_counts, const int* to_starts, MPI_Datatype to_type,
                  MPI_Comm) {
  if (from == MPI_IN_PLACE) return MPI_SUCCESS;
  return copy_part(from, starts[0], counts[0], type, to, to_starts[0], to_counts[0], to_type);
}

int MPI_Gather(const void* from, int count, MPI_Datatype type, void* to, int to_count,
               MPI_Datatype to_type, int root, MPI_Comm comm) {
  require_own(root);
  return MPI_Allgather(from, count, type, to, to_count, to_type, comm);
}

int MPI_Scatter(const void* from, int count, MPI_Datatype type, void* to, int to_count,
                MPI_Datatype to_type, int root, MPI_Comm comm) {
  return MPI_Gather(from, count, type, to, to_count, to_type, root, comm);
}

int MPI_Reduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op, int root,
               MPI_Comm comm) {
  return MPI_Gather(from, count, type, to, count, type, root, comm);
}

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  return MPI_Reduce(from, to, count, type, op, 0, comm);
}
