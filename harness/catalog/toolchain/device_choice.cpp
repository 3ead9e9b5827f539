#include "catalog/toolchain/device_choice.hpp"

#include <fmt/format.h>

#include "base/system/enum_names.hpp"
#include "base/system/errors.hpp"
#include "base/system/text.hpp"
#include "catalog/toolchain/gpus.hpp"

namespace kj::device {
namespace {

int parse_gpu(const std::string& device) {
  const int gpu = parse_number<int>(device.substr(device.find(':') + 1)).value_or(-1);
  if (gpu < 0)
    throw UsageError(fmt::format("--device takes a GPU's number, as in cuda:0, not '{}'", device));
  const Gpus& present = gpus();
  if (gpu < std::ssize(present.found)) return gpu;
  throw std::runtime_error(fmt::format(
      "--device {} is required, but {}", device,
      present.found.empty() ? present.why_none
                            : "this machine has " + counted(std::ssize(present.found), "GPU")));
}

}  // namespace

bool Choice::emulates() const { return must_emulate || gpus().found.empty(); }

Choice parse_choice(const std::string& device, const std::string& sanitizer) {
  const Words known = all_names<Device>();
  const bool is_numbered = device.starts_with("cuda:");
  if (!device.empty() && !is_numbered && !contains(known, device))
    throw UsageError(unknown_name("--device", device, known));
  if (!sanitizer.empty() && (is_numbered || device == "cpu"))
    throw UsageError("--sanitize runs CUDA solutions on the emulator, not on --device " + device);
  return {.takes_cpu = device == "cpu" || (device.empty() && sanitizer.empty()),
          .takes_cuda = device != "cpu",
          .must_emulate = from_name<Device>(device) == Device::cuda_emulated || !sanitizer.empty(),
          .gpu = is_numbered ? std::optional(parse_gpu(device)) : std::nullopt,
          .sanitizer = sanitizer};
}

}  // namespace kj::device
