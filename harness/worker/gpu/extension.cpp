// The extension that puts a solution's tensors on the device and times it there.
#include "worker/extension.hpp"

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "base/system/clock.hpp"
#include "worker/gpu/backend.hpp"
#include "worker/gpu/layout.hpp"
#include "worker/gpu/mirror.hpp"
#include "worker/gpu/stopwatch.hpp"
#include "worker/gpu/thread_hold.hpp"

namespace kj::device {
namespace {

// Synchronising an idle device takes a few microseconds.
constexpr double idle_wait_s = 50e-6;

// The device is chosen before the solution is loaded, so there is no kj_call to ask yet.
int launched_rank() {
  const char* rank = std::getenv("RANK");
  return rank == nullptr ? 0 : std::atoi(rank);
}

std::vector<int> choose_devices() {
  const char* given = std::getenv(layout_variable);
  const std::string layout = given == nullptr ? one_device : given;
  start_backend(layout != one_device);
  const int count = device_count();
  std::vector<int> devices(layout == device_per_tensor ? count : 1);
  std::iota(devices.begin(), devices.end(),
            layout == device_per_rank ? launched_rank() % count : 0);
  return devices;
}

class CudaExtension final : public Extension {
 public:
  void adapt(std::span<kj_call> calls, const Setup& setup) override {
    for (kj_call& call : calls) call.cuda_stream = stopwatch_->stream();
    try {
      mirror_.emplace(calls, setup, devices_);
    } catch (Refusal& refusal) {
      if (refusal.status != Status::out_of_memory) throw;
      throw Refusal{Status::skipped, "the case's tensors do not fit in the device's free memory"};
    }
    synchronize(devices_);
  }

  void see_returned(std::span<std::uint64_t> addresses) override { returned_ = addresses; }

  void before(const Request& request, Reply& reply) override {
    take_refusal();
    switch (request.step) {
      case Step::load:
        start();
        reply.device = kDLCUDA;
        bus_id_of(devices_[0]).copy(reply.bus_id.data(), reply.bus_id.size());
        break;
      case Step::setup: break;
      case Step::prepare: cudaGetLastError(); break;  // Forgets what an earlier case left.
      case Step::run:
        threads_->release();
        stopwatch_->start(request.hold_s, mirror_->output_word());
        break;
      case Step::release:
        threads_->release();
        mirror_->unpin();
        break;
      case Step::send: stage([&] { mirror_->send(request.calls, request.is_cut); }); break;
      case Step::flush: stage([&] { stopwatch_->flush_caches(); }); break;
      case Step::fetch: stage([&] { mirror_->fetch(request.calls, returned_); }); break;
    }
  }

  void after(const Request& request, Reply& reply) override {
    if (request.step == Step::prepare) {
      synchronize(devices_);
      check_last_error();
    } else if (request.step == Step::run) {
      reply.times = stopwatch_->stop();
      check_last_error();
    } else if (request.step == Step::release) {
      synchronize(devices_);
      mirror_.reset();
    }
  }

  // No sooner, since another rank may still need one of NCCL's threads here.
  void at_last(const Request& request, Reply& reply) override {
    if ((request.step != Step::prepare && request.step != Step::run) || !threads_->hold()) return;
    // A thread may have launched more after the devices had fallen idle.
    const double start_s = now_s();
    synchronize(devices_);
    if (const double late_s = now_s() - start_s; late_s > idle_wait_s)
      reply.times.events_s += late_s;
  }

  bool start_counting() override { return device::start_counting(); }
  std::vector<LineCounts> stop_counting() override { return device::stop_counting(); }

  void failed(Reply& reply) override {
    const std::string cause = take_refusal();
    if (cause.empty() || reply.status != Status::error) return;
    const std::string said = reply.message.data();
    std::snprintf(reply.message.data(), reply.message.size(), "%s; %s", cause.c_str(),
                  said.c_str());
  }

 private:
  void start() {
    try {
      devices_ = choose_devices();
      stopwatch_.emplace(devices_);
    } catch (const Refusal& refusal) {
      throw Refusal{Status::skipped, "the device cannot be used: " + refusal.message};
    }
    threads_.emplace();
  }

  template <class Work>
  void stage(const Work& work) {
    threads_->confirm();
    work();
    synchronize(devices_);
    threads_->require_idle();
  }

  std::vector<int> devices_;
  std::optional<Stopwatch> stopwatch_;
  std::optional<ThreadHold> threads_;
  std::optional<Mirror> mirror_;
  std::span<std::uint64_t> returned_;
};

}  // namespace
}  // namespace kj::device

kj::Extension* kj_extension() {
  // Never destroyed: if a solution calls exit(), the runtime may have gone first.
  static auto* extension = new kj::device::CudaExtension;
  return extension;
}
