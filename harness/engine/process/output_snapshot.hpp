// A few words of a worker's outputs, at secret places. A stop takes effect only once the thread
// that is sent it has a CPU, and the others run until then. So the outputs are read while the
// clock still runs, and must be the same once the worker is at rest.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "model/tensors/buffers.hpp"

namespace kj {

class OutputSnapshot {
 public:
  static constexpr std::size_t most_spots = 32;
  /// Reading another process is slow, and the clock is running.
  static constexpr std::size_t most_remote_spots = 8;
  /// For each spot, its word, and the address of its tensor if that was returned.
  using View = std::array<std::pair<std::uint64_t, std::uint64_t>, most_spots>;

  OutputSnapshot() = default;
  /// `returned` is where `worker` puts the address of each output that it returns, slot by slot.
  OutputSnapshot(const Buffers& outputs, int calls, Noise where, pid_t worker,
                 std::span<const std::uint64_t> returned);

  [[nodiscard]] View take() const;

 private:
  struct Spot {
    const std::byte* given;
    const std::uint64_t* returned;  ///< Null if it cannot be returned.
    std::int64_t offset;
    std::size_t size;
  };

  pid_t worker_ = 0;
  std::vector<Spot> spots_;
};

}  // namespace kj
