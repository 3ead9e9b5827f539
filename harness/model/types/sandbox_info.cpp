#include "model/types/sandbox_info.hpp"

#include <fmt/format.h>

#include "model/reports/json.hpp"

namespace kj {

std::string describe_sandbox(const SandboxInfo* info) {
  if (info == nullptr) return "none";
  return fmt::format("Landlock {} and seccomp{}{}", info->landlock_abi,
                     info->allowed_reads.empty() ? "" : "; may also read ",
                     join(info->allowed_reads, ", "));
}

void write_sandbox(JsonOut out, const SandboxInfo& info) {
  const SandboxLimits& limits = info.limits;
  out.set("landlock_abi", info.landlock_abi);
  out.set("allowed_reads", info.allowed_reads);
  out.set("memory_bytes", limits.memory_bytes);
  out.set("compiler_memory_bytes", limits.compiler_memory_bytes);
  out.set("scratch_bytes", limits.scratch_bytes);
  out.set("scratch_files", limits.scratch_files);
  out.set("processes", limits.processes);
  out.set("threads", limits.threads);
  out.set("call_s", limits.call_s);
  out.set("compile_s", limits.compile_s);
}

SandboxInfo read_sandbox(const JsonIn& in) {
  return {
      in["landlock_abi"].integer(0),
      in["allowed_reads"].words(),
      {in["memory_bytes"].int64(0), in["compiler_memory_bytes"].int64(0),
       in["scratch_bytes"].int64(0), in["scratch_files"].integer(0), in["processes"].integer(0),
       in["threads"].integer(0), in["call_s"].non_negative(0), in["compile_s"].non_negative(0)}};
}

}  // namespace kj
