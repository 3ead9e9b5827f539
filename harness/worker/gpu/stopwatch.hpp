// Times work on the device by events, on whichever stream or device it was put. The devices are
// held until the work is queued, so the time has no gaps in which they wait for the host.
#pragma once

#include <vector>

#include "worker/gpu/backend.hpp"
#include "worker/protocol.hpp"

namespace kj::device {

class Stopwatch {
 public:
  /// The first of `devices` is current afterwards.
  explicit Stopwatch(std::vector<int> devices);

  /// The one that is timed, on the first device.
  [[nodiscard]] cudaStream_t stream() const { return lanes_[0].stream; }

  /// Evicts everything from the L2 caches, and leaves no line there that has to be written back.
  void flush_caches() const;
  /// The devices must be idle. They wait for stop(), but no longer than `hold_limit_s`. `watched`
  /// is a word of an output on the first device, or null.
  void start(double hold_limit_s, const std::byte* watched);
  /// Lets them go, and waits until they are idle again.
  [[nodiscard]] DeviceTimes stop() const;

 private:
  struct Lane {
    int device;
    cudaStream_t stream;
    std::size_t filler_bytes;
    Memory filler;
  };

  std::vector<int> devices_;
  std::vector<Lane> lanes_;
  Gate* gate_ = nullptr;
  cudaEvent_t held_ = nullptr, started_ = nullptr, stream_done_ = nullptr, all_done_ = nullptr;
  double host_start_s_ = 0;
  double wait_s_ = 0;  ///< From stream_done_ to all_done_, when there is no work at all.
};

}  // namespace kj::device
