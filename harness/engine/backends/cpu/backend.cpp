#include "engine/backends/cpu/backend.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/system/machine.hpp"
#include "base/system/memory_map.hpp"

namespace kj {
namespace {

constexpr double least_cpu_sample_s = 300e-6;
// Repeats need no new content, and in a shorter sample the first, cooler calls would show.
constexpr double repeating_sample_s = 12e-3;
constexpr std::int64_t cold_batch_bytes = 256 << 20;

bool read_remote(pid_t process, std::uint64_t address, std::byte* to, std::size_t size) {
  while (size > 0) {
    const iovec here{to, size};
    const iovec there{reinterpret_cast<void*>(address), size};
    ssize_t count = process_vm_readv(process, &here, 1, &there, 1, 0);
    if (count < 0 && errno != EFAULT) {  // Some containers forbid the call. The file is slower.
      const Descriptor memory(
          open(fmt::format("/proc/{}/mem", process).c_str(), O_RDONLY | O_CLOEXEC));
      if (!memory)
        throw Failure{
            Verdict::skipped,
            "this machine does not let the judge read a returned tensor (fill `out` instead)"};
      count = pread(memory.get(), to, size, static_cast<off_t>(address));
    }
    if (count <= 0) return false;
    address += count;
    to += count;
    size -= count;
  }
  return true;
}

class CpuBinding final : public WorkerBinding {
 public:
  using WorkerBinding::WorkerBinding;

  Sample run(Batch batch, Noise where) override {
    const OutputSnapshot snapshot =
        batch.calls == 0 ? OutputSnapshot()
                         : OutputSnapshot(outputs_, batch.calls, where, worker_->id(),
                                          returned_addresses(batch.calls));
    const Worker::Answer answer =
        ask_to_run({Step::run, batch.calls, batch.passes, batch.is_cut}, batch, snapshot);
    return {.seconds = answer.seconds, .waited_s = answer.waited_s};
  }

 private:
  void place_tensors(Batch batch) override {
    outputs_.apply(settings_.cache, batch.calls);
    inputs_.apply(settings_.cache, batch.calls);
  }

  void fetch_outputs(int calls) override {
    const std::span<const std::uint64_t> addresses = returned_addresses(calls);
    const std::size_t count = outputs_.specs().size();
    if (std::ranges::all_of(addresses, [](std::uint64_t address) { return address == 0; })) return;
    MemoryMap mapped(worker_->id());
    for (int slot = 0; slot < calls; ++slot) {
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t address = addresses[slot * count + i];
        const auto size = static_cast<std::uint64_t>(outputs_.specs()[i].span_bytes());
        if (address == 0 || size == 0 ||
            address == output_base_ + outputs_.windows()[i].slots[slot])
          continue;
        // By name, since it may have made aliases of its own.
        if (mapped.touches(address, size, inputs_name)) {
          throw Failure{Verdict::violation,
                        fmt::format("output {} is a view of an input, where it must be a copy", i)};
        }
        if (!read_remote(worker_->id(), address, outputs_.tensors(slot)[i].bytes(), size)) {
          throw Failure{Verdict::violation,
                        fmt::format("the memory of returned output {} cannot be read", i)};
        }
      }
    }
  }
};

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::unique_ptr<WorkerBinding> bind(std::shared_ptr<Worker> worker,
                                                    const WorkerBinding::Plan& plan,
                                                    const Settings& settings) const override {
    return std::make_unique<CpuBinding>(std::move(worker), plan, settings);
  }

  [[nodiscard]] BatchRules batch_rules(const Solutions& /*solutions*/,
                                       const Settings& settings) const override {
    const bool is_cold = settings.cache == CacheRule::cold;
    const bool repeats = !is_cold && !settings.sandbox;
    // A warm batch must stay in the cache.
    return {.most_bytes = is_cold ? cold_batch_bytes : last_level_cache_bytes() / 4,
            .most_calls = std::numeric_limits<int>::max(),
            .sample_s = repeats ? repeating_sample_s : usual_sample_s,
            .least_sample_s = least_cpu_sample_s,
            .repeats = repeats,
            .includes_hand_over = true,
            .cores = static_cast<double>(settings.threads * settings.ranks)};
  }

  Ceilings ceilings(std::int64_t case_bytes, const BuildOptions& /*options*/,
                    const Settings& settings, std::vector<Ceilings>& known) const override {
    return cpu_ceilings(case_bytes, settings, known);
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace kj
