#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "worker/gpu/backend.hpp"
#include "worker/protocol.hpp"

namespace kj::device {
namespace {

// Pinning less takes longer than it saves.
constexpr std::size_t least_pinned_bytes = 256 << 10;

void check_driver(CUresult result, const char* what) {
  if (result == CUDA_SUCCESS) return;
  const char* why = nullptr;
  cuGetErrorString(result, &why);
  throw Refusal{Status::error, std::string(what) + ": " + (why == nullptr ? "unknown error" : why)};
}

// Those of kernels/sampling.cu, in one device's context.
struct Kernels {
  explicit Kernels(int device)
      : resident_blocks(
            attribute(cudaDevAttrMultiProcessorCount, device) *
            (attribute(cudaDevAttrMaxThreadsPerMultiProcessor, device) / sampling_block_threads)) {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&check_driver), &own);
    const auto ptx = std::filesystem::path(own.dli_fname).replace_extension(".ptx");
    CUmodule module = nullptr;
    check_driver(cuModuleLoad(&module, ptx.c_str()), "loading the worker's kernels");
    check_driver(cuModuleGetFunction(&hold, module, "hold"), "cuModuleGetFunction");
    check_driver(cuModuleGetFunction(&digest, module, "digest"), "cuModuleGetFunction");
  }

  unsigned resident_blocks;
  CUfunction hold = nullptr;
  CUfunction digest = nullptr;
  Memory table{};  // The sum, and after it the extents.
  std::size_t table_bytes = 0;
};

Kernels& kernels_of(int device) {
  static auto& loaded = *new std::map<int, Kernels>;  // The runtime may go first, at exit.
  return loaded.try_emplace(device, device).first->second;
}

template <class... Arguments>
void launch(CUfunction kernel, unsigned columns, unsigned rows, cudaStream_t stream,
            Arguments... arguments) {
  std::array<void*, sizeof...(arguments)> pointers{static_cast<void*>(&arguments)...};
  check_driver(cuLaunchKernel(kernel, columns, rows, 1, sampling_block_threads, 1, 1, 0, stream,
                              pointers.data(), nullptr),
               "launching a kernel of the worker's");
}

}  // namespace

void start_backend(bool /*wants_several_devices*/) {}

std::string bus_id_of(int device) {
  std::array<char, sizeof(Reply::bus_id)> text{};
  check(cudaDeviceGetPCIBusId(text.data(), text.size(), device), "cudaDeviceGetPCIBusId");
  return text.data();
}

bool packs_tensors() { return true; }

void limit_access(const void* /*begin*/, std::size_t /*bytes*/, bool /*writable*/) {}

PinnedMemory pin(std::span<std::byte> host, bool is_writable) {
  if (host.size() < least_pinned_bytes) return nullptr;
  const unsigned flags = cudaHostRegisterPortable | (is_writable ? 0 : cudaHostRegisterReadOnly);
  if (cudaHostRegister(host.data(), host.size(), flags) == cudaSuccess)
    return PinnedMemory(host.data());
  cudaGetLastError();  // So that it is not taken for the solution's.
  return nullptr;
}

void unpin_cache(int device) {
  if (attribute(cudaDevAttrMaxPersistingL2CacheSize, device) == 0) return;
  check(cudaCtxResetPersistingL2Cache(), "cudaCtxResetPersistingL2Cache");
  // That leaves the part that was set aside. Under MIG and MPS it cannot be changed, nor need it
  // be.
  std::size_t set_aside = 0;
  if (cudaDeviceGetLimit(&set_aside, cudaLimitPersistingL2CacheSize) != cudaSuccess ||
      (set_aside > 0 && cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0) != cudaSuccess))
    cudaGetLastError();
}

std::uint64_t digest(int device, std::span<const Extent> extents) {
  if (extents.empty()) return 0;
  Kernels& kernels = kernels_of(device);
  std::uint64_t sum = 0;
  if (const std::size_t bytes = sizeof sum + extents.size_bytes(); bytes > kernels.table_bytes) {
    kernels.table = allocate(2 * bytes);
    kernels.table_bytes = 2 * bytes;
  }
  std::byte* table = kernels.table.get();
  fill(table, std::byte{0}, sizeof sum);
  upload(table + sizeof sum, std::as_bytes(extents));
  const std::size_t most_bytes = std::ranges::max(extents, {}, &Extent::bytes).bytes;
  const auto columns = static_cast<unsigned>(std::min<std::size_t>(
      most_bytes / (64 * sampling_block_threads) + 1, kernels.resident_blocks));
  const auto count = static_cast<unsigned>(extents.size());
  launch(kernels.digest, columns, std::min(count, kernels.resident_blocks / columns), nullptr,
         table + sizeof sum, count, table);
  download(std::as_writable_bytes(std::span(&sum, 1)), table);
  return sum;
}

void hold(int device, cudaStream_t stream, Gate* gate, double limit_s, const std::byte* watched) {
  const Kernels& kernels = kernels_of(device);
  launch(kernels.hold, kernels.resident_blocks, 1, stream, gate,
         static_cast<std::uint64_t>(1e9 * limit_s), watched);
}

std::string take_refusal() { return ""; }

bool start_counting() { return false; }
std::vector<LineCounts> stop_counting() { return {}; }

}  // namespace kj::device
