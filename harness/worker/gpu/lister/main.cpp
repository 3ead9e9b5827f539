// kjudge-gpus: prints where the driver is and a line for each GPU, or else why there is none. The
// judge asks this program so that it never loads the driver itself.
#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

void* driver = nullptr;

[[noreturn]] void give_up(const char* why) {
  std::puts(why);
  std::exit(1);
}

template <class Function>
Function* entry(const char* name) {
  void* address = dlsym(driver, name);
  if (address == nullptr) give_up(dlerror());
  return reinterpret_cast<Function*>(address);
}

// cuda.h gives some of the names a version.
#define KJ_TEXT(name) #name
#define KJ_DRIVER(name) entry<decltype(name)>(KJ_TEXT(name))

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  const char* why = nullptr;
  KJ_DRIVER(cuGetErrorString)(result, &why);
  std::printf("the NVIDIA driver says: %s (error %d)\n", why == nullptr ? "" : why, result);
  std::exit(1);
}

void describe(CUdevice device, int version) {
  const auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    check(KJ_DRIVER(cuDeviceGetAttribute)(&value, attribute, device));
    return value;
  };
  std::array<char, 256> name{};
  std::size_t bytes = 0;
  check(KJ_DRIVER(cuDeviceGetName)(name.data(), name.size(), device));
  check(KJ_DRIVER(cuDeviceTotalMem)(&bytes, device));
  const int mode = get(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  // The clock is in kilohertz, and data moves on both of its edges.
  const double bytes_per_s = 2e3 * get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                             get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  std::printf("gpu\t%s\t%d.%d\t%d\t%zu\t%d\t%d.%d\t%.0f\t%s\n", name.data(),
              get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
              get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
              get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), bytes,
              get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE), version / 1000, version % 1000 / 10,
              bytes_per_s,
              mode == CU_COMPUTEMODE_DEFAULT      ? "default"
              : mode == CU_COMPUTEMODE_PROHIBITED ? "prohibited"
                                                  : "exclusive");
}

}  // namespace

int main() {
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) give_up("no NVIDIA driver is installed (libcuda.so.1 was not found)");
  int version = 0;
  int count = 0;
  check(KJ_DRIVER(cuInit)(0));
  check(KJ_DRIVER(cuDriverGetVersion)(&version));
  check(KJ_DRIVER(cuDeviceGetCount)(&count));
  if (count == 0) give_up("the NVIDIA driver lists none");
  Dl_info where{};
  dladdr(reinterpret_cast<void*>(KJ_DRIVER(cuInit)), &where);
  std::printf("driver\t%s\n", where.dli_fname);
  for (int number = 0; number < count; ++number) {
    CUdevice device = 0;
    check(KJ_DRIVER(cuDeviceGet)(&device, number));
    describe(device, version);
  }
}
