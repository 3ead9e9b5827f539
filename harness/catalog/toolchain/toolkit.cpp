#include "catalog/toolchain/toolkit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/system/paths.hpp"
#include "base/system/process.hpp"
#include "catalog/toolchain/build.hpp"

namespace kj::device {
namespace {

constexpr double query_timeout_s = 120;

Paths ask_interpreter(const std::string& python) {
  const std::optional<fs::path> interpreter = find_python(python);
  if (!interpreter) return {};
  const Finished said = run_to_end(
      {{*interpreter, "-c", "import sys; print('', sys.prefix, *sys.path, sep='\\0', end='')"}},
      query_timeout_s);
  const Words words = split(said.output, '\0');
  if (!said.succeeded() || words.size() < 2) return {};
  Paths roots;
  for (const fs::path folder : std::span(words).subspan(2)) {
    if (folder.is_absolute()) append(roots, sorted_entries(folder / "nvidia"));
  }
  roots.emplace_back(words[1]);
  return roots;
}

// The first of `places` that exists under one of `roots`.
std::optional<fs::path> first_under(const Paths& roots, const Paths& places) {
  for (const fs::path& root : roots) {
    for (const fs::path& place : places) {
      if (std::error_code absent; fs::exists(root / place, absent)) return root / place;
    }
  }
  return std::nullopt;
}

// The interpreter is started only if it is needed.
std::optional<fs::path> first_anywhere(const Paths& places, const std::string& python) {
  const std::optional<fs::path> installed = first_under(installed_toolkits(), places);
  return installed ? installed : first_under(packaged_toolkits(python), places);
}

std::optional<fs::path> nvcc_program(const std::string& python) {
  if (const std::string chosen = environment("CUDACXX"); !chosen.empty())
    return find_program(chosen);
  return first_anywhere({"bin/nvcc"}, python);
}

}  // namespace

Paths installed_toolkits() {
  Paths roots;
  const auto add_that_of = [&](const std::string& nvcc) {
    if (const auto program = nvcc.empty() ? std::nullopt : find_program(nvcc))
      roots.push_back(fs::canonical(*program).parent_path().parent_path());
  };
  add_that_of(environment("CUDACXX"));
  for (const char* variable : {"CUDAToolkit_ROOT", "CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string root = environment(variable); !root.empty())
      roots.push_back(fs::absolute(root));
  }
  add_that_of("nvcc");
  append(roots, {"/usr/local/cuda", "/opt/cuda", "/usr"});
  return roots;
}

const Paths& packaged_toolkits(const std::string& python) {
  static std::map<std::string, Paths> known;
  if (!known.contains(python)) known[python] = ask_interpreter(python);
  return known.at(python);
}

Nvcc find_nvcc(const std::string& python) {
  const std::optional<fs::path> program = nvcc_program(python);
  const std::string release =
      program ? field(run_to_end({{*program, "--version"}}, query_timeout_s).output,
                      "Cuda compilation tools, release")
              : "";
  if (!release.empty()) return {*program, "nvcc release " + release, std::atoi(release.c_str())};
  const std::string chosen = environment("CUDACXX");
  throw Failure{Verdict::skipped,
                fmt::format("there is no compiler '{}' (install the CUDA Toolkit or pip's "
                            "nvidia-cuda-nvcc, or set CUDACXX)",
                            chosen.empty() ? "nvcc" : chosen)};
}

fs::path find_cuda_headers(const std::string& python) {
  const fs::path mark = "include/crt/host_defines.h";
  const auto found = first_anywhere({mark, "targets/" KJ_PROCESSOR "-linux" / mark}, python);
  if (found && fs::exists(found->parent_path().parent_path() / "cuda_runtime_api.h"))
    return found->parent_path().parent_path();
  throw Failure{Verdict::skipped,
                "the CUDA Toolkit's headers were not found (set CUDA_HOME, or install pip's "
                "nvidia-cuda-runtime, nvidia-cuda-crt and nvidia-cuda-cccl)"};
}

fs::path find_gxx() {
  if (const auto program = find_program("g++")) return *program;
  throw Failure{Verdict::skipped, "the CUDA emulator compiles with g++ (install it)"};
}

std::optional<fs::path> find_cuda_library(const std::string& soname, const std::string& python,
                                          bool prefers_packages) {
  const Paths places{"lib64/" + soname, "lib/" + soname,
                     "lib/" KJ_PROCESSOR "-linux-gnu/" + soname};
  std::optional<fs::path> found;
  if (prefers_packages) found = first_under(packaged_toolkits(python), places);
  if (!found) found = first_anywhere(places, python);
  if (found) return found;
  Paths searched;
  for (const fs::path folder : split(environment("LD_LIBRARY_PATH"), ':')) {
    if (folder.is_absolute()) searched.push_back(folder);
  }
  return first_under(searched, {soname});
}

std::string library_missing(const std::string& soname) {
  return fmt::format(
      "there is no {} (install the CUDA Toolkit, a CUDA build of PyTorch or NVIDIA's pip package "
      "of it, or set CUDA_HOME)",
      soname);
}

}  // namespace kj::device
