#include "catalog/toolchain/cuda_compile.hpp"

#include "catalog/sandbox/grants.hpp"
#include "catalog/toolchain/kernels.hpp"
#include "catalog/toolchain/toolkit.hpp"

namespace kj::device {

Words usual_nvcc_flags() {
  return {"-std=c++20", "--expt-relaxed-constexpr", "--extended-lambda", "-Xptxas=-v"};
}

// nvcc puts a source's path between double quotes and no more.
bool is_plain_path(const fs::path& path) {
  return path.string().find_first_of("$`\"\\") == std::string::npos;
}

// Each pip package of CUDA 12 has a folder of its own.
Words package_header_flags(const std::string& python) {
  Words flags;
  for (const fs::path& root : packaged_toolkits(python)) {
    if (root.parent_path().filename() == "nvidia" && fs::exists(root / "include"))
      append(flags, {"-isystem", root / "include"});
  }
  return flags;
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

void compile_cuda(Solution& solution, Compilation job, const Tracking& tracking,
                  const BuildOptions& options) {
  if (options.sandbox) {
    for (const fs::path& root : packaged_toolkits(options.python))
      append(solution.readable, program_folders(root));
  }
  bind_to(job, solution, options.sandbox);
  solution.flags = trim(join(job.flags, " ") + " " + join(job.libraries, " "));
  solution.loadable = compile_tracked(job, tracking);
}

void compile_with_nvcc(Solution& solution, Compilation job, const BuildOptions& options) {
  compile_cuda(solution, std::move(job), {{"-MD"}, "--dependency-output=", nvcc_linker_option},
               options);
  solution.kernels = kernels_logged_beside(solution.loadable);
}

std::vector<KernelInfo> kernels_logged_beside(fs::path file) {
  return parse_kernels(read_if_present(file.replace_extension(".log")));
}

}  // namespace kj::device
