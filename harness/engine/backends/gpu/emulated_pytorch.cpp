#include "engine/backends/gpu/emulated_pytorch.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/system/encoding.hpp"
#include "base/system/process.hpp"
#include "catalog/sandbox/grants.hpp"
#include "catalog/sources/solution_folder.hpp"
#include "catalog/toolchain/toolkit.hpp"

namespace kj::device {
namespace {

constexpr double setup_timeout_s = 1800;
constexpr const char* triton_interpreter = "Triton's interpreter";

// It runs none of the solution's code, so it needs no sandbox, and serves every solution.
fs::path setup_for(const Solution& solution, const fs::path& gxx, const fs::path& headers) {
  static std::map<fs::path, Finished> known;
  if (!known.contains(solution.interpreter)) {
    known[solution.interpreter] =
        run_to_end({{solution.interpreter, "-B", library_folder() / "python/kjudge_torch_setup.py",
                     build_cache_folder() / "emulated-pytorch", gxx, headers},
                    {{"KJUDGE_ADVICE", python_advice()}}},
                   setup_timeout_s);
  }
  const Finished& finished = known.at(solution.interpreter);
  const Words lines = split(trim(finished.output), '\n');
  if (finished.succeeded()) return lines.back();
  throw Failure{
      Verdict::skipped,
      finished.ending ? lines.back() : "setting PyTorch up for the emulator took too long",
      lines.size() > 1 ? finished.output : ""};
}

bool imports_triton(const Solution& solution) {
  static const RE2 import(R"((?m)(^|\\n|")\s*(import|from)\s+triton\b)", RE2::Latin1);
  return std::ranges::any_of(files_of(solution), [](const fs::path& file) {
    return contains({".py", ".json"}, extension_of(file)) &&
           RE2::PartialMatch(read_source(file), import);
  });
}

}  // namespace

void set_up_emulated_pytorch(Solution& solution, const BuildOptions& options) {
  if (!options.cuda.sanitizer.empty())
    throw Failure{Verdict::skipped, "PyTorch cannot run under --sanitize; check it without"};
  const fs::path gxx = find_gxx(), headers = find_cuda_headers(options.python);
  const fs::path setup = setup_for(solution, gxx, headers);
  solution.environment["KJUDGE_TORCH_SETUP"] = setup;
  append(solution.readable, {setup, headers});
  append(solution.readable, program_folders(fs::canonical(gxx).parent_path().parent_path()));
  solution.compiler = imports_triton(solution) ? triton_interpreter : "kjudge-emulate-cuda";
}

Words emulation_notes(const Solution& solution) {
  if (solution.compiler != triton_interpreter) return {};
  return {"Triton kernels ran in Triton's interpreter, which finds no races and counts nothing"};
}

}  // namespace kj::device
