#include "catalog/toolchain/cuda_build.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/system/paths.hpp"
#include "catalog/sandbox/grants.hpp"
#include "catalog/sources/solution_folder.hpp"
#include "catalog/toolchain/cuda_compile.hpp"
#include "catalog/toolchain/gpus.hpp"
#include "catalog/toolchain/nvcc_opinion.hpp"
#include "catalog/toolchain/toolkit.hpp"

namespace kj::device {
namespace {

// A recipe's lists are CMake's.
Words listed(const std::string& recipe, std::string_view key) {
  Words words = split(field(recipe, key), ';');
  std::erase(words, "");
  return words;
}

const GpuInfo& chosen_gpu(const Choice& choice) { return gpus().found.at(choice.gpu.value_or(0)); }

// 90
int architecture(const GpuInfo& gpu) {
  std::string digits = gpu.compute_capability;
  std::erase(digits, '.');
  return std::stoi(digits);
}

// From Hopper on, the newest instructions, such as wgmma, need the target that ends in "a".
Words architecture_flags(const GpuInfo& gpu, const Words& users_flags) {
  for (const std::string& flag : users_flags) {
    if (contains({"-arch", "--gpu-architecture", "-gencode", "--generate-code"},
                 split(flag, '=')[0]))
      return {};
  }
  const int number = architecture(gpu);
  return {
      fmt::format("-gencode=arch=compute_{0}{1},code=sm_{0}{1}", number, number >= 90 ? "a" : "")};
}

std::string gcc_linker_option(const std::string& option) { return "-Wl," + option; }

void require_plain_paths(const std::vector<fs::path>& sources) {
  for (const fs::path& source : sources) {
    if (is_plain_path(source)) continue;
    throw Failure{Verdict::compile_error,
                  "nvcc cannot take a path with $, `, \" or \\ in it: rename " + source.string()};
  }
}

// As under emulation, NVIDIA's libraries need not be named. They go by their paths, since neither
// the driver nor a pip package has the plain name that -l looks for.
void link_nvidia_libraries(Words& libraries, const Nvcc& nvcc, const std::string& python) {
  std::map<std::string, fs::path> found{{"cuda", gpus().driver}};
  for (const auto& [name, version] : std::map<std::string, int>{{"cudart", nvcc.major},
                                                                {"cublas", nvcc.major},
                                                                {"cublasLt", nvcc.major},
                                                                {"cufft", nvcc.major - 1},
                                                                {"nccl", 2}}) {
    const std::string soname = fmt::format("lib{}.so.{}", name, version);
    if (const auto path = find_cuda_library(soname, python)) {
      found[name] = *path;
    } else if (name == "cudart") {
      throw Failure{Verdict::skipped, library_missing(soname)};
    }
  }
  libraries.emplace_back("-Xlinker=--as-needed");
  for (const auto& [name, path] : found) {
    std::erase(libraries, "-l" + name);
    append(libraries,
           {nvcc_linker_option(path), nvcc_linker_option("-rpath," + path.parent_path().string())});
  }
}

void compile_for_gpu(Solution& solution, const Paths& sources, const BuildOptions& options) {
  const Nvcc nvcc = find_nvcc(options.python);
  Compilation job{nvcc.program, sources, usual_nvcc_flags()};
  append(job.flags, {"-O3", "-lineinfo", "-Xcompiler=-fPIC", "-shared",
                     // It shares a runtime with the worker, which can then see a failed launch.
                     "-cudart=none"});
  require_plain_paths(job.sources);
  // nvcc knows no extension in upper case.
  if (std::ranges::any_of(sources,
                          [](const fs::path& one) { return one.extension() != extension_of(one); }))
    job.flags.emplace_back("--x=cu");
  append(job.flags, architecture_flags(chosen_gpu(options.cuda), options.flags));
  append(job.flags, options.flags);
  append(job.flags, include_flags());
  append(job.flags, package_header_flags(options.python));
  for (const std::string& word : options.libraries) {
    if (word.starts_with("-L") && word.size() > 2)
      job.libraries.push_back(
          nvcc_linker_option("-rpath," + fs::absolute(word.substr(2)).string()));
    const bool is_for_linker = word.starts_with("-Wl,");
    const bool is_versioned = !word.starts_with('-') && word.find(".so.") != std::string::npos;
    job.libraries.push_back(is_for_linker  ? nvcc_linker_option(word.substr(4))
                            : is_versioned ? nvcc_linker_option(word)
                                           : word);
  }
  link_nvidia_libraries(job.libraries, nvcc, options.python);
  job.libraries.emplace_back("-Xlinker=-z,defs");
  solution.compiler = nvcc.version;
  solution.cuda_runtime = std::to_string(nvcc.major);
  solution.readable.push_back(gpus().driver);
  compile_with_nvcc(solution, job, options);
}

void compile_for_emulator(Solution& solution, const Paths& sources, const BuildOptions& options) {
  Words libraries = options.libraries;
  const std::string& sanitizer = options.cuda.sanitizer;
  // The emulator links its own stand-ins for these.
  for (const char* served : {"-lcudart", "-lcublas", "-lcufft", "-lnccl"})
    std::erase(libraries, served);
  const fs::path gxx = find_gxx();
  Compilation job{library_folder() / "emulator/kjudge-emulate-cuda",
                  sources,
                  {"--compiler=" + gxx.string(),
                   "--headers=" + find_cuda_headers(options.python).string(), "-march=native"},
                  libraries};
  if (!sanitizer.empty()) job.flags.push_back("--sanitize=" + sanitizer);
  append(job.flags, options.flags);
  append(job.flags, include_flags());
  append(solution.readable, program_folders(fs::canonical(gxx).parent_path().parent_path()));
  compile_cuda(solution, job, {{}, "--depfile=", gcc_linker_option}, options);
}

// nvcc gets no -Werror, links nothing and is not shown the other sources.
bool could_nvcc_overrule(const Failure& failure, const Paths& sources) {
  return failure.verdict == Verdict::compile_error &&
         failure.cause.find(": error: ") != std::string::npos &&
         !failure.cause.starts_with("collect2") &&
         failure.output.find("-Werror") == std::string::npos &&
         std::ranges::all_of(sources,
                             [](const fs::path& one) { return extension_of(one) == ".cu"; });
}

// nvcc decides what is CUDA: it may reject what g++ takes, and take what g++ rejects.
void compile_with_both(Solution& solution, const Paths& sources, const BuildOptions& options) {
  try {
    compile_for_emulator(solution, sources, options);
  } catch (const Failure& failure) {
    if (!could_nvcc_overrule(failure, sources) || !ask_nvcc(solution, sources, options).accepts)
      throw;
    throw Failure{Verdict::skipped, "nvcc compiles it, but the emulator cannot: " + failure.cause,
                  failure.output};
  }
  const NvccOpinion nvcc = ask_nvcc(solution, sources, options);
  if (nvcc.objection)
    throw Failure{Verdict::compile_error, "nvcc: " + nvcc.objection->cause, nvcc.objection->output};
  solution.kernels = nvcc.kernels;
}

// The user's --flags are not for what is shipped.
void compile_recipe(Solution& solution, const std::string& recipe, BuildOptions options) {
  Paths sources;
  for (const std::string& source : listed(recipe, "sources"))
    sources.push_back(share_folder() / source);
  options.flags = options.problem_flags;
  options.flags.push_back("-I" + (share_folder() / "solutions").string());
  std::erase_if(options.libraries,
                [](const std::string& word) { return !is_below(word, library_folder()); });
  (solution.device == Device::cuda ? compile_for_gpu : compile_for_emulator)(solution, sources,
                                                                             options);
}

// Why what nvcc built beforehand cannot run here. Empty if it can.
std::string obstacle_to_prebuilt(const fs::path& object, const std::string& recipe,
                                 const BuildOptions& options) {
  if (std::string why = field(recipe, "nvcc-missing"); !why.empty()) return why;
  if (!fs::exists(object)) return "it did not compile when kjudge was built";
  const GpuInfo& gpu = chosen_gpu(options.cuda);
  if (architecture(gpu) < std::stoi(field(recipe, "architectures")))
    return "it was built for later GPUs";
  if (const int major = std::stoi(field(field(recipe, "nvcc-version"), "nvcc release"));
      std::stoi(gpu.driver) < major)
    return fmt::format("it was built for CUDA {}, and the driver has {}", major, gpu.driver);
  for (const std::string& soname : listed(recipe, "needs")) {
    if (!find_cuda_library(soname, options.python)) return library_missing(soname);
  }
  return "";
}

void take_shipped_for_gpu(Solution& solution, const std::string& recipe,
                          const BuildOptions& options) {
  const fs::path object = fs::path(solution.source).replace_extension(".so");
  if (const std::string obstacle = obstacle_to_prebuilt(object, recipe, options);
      !obstacle.empty()) {
    try {
      return compile_recipe(solution, recipe, options);
    } catch (const Failure& failure) {
      throw Failure{Verdict::skipped,
                    fmt::format("{}; nor can it be compiled here: {}", obstacle, failure.cause),
                    failure.output};
    }
  }
  solution.loadable = object;
  solution.compiler = field(recipe, "nvcc-version");
  solution.flags = join(listed(recipe, "nvcc-flags"), " ");
  for (const std::string& soname : listed(recipe, "needs")) {
    if (soname.starts_with("libcudart.")) {
      solution.cuda_runtime = soname.substr(soname.rfind('.') + 1);
    } else {
      solution.libraries.push_back({*find_cuda_library(soname, options.python)});
    }
  }
}

void take_shipped(Solution& solution, const BuildOptions& options) {
  const std::string recipe = read_file(solution.source);
  solution.source_hash.clear();  // The recipe's would mislead.
  if (field(recipe, "nvcc-missing").empty())
    solution.kernels = kernels_logged_beside(solution.source);
  if (solution.device == Device::cuda) return take_shipped_for_gpu(solution, recipe, options);
  if (const std::string why = field(recipe, "emulator-missing"); !why.empty())
    throw Failure{Verdict::skipped, why};
  if (!options.cuda.sanitizer.empty()) return compile_recipe(solution, recipe, options);
  solution.loadable =
      solution.source.parent_path() / "emulated" / (solution.source.stem() += ".so");
  if (!fs::exists(solution.loadable))
    throw Failure{Verdict::skipped, solution.loadable.string() + " has not been built"};
  if (fs::is_empty(solution.loadable))
    throw Failure{Verdict::skipped, "it did not compile for the emulator when kjudge was built"};
}

}  // namespace

void build_cuda(Solution& solution, const BuildOptions& options) {
  const bool is_emulated = options.cuda.emulates();
  solution.device = is_emulated ? Device::cuda_emulated : Device::cuda;
  if (is_emulated) {
    if (const std::string why = emulator_missing(); !why.empty())
      throw Failure{Verdict::skipped, why};
    solution.compiler = "kjudge-emulate-cuda";
  }
  if (solution.source.extension() == ".cuda") {
    take_shipped(solution, options);
  } else if (is_emulated) {
    compile_with_both(solution, sources_of(solution), options);
  } else {
    compile_for_gpu(solution, sources_of(solution), options);
  }
}

}  // namespace kj::device
