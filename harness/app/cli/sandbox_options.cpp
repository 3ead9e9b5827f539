#include "app/cli/sandbox_options.hpp"

#include <fmt/format.h>

#include "base/system/swept_folder.hpp"
#include "catalog/sandbox/grants.hpp"
#include "catalog/toolchain/toolkit.hpp"

namespace kj {

Options sandbox_options() {
  return {{"sandbox", "", "compile and run solutions without the network or your files"},
          {"allow-read", "PATH", "let sandboxed code read this file or folder; repeatable", true}};
}

void confine_job(const Arguments& arguments, Job& job, const Paths& hidden) {
  SandboxInfo info{.limits = {.memory_bytes = job.settings.memory_limit_bytes,
                              .call_s = job.settings.timeout_s}};
  job.lasting_options.emplace_back("--sandbox");
  if (!arguments.has("sample")) job.schedule.sample_s.reset();  // A stranger's samples are long.
  for (const std::string& path : arguments.all("allow-read")) {
    std::error_code error;
    info.allowed_reads.push_back(fs::canonical(path, error));
    if (error) throw UsageError(fmt::format("--allow-read {}: {}", path, error.message()));
    append(job.lasting_options, {"--allow-read", path});
  }
  try {
    info.landlock_abi = probe_sandbox();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "this machine cannot provide the sandbox: {}. Code that you trust can run {}", error.what(),
        arguments.has("sandbox") ? "without --sandbox" : "with --no-sandbox"));
  }
  static const SweptFolder scratch(temporary_folder());
  Sandbox sandbox = base_sandbox(info, device::installed_toolkits(), scratch.path());
  append(sandbox.hidden, hidden);
  job.build.sandbox = job.settings.sandbox = std::make_shared<const Sandbox>(std::move(sandbox));
}

}  // namespace kj
