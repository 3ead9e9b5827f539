// NVML. It has no function that sets anything.
#include <unistd.h>

#include <cstring>

#include "mock.hpp"

extern "C" {

int nvmlInit_v2() { return mock::is("no_nvml") ? 9 : 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** gpu) {
  if (mock::is("slow")) usleep(100'000);
  *gpu = static_cast<void*>(gpu);
  return std::strncmp(address, "0000:", 5) == 0 ? 0 : 6;
}

int nvmlDeviceGetClockInfo(void* /*gpu*/, int clock, unsigned* mhz) {
  *mhz = clock == 2 ? 2619 : mock::is("starved") ? 900 : 1900;
  return 0;
}

int nvmlDeviceGetMaxClockInfo(void* /*gpu*/, int /*clock*/, unsigned* mhz) {
  *mhz = 1980;
  return 0;
}

// Always at its power cap, as under any heavy load.
int nvmlDeviceGetCurrentClocksEventReasons(void* /*gpu*/, unsigned long long* reasons) {
  static int readings = 0;
  const bool is_hot = mock::is("hot") || (mock::is("hot_at_times") && ++readings % 4 == 0);
  *reasons = 0x4 | (is_hot ? 0x20 : 0);
  return 0;
}
}
