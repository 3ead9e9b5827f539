// NVML's header is not part of every toolkit, so the little that is used of it is restated here.
#include "engine/backends/gpu/clocks.hpp"

#include <dlfcn.h>

namespace kj::device {
namespace {

constexpr int sm_clock = 1;
constexpr int memory_clock = 2;

using Reasons = unsigned long long;
constexpr Reasons power_cap = 0x4;
constexpr Reasons hardware_slowdown = 0x8;
constexpr Reasons heat = 0x20 | 0x40;
constexpr Reasons power_brake = 0x80;

// A hard-working kernel meets the power cap by its own doing, and loses a few percent by it.
constexpr double least_share_under_cap = 0.75;

// True if the function exists and succeeds.
template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

std::string throttle_of(void* gpu, unsigned sm_mhz) {
  Reasons reasons = 0;
  if (!call_nvml("nvmlDeviceGetCurrentClocksEventReasons", gpu, &reasons))
    call_nvml("nvmlDeviceGetCurrentClocksThrottleReasons", gpu, &reasons);  // Before driver 535.
  if ((reasons & heat) != 0) return "heat";
  if ((reasons & power_brake) != 0) return "power";
  if ((reasons & hardware_slowdown) != 0) return "hardware";
  unsigned most_mhz = 0;
  const bool is_capped = (reasons & power_cap) != 0 &&
                         call_nvml("nvmlDeviceGetMaxClockInfo", gpu, sm_clock, &most_mhz) &&
                         sm_mhz < least_share_under_cap * most_mhz;
  return is_capped ? "power" : "";
}

}  // namespace

std::optional<Clocks> read_clocks(const std::string& bus_id) {
  static const bool is_ready = call_nvml("nvmlInit_v2");
  void* gpu = nullptr;
  unsigned sm_mhz = 0;
  unsigned memory_mhz = 0;
  if (!is_ready || !call_nvml("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &gpu) ||
      !call_nvml("nvmlDeviceGetClockInfo", gpu, sm_clock, &sm_mhz) ||
      !call_nvml("nvmlDeviceGetClockInfo", gpu, memory_clock, &memory_mhz))
    return std::nullopt;
  return Clocks{static_cast<int>(sm_mhz), static_cast<int>(memory_mhz), throttle_of(gpu, sm_mhz)};
}

}  // namespace kj::device
