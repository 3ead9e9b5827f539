// NCCL's sends, receives and all-gather over MPI, for a communicator of all the processes. A send
// never ends before its receive starts, so an exchange that lacks its group hangs, as NCCL's may.
#include <mpi.h>
#include <nccl.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "emulator/libraries/staging.hpp"

using namespace kj::emulator;

struct ncclComm {
  MPI_Comm mpi;
  int rank, ranks;
};

namespace {

enum class Kind { send, receive, all_gather };

struct Operation {
  Kind kind;
  const void* from;
  void* to;
  int bytes;
  int peer;
  ncclComm_t communicator;
  cudaStream_t stream;
  std::vector<std::byte> outgoing{}, incoming{};
};

auto& communicators = *new std::set<ncclComm_t>;  // A solution's static destructors may still call.
thread_local int group_depth = 0;
thread_local ncclResult_t group_error = ncclSuccess;
thread_local std::vector<Operation> queued;

ncclResult_t check_communicator(const char* call, ncclComm_t communicator) {
  return communicators.contains(communicator)
             ? ncclSuccess
             : refused(call, "there is no such communicator", ncclInvalidArgument);
}

int start(Operation& operation, MPI_Request* request) {
  const MPI_Comm mpi = operation.communicator->mpi;
  void* outgoing = operation.outgoing.data();
  void* incoming = operation.incoming.data();
  const int bytes = operation.bytes;
  if (operation.kind == Kind::send)
    return MPI_Issend(outgoing, bytes, MPI_BYTE, operation.peer, 0, mpi, request);
  if (operation.kind == Kind::receive)
    return MPI_Irecv(incoming, bytes, MPI_BYTE, operation.peer, 0, mpi, request);
  return MPI_Iallgather(outgoing, bytes, MPI_BYTE, incoming, bytes, MPI_BYTE, mpi, request);
}

// The call ends with the copy, so that other host threads can use CUDA while this one waits for
// MPI.
bool stage_for_nccl(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  const LibraryCall work("NCCL", stream);
  return stage(to, from, bytes, stream);
}

ncclResult_t run_queued() {
  std::vector<Operation> operations = std::exchange(queued, {});
  for (Operation& operation : operations) {
    const std::size_t pieces =
        operation.kind == Kind::all_gather ? operation.communicator->ranks : 1;
    operation.outgoing.resize(operation.kind == Kind::receive ? 0 : operation.bytes);
    operation.incoming.resize(operation.kind == Kind::send ? 0 : operation.bytes * pieces);
    if (!stage_for_nccl(operation.outgoing.data(), operation.from, operation.outgoing.size(),
                        operation.stream)) {
      return ncclUnhandledCudaError;
    }
  }
  std::vector<MPI_Request> requests(operations.size(), MPI_REQUEST_NULL);
  ncclResult_t result = ncclSuccess;
  for (std::size_t i = 0; i < operations.size(); ++i) {
    if (start(operations[i], &requests[i]) != MPI_SUCCESS) result = ncclSystemError;
  }
  for (std::size_t i = 0; i < operations.size(); ++i) {
    const Operation& operation = operations[i];
    MPI_Status status;
    const bool whole = MPI_Wait(&requests[i], &status) == MPI_SUCCESS;
    int received = operation.bytes;
    if (whole && operation.kind == Kind::receive) MPI_Get_count(&status, MPI_BYTE, &received);
    if (!whole || received != operation.bytes) {
      result = refused("an NCCL exchange", "the two sides' sizes differ", ncclInvalidUsage);
    } else if (!stage_for_nccl(operation.to, operation.incoming.data(), operation.incoming.size(),
                               operation.stream)) {
      result = ncclUnhandledCudaError;
    }
  }
  return result;
}

std::size_t size_of(ncclDataType_t type) {
  // In the enum's order: int8, uint8, int32, uint32, int64, uint64, half, float, double, bfloat16,
  // and the two 8-bit floats.
  constexpr std::array<std::size_t, 12> sizes{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  return static_cast<std::size_t>(type) < sizes.size() ? sizes[type] : 0;
}

ncclResult_t check_operation(const char* call, const Operation& operation, std::size_t count,
                             ncclDataType_t type) {
  if (check_communicator(call, operation.communicator) != ncclSuccess) return ncclInvalidArgument;
  if (size_of(type) == 0) return refused(call, "unknown data type", ncclInvalidArgument);
  if (operation.peer < 0 || operation.peer >= operation.communicator->ranks) {
    return refused(call, "there is no such peer", ncclInvalidArgument);
  }
  if (count > 0 && ((operation.kind != Kind::receive && !is_reachable(operation.from)) ||
                    (operation.kind != Kind::send && !is_reachable(operation.to)))) {
    return refused(call, "a buffer is not on this device", ncclInvalidArgument);
  }
  if (group_depth == 0 && operation.kind != Kind::all_gather &&
      operation.peer == operation.communicator->rank) {
    return refused(call, "a rank can exchange with itself only inside a group", ncclInvalidUsage);
  }
  if (count > INT_MAX / size_of(type)) {
    report_not_emulated("an NCCL message of 2 GiB or more");
    return ncclInternalError;
  }
  return ncclSuccess;
}

ncclResult_t enqueue(const char* call, Operation operation, std::size_t count,
                     ncclDataType_t type) {
  if (const ncclResult_t error = check_operation(call, operation, count, type);
      error != ncclSuccess) {
    if (group_depth > 0) group_error = error;
    return error;
  }
  operation.bytes = static_cast<int>(count * size_of(type));
  queued.push_back(std::move(operation));
  return group_depth == 0 ? run_queued() : ncclSuccess;
}

bool on_every_rank(bool holds, MPI_Comm mpi) {
  int all = static_cast<int>(holds);
  MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, mpi);
  return all != 0;
}

// Device i is taken for the same GPU in every process of a host.
bool has_own_device(MPI_Comm mpi) {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(mpi, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  int neighbours = 0;
  MPI_Comm_size(host, &neighbours);
  const int device = device_now();
  std::vector<int> devices(neighbours);
  MPI_Allgather(&device, 1, MPI_INT, devices.data(), 1, MPI_INT, host);
  MPI_Comm_free(&host);
  return std::ranges::count(devices, device) == 1;
}

// Why these ranks can't make a communicator, or null. Every rank gets the same answer.
const char* objection(MPI_Comm mpi, const ncclUniqueId& id, int rank) {
  ncclUniqueId first = id;
  MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, mpi);
  int place = 0;
  MPI_Comm_rank(mpi, &place);
  if (!on_every_rank(place == rank && std::memcmp(&first, &id, sizeof id) == 0, mpi)) {
    return "every rank must give the same id, and a rank of its own";
  }
  if (!on_every_rank(has_own_device(mpi), mpi)) {
    return "two ranks have the same device (KJUDGE_EMULATED_DEVICES sets how many there are)";
  }
  const char* network = std::getenv("NCCL_NET");
  if (!on_every_rank(network == nullptr || strcasecmp(network, "Socket") == 0, mpi)) {
    return "NCCL_NET names a network that is not there (there is only Socket)";
  }
  return nullptr;
}

}  // namespace

ncclResult_t ncclGetVersion(int* version) {
  if (version == nullptr) return refused(__func__, "the version is null", ncclInvalidArgument);
  *version = NCCL_VERSION_CODE;
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) {
  constexpr std::array texts{"no error",       "unhandled cuda error", "unhandled system error",
                             "internal error", "invalid argument",     "invalid usage"};
  return static_cast<std::size_t>(result) < texts.size() ? texts[result] : "unknown result code";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  if (id == nullptr) return refused(__func__, "the id is null", ncclInvalidArgument);
  std::random_device random;
  for (char& byte : id->internal) byte = static_cast<char>(random());
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int ranks, ncclUniqueId id, int rank) {
  if (communicator == nullptr || rank < 0 || rank >= ranks) {
    return refused(__func__, "the rank is out of range, or the communicator is null",
                   ncclInvalidArgument);
  }
  int processes = 0;
  MPI_Initialized(&processes);
  if (processes != 0) MPI_Comm_size(MPI_COMM_WORLD, &processes);
  if (processes == 0 || (ranks != 1 && ranks != processes)) {
    report_not_emulated("an NCCL communicator that is not one rank for each MPI process");
    return ncclInvalidUsage;
  }
  MPI_Comm mpi = MPI_COMM_NULL;
  MPI_Comm_split(ranks == 1 ? MPI_COMM_SELF : MPI_COMM_WORLD, 0, rank, &mpi);
  MPI_Comm_set_errhandler(mpi, MPI_ERRORS_RETURN);
  if (const char* why = objection(mpi, id, rank)) {
    MPI_Comm_free(&mpi);
    return refused(__func__, why, ncclInvalidUsage);
  }
  *communicator = *communicators.insert(new ncclComm{mpi, rank, ranks}).first;
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t communicator) {
  if (communicator == nullptr) return ncclSuccess;
  if (check_communicator(__func__, communicator) != ncclSuccess) return ncclInvalidArgument;
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Comm_free(&communicator->mpi);
  communicators.erase(communicator);
  delete communicator;
  return ncclSuccess;
}

// Nothing is ever in flight here.
ncclResult_t ncclCommAbort(ncclComm_t communicator) { return ncclCommDestroy(communicator); }

ncclResult_t ncclCommCount(ncclComm_t communicator, int* count) {
  if (check_communicator(__func__, communicator) != ncclSuccess || count == nullptr)
    return ncclInvalidArgument;
  *count = communicator->ranks;
  return ncclSuccess;
}

ncclResult_t ncclCommUserRank(ncclComm_t communicator, int* rank) {
  if (check_communicator(__func__, communicator) != ncclSuccess || rank == nullptr)
    return ncclInvalidArgument;
  *rank = communicator->rank;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  ++group_depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (group_depth == 0) return refused(__func__, "no group is open", ncclInvalidUsage);
  if (--group_depth > 0) return ncclSuccess;
  if (group_error == ncclSuccess) return run_queued();
  queued.clear();  // One bad call spoils its whole group.
  return std::exchange(group_error, ncclSuccess);
}

ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t communicator, cudaStream_t stream) {
  return enqueue(__func__, {Kind::send, from, nullptr, 0, peer, communicator, stream}, count, type);
}

ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t communicator, cudaStream_t stream) {
  return enqueue(__func__, {Kind::receive, nullptr, to, 0, peer, communicator, stream}, count,
                 type);
}

ncclResult_t ncclAllGather(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclComm_t communicator, cudaStream_t stream) {
  return enqueue(__func__, {Kind::all_gather, from, to, 0, 0, communicator, stream}, count, type);
}
