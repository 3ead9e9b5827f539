// An all-to-all of device memory, in blocks of any size: over NCCL if every rank has a GPU of its
// own, which NCCL requires, and otherwise over MPI, through pinned host memory.
#pragma once

#include <array>
#include <exception>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "common/cuda/runtime.cuh"
#include "distributed_irfft2/geometry.hpp"

#if __has_include(<nccl.h>)
#define IRFFT2_HAS_NCCL
#include <nccl.h>
#endif

#if defined(IRFFT2_HAS_NCCL) && !defined(KJ_CUDA_EMULATED)
// A machine may lack the library. The worker loads it if it is there, and these are null if not.
#define IRFFT2_WEAK(name) extern "C" decltype(name) name __attribute__((weak))
IRFFT2_WEAK(ncclCommAbort);
IRFFT2_WEAK(ncclCommDestroy);
IRFFT2_WEAK(ncclCommInitRank);
IRFFT2_WEAK(ncclGetErrorString);
IRFFT2_WEAK(ncclGetUniqueId);
IRFFT2_WEAK(ncclGroupEnd);
IRFFT2_WEAK(ncclGroupStart);
IRFFT2_WEAK(ncclRecv);
IRFFT2_WEAK(ncclSend);
#endif

namespace irfft2 {

inline void check_mpi(int result, const char* call) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> why{};
  int length = 0;
  MPI_Error_string(result, why.data(), &length);
  throw std::runtime_error(std::string(call) + " failed: " + why.data());
}

/// In bytes, and never empty.
struct Message {
  int peer;
  Index offset, size;
};
using Messages = std::vector<Message>;

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Is ordered with the other work on the stream.
  virtual void run(const std::byte* from, std::byte* to) = 0;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport(MPI_Comm comm, cudaStream_t stream, const Messages& sends, const Messages& receives)
      : comm_(comm), stream_(stream), out_(sends), in_(receives) {}

  void run(const std::byte* from, std::byte* to) override {
    for (const Piece& piece : out_.pieces) {
      KJ_CUDA_CHECK(cudaMemcpyAsync(piece.host, from + piece.offset, piece.size,
                                    cudaMemcpyDeviceToHost, stream_));
    }
    // This also waits until the last call's copies have left the memory that MPI is about to fill.
    KJ_CUDA_CHECK(cudaStreamSynchronize(stream_));
    for (Piece& piece : in_.pieces) {
      check_mpi(MPI_Irecv(piece.host, piece.size, MPI_BYTE, piece.peer, 0, comm_, &piece.request),
                "MPI_Irecv");
    }
    for (Piece& piece : out_.pieces) {
      check_mpi(MPI_Isend(piece.host, piece.size, MPI_BYTE, piece.peer, 0, comm_, &piece.request),
                "MPI_Isend");
    }
    for (Piece& piece : in_.pieces) {
      check_mpi(MPI_Wait(&piece.request, MPI_STATUS_IGNORE), "MPI_Wait");
      KJ_CUDA_CHECK(cudaMemcpyAsync(to + piece.offset, piece.host, piece.size,
                                    cudaMemcpyHostToDevice, stream_));
    }
    for (Piece& piece : out_.pieces) {
      check_mpi(MPI_Wait(&piece.request, MPI_STATUS_IGNORE), "MPI_Wait");
    }
  }

 private:
  // One piece goes up to the device while the next arrives, and no size is beyond MPI's int.
  static constexpr Index piece_bytes = Index{1} << 20;

  struct Piece {
    int peer, size;
    Index offset;
    std::byte* host;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  struct Staging {
    explicit Staging(const Messages& messages) {
      Index bytes = 0;
      for (const Message& message : messages) bytes += message.size;
      void* pinned = nullptr;
      if (bytes > 0) KJ_CUDA_CHECK(cudaMallocHost(&pinned, bytes));
      memory.reset(pinned);
      auto* host = static_cast<std::byte*>(pinned);
      for (const Message& message : messages) {
        for (Index done = 0; done < message.size; done += piece_bytes) {
          const auto size = static_cast<int>(std::min(piece_bytes, message.size - done));
          pieces.push_back({message.peer, size, message.offset + done, host});
          host += size;
        }
      }
    }

    std::unique_ptr<void, cudaError_t (*)(void*)> memory{nullptr, cudaFreeHost};
    std::vector<Piece> pieces;
  };

  MPI_Comm comm_;
  cudaStream_t stream_;
  Staging out_, in_;
};

#ifdef IRFFT2_HAS_NCCL
inline void check_nccl(ncclResult_t result, const char* call) {
  if (result == ncclSuccess) return;
  throw std::runtime_error(std::string(call) + " failed: " + ncclGetErrorString(result));
}

/// Collective: true if every rank has the library and a GPU of its own. Like NCCL, it tells GPUs
/// apart by their host and their PCI address.
inline bool can_use_nccl(MPI_Comm comm) {
  int device = 0;
  KJ_CUDA_CHECK(cudaGetDevice(&device));
  std::array<int, 3> address{};
  KJ_CUDA_CHECK(cudaDeviceGetAttribute(&address[0], cudaDevAttrPciDomainId, device));
  KJ_CUDA_CHECK(cudaDeviceGetAttribute(&address[1], cudaDevAttrPciBusId, device));
  KJ_CUDA_CHECK(cudaDeviceGetAttribute(&address[2], cudaDevAttrPciDeviceId, device));

  MPI_Comm host = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host),
            "MPI_Comm_split_type");
  int neighbours = 0;
  check_mpi(MPI_Comm_size(host, &neighbours), "MPI_Comm_size");
  std::vector<std::array<int, 3>> addresses(neighbours);
  check_mpi(MPI_Allgather(address.data(), 3, MPI_INT, addresses.data(), 3, MPI_INT, host),
            "MPI_Allgather");
  check_mpi(MPI_Comm_free(&host), "MPI_Comm_free");

  auto* volatile loaded = &ncclSend;  // Or the compiler takes it for granted.
  int can = loaded != nullptr && std::count(addresses.begin(), addresses.end(), address) == 1;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &can, 1, MPI_INT, MPI_LAND, comm), "MPI_Allreduce");
  return can != 0;
}

class NcclTransport final : public Transport {
 public:
  NcclTransport(const Geometry& g, cudaStream_t stream, Messages sends, Messages receives)
      : stream_(stream), sends_(std::move(sends)), receives_(std::move(receives)) {
    struct {
      ncclUniqueId id;
      ncclResult_t result;  // Travels too, so that no rank waits for one that has given up.
    } start{};
    if (g.rank == 0) start.result = ncclGetUniqueId(&start.id);
    check_mpi(MPI_Bcast(&start, sizeof start, MPI_BYTE, 0, g.comm), "MPI_Bcast");
    check_nccl(start.result, "ncclGetUniqueId");
    check_nccl(ncclCommInitRank(&comm_, g.ranks, start.id, g.rank), "ncclCommInitRank");
  }

  // Destroying may wait for the other ranks, which do not know if this one has failed.
  ~NcclTransport() override {
    if (std::uncaught_exceptions() > 0) {
      ncclCommAbort(comm_);
    } else {
      ncclCommDestroy(comm_);
    }
  }

  void run(const std::byte* from, std::byte* to) override {
    check_nccl(ncclGroupStart(), "ncclGroupStart");
    ncclResult_t queued = ncclSuccess;  // The group must be ended whatever happens in it.
    for (const Message& message : sends_) {
      if (queued != ncclSuccess) break;
      queued =
          ncclSend(from + message.offset, message.size, ncclChar, message.peer, comm_, stream_);
    }
    for (const Message& message : receives_) {
      if (queued != ncclSuccess) break;
      queued = ncclRecv(to + message.offset, message.size, ncclChar, message.peer, comm_, stream_);
    }
    const ncclResult_t ended = ncclGroupEnd();
    check_nccl(queued, "ncclSend or ncclRecv");
    check_nccl(ended, "ncclGroupEnd");
  }

 private:
  cudaStream_t stream_;
  Messages sends_, receives_;
  ncclComm_t comm_ = nullptr;
};
#endif

/// Where each rank's block starts in a buffer that has them in order, and then where it ends.
template <class SizeOf>
std::vector<Index> block_starts(int ranks, const SizeOf& size_of) {
  std::vector<Index> starts{0};
  for (int rank = 0; rank < ranks; ++rank) starts.push_back(starts.back() + size_of(rank));
  return starts;
}

/// Moves every block but a rank's own. Making one is collective, so do it before what may fail on
/// one rank alone.
template <class Element>
class Exchange {
 public:
  /// `sent` and `received` come from block_starts, in elements.
  Exchange(const Geometry& g, cudaStream_t stream, const std::vector<Index>& sent,
           const std::vector<Index>& received) {
    if (g.ranks == 1) return;
    Messages sends, receives;
    for (int step = 1; step < g.ranks;
         ++step) {  // Round a ring, so that no rank is everyone's first.
      add(sends, sent, (g.rank + step) % g.ranks);
      add(receives, received, (g.rank + g.ranks - step) % g.ranks);
    }
#ifdef IRFFT2_HAS_NCCL
    if (can_use_nccl(g.comm)) {
      transport_ = std::make_unique<NcclTransport>(g, stream, sends, receives);
      return;
    }
#endif
    transport_ = std::make_unique<MpiTransport>(g.comm, stream, sends, receives);
  }

  void operator()(const Element* from, Element* to) const {
    if (!transport_) return;
    transport_->run(reinterpret_cast<const std::byte*>(from), reinterpret_cast<std::byte*>(to));
  }

 private:
  static void add(Messages& messages, const std::vector<Index>& starts, int peer) {
    constexpr Index bytes = sizeof(Element);
    const Index size = starts[peer + 1] - starts[peer];
    if (size > 0) messages.push_back({peer, starts[peer] * bytes, size * bytes});
  }

  std::unique_ptr<Transport> transport_;
};

}  // namespace irfft2
