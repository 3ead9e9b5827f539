// Memory that the ranks of one host all reach, so that nothing need be sent between them.
#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "distributed_irfft2/plan.hpp"

namespace irfft2 {

/// Each rank has a part, which starts zeroed and on a cache line. All ranks make and end it
/// together.
class Window : public Pinned {
 public:
  /// Null unless there are several ranks, all on one host. Each must ask for the same `bytes`.
  static std::unique_ptr<Window> if_possible(const Geometry& g, Index bytes) {
    // It is a file in /dev/shm, which is often far smaller than the memory.
    constexpr Index most_bytes = Index{256} << 20;
    if (g.ranks == 1 || bytes * g.ranks > most_bytes || std::getenv("IRFFT2_MESSAGES") != nullptr)
      return nullptr;
    MPI_Comm host = MPI_COMM_NULL;
    int neighbours = 0;
    MPI_Comm_split_type(g.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &neighbours);
    MPI_Comm_free(&host);
    return neighbours == g.ranks ? std::make_unique<Window>(g, bytes) : nullptr;
  }

  Window(const Geometry& g, Index bytes) : parts_(g.ranks) {
    constexpr Index line = 64;
    void* own = nullptr;
    MPI_Win_allocate_shared(bytes + line, 1, MPI_INFO_NULL, g.comm, static_cast<void*>(&own),
                            &window_);
    std::memset(own, 0, bytes + line);
    for (int rank = 0; rank < g.ranks; ++rank) {
      MPI_Aint size = 0;
      int unit = 0;
      MPI_Win_shared_query(window_, rank, &size, &unit, static_cast<void*>(&parts_[rank]));
      auto room = static_cast<std::size_t>(size);
      std::align(line, bytes, parts_[rank], room);
    }
    fence();
  }
  ~Window() override { MPI_Win_free(&window_); }

  template <class T>
  [[nodiscard]] T* part_of(int rank) const {
    return static_cast<T*>(parts_[rank]);
  }

  /// Waits for all ranks. Each then sees what the others wrote before it.
  void fence() const { MPI_Win_fence(0, window_); }

 private:
  MPI_Win window_{};
  std::vector<void*> parts_;
};

}  // namespace irfft2
