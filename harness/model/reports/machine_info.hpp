// What a report says of the machine.
#pragma once
#include "model/types/kinds.hpp"
#include "model/types/sample.hpp"

namespace kj {

struct ProbeWinner {
  int variant = 0;
  Batch batch{};
};

struct Ceilings {
  Device device = Device::cpu;
  int threads = 1;
  CacheRule cache = CacheRule::cold;
  std::int64_t footprint_bytes = 0;
  double read_bytes_per_s = 0;
  double copy_bytes_per_s = 0;  ///< Counts the bytes read and the bytes written.
  double float32_operations_per_s = 0;
  double float64_operations_per_s = 0;
  int ranks = 0;  ///< If set, these are the sums over the hosts of so many ranks.
  std::vector<ProbeWinner> winners{};  ///< For each rate of this machine's CPUs. Not written.
};

struct GpuInfo {
  std::string name{};
  std::string compute_capability{};
  int multiprocessors = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;
  std::string driver{};  ///< The newest CUDA version that it supports.
  std::string runtime{};
  double stated_bytes_per_s = 0;  ///< From its memory's clock and width.
  std::string compute_mode{};     ///< "default", "exclusive" or "prohibited"
};

struct MachineInfo {
  std::string cpu{};
  std::string architecture{};
  std::string kernel{};
  std::string vector_target{};
  std::vector<int> cpus{};
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;
  double load_average = 0;
  std::vector<Ceilings> ceilings{};
  std::vector<GpuInfo> gpus{};
};

}  // namespace kj
