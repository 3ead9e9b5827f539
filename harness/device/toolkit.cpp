#include "device/toolkit.hpp"

#include <fmt/format.h>

#include "system/paths.hpp"
#include "system/process.hpp"

namespace kj::device {
namespace {

constexpr double driver_timeout_s = 120;

Gpus ask_driver() {
  if (const std::string missing = configured("runtime-missing"); !missing.empty())
    return {{}, missing};
  const Finished listed = run_to_end({{library_folder() / "kjudge-gpus"}}, driver_timeout_s);
  if (!listed.ending) return {{}, "the NVIDIA driver does not answer"};
  Gpus answer;
  for (const std::string& line : split(listed.output, '\n')) {
    const Words part = split(line, '\t');
    if (!listed.succeeded() || part.size() != 8 || part[0] != "gpu") continue;
    answer.found.push_back({part[1], part[2], std::stoi(part[3]), std::stoll(part[4]),
                            std::stoll(part[5]), part[6], part[7]});
  }
  if (answer.found.empty())
    answer.why_none = fmt::format("there is no GPU: {}", trim(listed.output));
  return answer;
}

}  // namespace

const Gpus& gpus() {
  static const Gpus answer = ask_driver();
  return answer;
}

std::string emulator_missing() { return configured("emulator-missing"); }

fs::path find_nvcc() {
  if (const std::string missing = configured("runtime-missing"); !missing.empty())
    throw Failure{Verdict::skipped, missing};
  const std::string chosen = environment("CUDACXX");
  for (const std::string& name :
       chosen.empty() ? Words{configured("nvcc"), "nvcc"} : Words{chosen}) {
    if (const auto program = name.empty() ? std::nullopt : find_program(name)) return *program;
  }
  throw Failure{Verdict::skipped,
                fmt::format("there is no compiler '{}' (install the CUDA Toolkit, or set CUDACXX)",
                            chosen.empty() ? "nvcc" : chosen)};
}

std::string nvcc_version(const fs::path& nvcc) {
  const Finished finished = run_to_end({{nvcc, "--version"}}, driver_timeout_s);
  return "nvcc " + field(finished.output, "Cuda compilation tools,");
}

std::string configured(const std::string& key) {
  static const std::string text = read_if_present(share_folder() / "cuda.txt");
  return field(text, key);
}

std::string describe(const GpuInfo& gpu) {
  return fmt::format("{} (compute capability {}, {})", gpu.name, gpu.compute_capability,
                     bytes_text(gpu.memory_bytes));
}

}  // namespace kj::device
