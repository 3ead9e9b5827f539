#include "catalog/toolchain/nvcc_opinion.hpp"

#include <algorithm>
#include <cstring>

#include "catalog/toolchain/cuda_compile.hpp"
#include "catalog/toolchain/toolkit.hpp"

namespace kj::device {
namespace {

constexpr const char* emulated_architecture = "sm_80";
constexpr const char* later_architecture = "sm_90a";

// Of the flags that g++ got, those that decide what the source says, and that nvcc knows.
Words preprocessor_flags(const Words& flags) {
  const Words takes_a_word{"-D", "-U", "-I", "-isystem", "-include"};
  Words kept;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    if (contains(takes_a_word, flag) && i + 1 < flags.size()) {
      append(kept, {flag, flags[++i]});
    } else if (flag.starts_with("-isystem")) {
      append(kept, {"-isystem", flag.substr(std::strlen("-isystem"))});
    } else if (contains(takes_a_word, flag.substr(0, 2)) || flag.starts_with("-std=c++")) {
      kept.push_back(flag);
    }
  }
  return kept;
}

NvccOpinion ask_of_file(const Nvcc& nvcc, Solution solution, const fs::path& source,
                        const std::string& architecture, const BuildOptions& options) {
  Compilation job{nvcc.program, {source}, usual_nvcc_flags()};
  append(job.flags, {"-c", "-arch=" + architecture});
  if (source.extension() != ".cu") job.flags.emplace_back("--x=cu");
  append(job.flags, preprocessor_flags(options.flags));
  append(job.flags, include_flags());
  try {
    compile_with_nvcc(solution, job, options);
    return {.accepts = true, .kernels = solution.kernels};
  } catch (const Failure& failure) {
    if (failure.is_machines) throw;
    // A missing header is PyTorch's, say, or one that the emulator has a stand-in for.
    if (failure.output.find("No such file or directory") != std::string::npos) return {};
    return {.objection = failure};
  }
}

}  // namespace

NvccOpinion ask_nvcc(const Solution& solution, Paths sources, const BuildOptions& options) {
  std::erase_if(sources, [](const fs::path& one) { return extension_of(one) != ".cu"; });
  if (sources.empty() || !std::ranges::all_of(sources, is_plain_path)) return {};
  Nvcc nvcc{};
  try {
    nvcc = find_nvcc(options.python);
  } catch (const Failure&) {
    return {};
  }
  const auto ask = [&](const fs::path& source, const char* architecture) {
    return ask_of_file(nvcc, solution, source, architecture, options);
  };
  NvccOpinion whole{.accepts = true};
  for (const fs::path& source : sources) {
    NvccOpinion opinion = ask(source, emulated_architecture);
    if (opinion.objection) {
      if (NvccOpinion later = ask(source, later_architecture); later.accepts) opinion = later;
    }
    // An nvcc that is too old, or that refuses this machine's g++, fails on an empty file too.
    if (opinion.objection && !ask("/dev/null", emulated_architecture).accepts) return {};
    if (!opinion.accepts) return opinion;
    append(whole.kernels, opinion.kernels);
  }
  return whole;
}

}  // namespace kj::device
