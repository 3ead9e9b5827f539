#include "catalog/toolchain/gpus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/paths.hpp"
#include "base/system/process.hpp"

namespace kj::device {
namespace {

constexpr double driver_timeout_s = 120;

// What CMake recorded.
std::string configured(const std::string& key) {
  static const std::string text = read_if_present(share_folder() / "cuda.txt");
  return field(text, key);
}

Gpus ask_driver() {
  if (const std::string missing = configured("gpu-missing"); !missing.empty()) return {{}, missing};
  const Finished listed = run_to_end({{library_folder() / "kjudge-gpus"}}, driver_timeout_s);
  if (!listed.ending) return {{}, "the NVIDIA driver does not answer"};
  Gpus answer;
  for (const std::string& line : split(listed.output, '\n')) {
    const Words part = split(line, '\t');
    if (part.size() == 2 && part[0] == "driver") answer.driver = fs::absolute(part[1]);
    if (!listed.succeeded() || part.size() != 9 || part[0] != "gpu") continue;
    answer.found.push_back({part[1], part[2], std::stoi(part[3]), std::stoll(part[4]),
                            std::stoll(part[5]), part[6], "", std::stod(part[7]), part[8]});
  }
  if (answer.found.empty()) {
    const std::string_view said = trim(listed.output);
    return {{},
            fmt::format("there is no GPU: {}",
                        said.empty() ? "asking the driver " + listed.ending->text() : said)};
  }
  if (std::ranges::count(answer.found, "prohibited", &GpuInfo::compute_mode) ==
      std::ssize(answer.found))
    return {{}, "there is no GPU that may be used: the compute mode is 'prohibited'"};
  return answer;
}

}  // namespace

const Gpus& gpus() {
  static const Gpus answer = ask_driver();
  return answer;
}

std::string emulator_missing() { return configured("emulator-missing"); }

std::string describe(const GpuInfo& gpu) {
  return fmt::format("{} (compute capability {}, {}{})", gpu.name, gpu.compute_capability,
                     bytes_text(gpu.memory_bytes),
                     gpu.compute_mode == "default" ? "" : ", " + gpu.compute_mode + " mode");
}

}  // namespace kj::device
