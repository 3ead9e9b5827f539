// The list of back ends.
#include "engine/backends/cpu/backend.hpp"
#include "engine/backends/gpu/backend.hpp"
#include "engine/backends/ranks/backend.hpp"

namespace kj {

const Backend& backend_for(const Problem& problem, Device device) {
  // In the order of Device.
  const std::array of_one_process{&cpu_backend(), &device::gpu_backend(),
                                  &device::emulator_backend()};
  static_assert(of_one_process.size() == names_of(Device{}).size());
  const Backend& backend = *of_one_process[static_cast<std::size_t>(device)];
  return problem.distribution ? ranks::ranks_backend(backend) : backend;
}

}  // namespace kj
