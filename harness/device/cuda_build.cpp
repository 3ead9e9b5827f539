#include "device/cuda_build.hpp"

#include <fmt/format.h>

#include "building/compile.hpp"
#include "catalog/solution_folder.hpp"
#include "device/kernels.hpp"
#include "device/toolkit.hpp"
#include "system/paths.hpp"

namespace kj::device {
namespace {

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words include_flags() {
  return {"-I" + include_folder().string(), "-I" + (share_folder() / "include").string()};
}

std::string log_of(fs::path loadable) {
  return read_if_present(loadable.replace_extension(".log"));
}

// A recipe's lists are CMake's.
Words listed(const std::string& recipe, std::string_view key) {
  Words words = split(field(recipe, key), ';');
  std::erase(words, "");
  return words;
}

// "90"
std::string architecture(const Choice& choice) {
  std::string digits = gpus().found.at(choice.gpu.value_or(0)).compute_capability;
  std::erase(digits, '.');
  return digits;
}

// nvcc runs its steps through a shell. In the linker's options it escapes only $ and '.
std::string nvcc_linker_option(const std::string& option) {
  std::string word = "-Xlinker=";
  for (const char c : option) {
    if (std::string_view(" \t()&;`*?<>|#[]{}").find(c) != std::string_view::npos) word += '\\';
    word += c;
  }
  return word;
}

std::string gcc_linker_option(const std::string& option) { return "-Wl," + option; }

// nvcc puts these paths between double quotes and no more.
void require_plain_paths(const std::vector<fs::path>& sources) {
  for (const fs::path& source : sources) {
    if (source.string().find_first_of("$`\"\\") == std::string::npos) continue;
    throw Failure{Verdict::compile_error,
                  "nvcc cannot take a path with $, `, \" or \\ in it: rename " + source.string()};
  }
}

void compile(Solution& solution, Compilation job, const Tracking& tracking,
             const BuildOptions& options) {
  bind_to(job, solution, options.sandbox);
  solution.flags = trim(join(job.flags, " ") + " " + join(job.libraries, " "));
  solution.loadable = compile_tracked(job, tracking);
}

void compile_for_gpu(Solution& solution, const BuildOptions& options) {
  Compilation job{
      find_nvcc(),
      sources_of(solution),
      {"-std=c++20", "-O3", "-arch=sm_" + architecture(options.cuda), "--expt-relaxed-constexpr",
       "--extended-lambda", "-lineinfo", "-Xptxas=-v", "-Xcompiler=-fPIC", "-shared",
       // One runtime for the worker and the solution, so that it sees a failed launch.
       "-cudart=shared"}};
  require_plain_paths(job.sources);
  append(job.flags, include_flags());
  append(job.flags, options.flags);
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
  // As under emulation, NVIDIA's libraries need not be named.
  job.libraries.emplace_back("-Xlinker=--as-needed");
  append(job.libraries, split(configured("libraries"), ';'));
  job.libraries.emplace_back("-Xlinker=-z,defs");
  solution.compiler = nvcc_version(job.compiler);
  compile(solution, job, {{"-MD"}, "--dependency-output=", nvcc_linker_option}, options);
  solution.kernels = parse_kernels(log_of(solution.loadable));
}

void compile_for_emulator(Solution& solution, const std::vector<fs::path>& sources,
                          const BuildOptions& options) {
  Words libraries = options.libraries;
  const std::string& sanitizer = options.cuda.sanitizer;
  // The emulator links its own stand-ins for these.
  for (const char* served : {"-lcudart", "-lcufft", "-lnccl"}) std::erase(libraries, served);
  Compilation job{library_folder() / "emulator/kjudge-emulate-cuda", sources, include_flags(),
                  libraries};
  if (!sanitizer.empty()) job.flags.push_back("--sanitize=" + sanitizer);
  job.flags.emplace_back("-march=native");
  append(job.flags, options.flags);
  compile(solution, job, {{}, "--depfile=", gcc_linker_option}, options);
}

void take_shipped_for_gpu(Solution& solution, const std::string& recipe, const Choice& choice) {
  if (const std::string why = field(recipe, "nvcc-missing"); !why.empty())
    throw Failure{Verdict::skipped, why};
  if (const std::string own = architecture(choice);
      std::stoi(own) < std::stoi(field(recipe, "architectures"))) {
    throw Failure{
        Verdict::skipped,
        "it was built for later GPUs (configure with -DKJUDGE_CUDA_ARCHITECTURES=" + own + ")"};
  }
  solution.loadable = fs::path(solution.source).replace_extension(".so");
  solution.compiler = field(recipe, "nvcc-version");
  solution.flags = join(listed(recipe, "nvcc-flags"), " ");
}

void take_shipped_for_emulator(Solution& solution, const std::string& recipe,
                               const Choice& choice) {
  if (const std::string why = field(recipe, "emulator-missing"); !why.empty())
    throw Failure{Verdict::skipped, why};
  if (choice.sanitizer.empty()) {
    solution.loadable =
        solution.source.parent_path() / "emulated" / (solution.source.stem() += ".so");
    return;
  }
  const fs::path shipped = share_folder() / "solutions";
  Words flags{"-I" + shipped.string()};
  std::vector<fs::path> sources;
  for (const std::string& source : listed(recipe, "sources")) sources.push_back(shipped / source);
  append(flags, listed(recipe, "options"));
  compile_for_emulator(solution, sources, {flags, listed(recipe, "libraries"), "", choice});
}

void take_shipped(Solution& solution, const BuildOptions& options) {
  const std::string recipe = read_file(solution.source);
  solution.source_hash.clear();  // The recipe's would mislead.
  if (field(recipe, "nvcc-missing").empty())
    solution.kernels = parse_kernels(log_of(solution.source));
  if (solution.device == on_gpu) {
    take_shipped_for_gpu(solution, recipe, options.cuda);
  } else {
    take_shipped_for_emulator(solution, recipe, options.cuda);
  }
  if (!fs::exists(solution.loadable))
    throw Failure{Verdict::skipped, solution.loadable.string() + " has not been built"};
}

}  // namespace

void build_cuda(Solution& solution, const BuildOptions& options) {
  const bool is_emulated = options.cuda.must_emulate || gpus().found.empty();
  solution.device = is_emulated ? on_emulator : on_gpu;
  if (is_emulated) {
    if (const std::string why = emulator_missing(); !why.empty())
      throw Failure{Verdict::skipped, why};
    solution.compiler = "kjudge-emulate-cuda";
  }
  if (solution.source.extension() == ".cuda") {
    take_shipped(solution, options);
  } else if (is_emulated) {
    compile_for_emulator(solution, sources_of(solution), options);
  } else {
    compile_for_gpu(solution, options);
  }
}

}  // namespace kj::device
