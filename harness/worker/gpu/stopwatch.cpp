#include "worker/gpu/stopwatch.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/system/clock.hpp"

namespace kj::device {

Stopwatch::Stopwatch(std::vector<int> devices) : devices_(std::move(devices)) {
  for (const int device : devices_) {
    use_device(device);
    // Twice the size, since the cache does not always evict its oldest line.
    const std::size_t bytes =
        2 * static_cast<std::size_t>(attribute(cudaDevAttrL2CacheSize, device));
    lanes_.push_back({device, make_stream(), bytes, allocate(bytes)});
    fill(lanes_.back().filler.get(), std::byte{1}, bytes);
  }
  synchronize(devices_);
  gate_ = static_cast<Gate*>(allocate_for_all_devices(sizeof(Gate)));
  for (cudaEvent_t* event : {&held_, &started_, &stream_done_, &all_done_}) *event = make_event();
  std::array<double, 15> waits{};
  for (double& wait_s : waits) {
    start(1e-3, nullptr);
    std::ignore = stop();
    wait_s = seconds_between(stream_done_, all_done_);
  }
  std::ranges::sort(waits);
  wait_s_ = waits[waits.size() / 2];
}

// By reading. Lines that a write had left would be written back during the sample.
void Stopwatch::flush_caches() const {
  for (const Lane& lane : lanes_) {
    use_device(lane.device);
    unpin_cache(lane.device);
    digest(lane.device, std::array{Extent{lane.filler.get(), lane.filler_bytes}});
  }
}

void Stopwatch::start(double hold_limit_s, const std::byte* watched) {
  gate_->is_open = 0;
  gate_->has_output_changed = 0;
  for (const Lane& lane : std::views::reverse(lanes_)) {
    const bool is_timed = lane.device == devices_[0];
    use_device(lane.device);
    if (is_timed) record(held_, lane.stream);
    hold(lane.device, lane.stream, gate_, hold_limit_s, is_timed ? watched : nullptr);
  }
  record(started_, stream());
  host_start_s_ = now_s();
}

DeviceTimes Stopwatch::stop() const {
  const double host_s = now_s() - host_start_s_;
  use_device(devices_[0]);
  record(stream_done_, stream());
  gate_->is_open = 1;
  synchronize(devices_);
  record(all_done_, stream());
  // The stream's own event is exact. The last one also sees other streams, but by way of the host.
  const double events_s = std::max(seconds_between(started_, stream_done_),
                                   seconds_between(started_, all_done_) - wait_s_);
  const double held_s = seconds_between(held_, started_);
  // Where work got past the hold, the hold is part of the time.
  if (gate_->has_output_changed != 0) return {held_s + events_s, host_s, 0};
  return {events_s, host_s, held_s};
}

}  // namespace kj::device
