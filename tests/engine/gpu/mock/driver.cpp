// The driver API, as far as the lister and the worker call it.
#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>

#include "emulator/control.hpp"
#include "mock.hpp"

namespace {

int gpu_count() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const bool is_one =
      visible != nullptr && *visible != '\0' && std::strchr(visible, ',') == nullptr;
  return is_one || mock::is("one") ? 1 : mock::is("three") ? 3 : 2;
}

[[gnu::constructor]] void start() {
  // So kernels run on the calling thread. Another would be taken for one of the solution's.
  setenv("KJUDGE_EMULATED_SMS", "1", 1);
  kj_emulator_set_device_count(gpu_count());
}

template <class T>
T argument(void** arguments, int index) {
  return *static_cast<T*>(arguments[index]);
}

}  // namespace

void mock::log(const std::string& line) {
  if (const char* file = std::getenv("MOCK_LOG")) std::ofstream(file, std::ios::app) << line + "\n";
}

CUresult cuInit(unsigned /*flags*/) {
  if (mock::is("slow")) usleep(300'000);
  if (mock::is("crashing")) std::abort();
  return mock::is("mismatched") ? CUDA_ERROR_SYSTEM_DRIVER_MISMATCH : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ? "driver mismatch" : "no PTX compiler";
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = mock::is("older") ? CUDA_VERSION - 1000 : CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = gpu_count();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int number) {
  *device = number;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "Mock %c", 'A' + device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  *bytes = mock::is("small") ? 2 << 20 : 1 << 30;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = mock::is("hopper") ? 9 : 8; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 1; break;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: *value = mock::cache_bytes; break;
    // Those of an H100.
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: *value = 2'619'000; break;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: *value = 5120; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
      *value = mock::is("exclusive")    ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS
               : mock::is("prohibited") ? CU_COMPUTEMODE_PROHIBITED
                                        : CU_COMPUTEMODE_DEFAULT;
      break;
    default: *value = 0;
  }
  return CUDA_SUCCESS;
}

// A module is the text of its file.
CUresult cuModuleLoad(CUmodule* module, const char* path) {
  if (mock::is("no_jit")) return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
  auto* text = new std::string;
  std::getline(std::ifstream(path), *text, '\0');
  *module = reinterpret_cast<CUmodule>(text);
  return CUDA_SUCCESS;
}

// A function is its name.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  *function = reinterpret_cast<CUfunction>(new std::string(name));
  const std::string& text = *reinterpret_cast<std::string*>(module);
  return text.find(".entry " + std::string(name) + "(") == std::string::npos ? CUDA_ERROR_NOT_FOUND
                                                                             : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned columns, unsigned rows, unsigned /*layers*/,
                        unsigned threads, unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/,
                        CUstream /*stream*/, void** arguments, void** /*extra*/) {
  if (*reinterpret_cast<std::string*>(function) == "hold") {
    mock::log("hold by " + std::to_string(columns * threads) + " threads");
    mock::begin_hold(argument<kj::device::Gate*>(arguments, 0),
                     argument<std::uint64_t>(arguments, 1),
                     argument<const std::uint64_t*>(arguments, 2));
    return CUDA_SUCCESS;
  }
  const auto* extents = argument<const kj::device::Extent*>(arguments, 0);
  kj::device::Extent first{};
  cudaMemcpy(&first, extents, sizeof first, cudaMemcpyDeviceToHost);
  mock::log("read " + std::to_string(first.bytes));
  mock::run_digest({columns, rows}, extents, argument<unsigned>(arguments, 1),
                   argument<unsigned long long*>(arguments, 2));
  return CUDA_SUCCESS;
}
