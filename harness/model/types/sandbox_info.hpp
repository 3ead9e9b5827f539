// What a report says of the sandbox. A report has none if its solutions ran without one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kj {

class JsonIn;
class JsonOut;

/// For one compilation, or one worker with all that it starts.
struct SandboxLimits {
  std::int64_t memory_bytes = 0;
  std::int64_t compiler_memory_bytes = std::int64_t{4} << 30;
  std::int64_t scratch_bytes = 256 << 20;  ///< Of any one file, and of all together.
  int scratch_files = 4096;
  int processes = 64;
  int threads = 2048;
  double call_s = 0;
  double compile_s = 120;
};

struct SandboxInfo {
  int landlock_abi = 0;
  std::vector<std::string> allowed_reads{};  ///< From --allow-read.
  SandboxLimits limits{};
};

/// One line, such as "Landlock 6 and seccomp; may also read /data". "none" for a null pointer.
std::string describe_sandbox(const SandboxInfo* info);

void write_sandbox(JsonOut out, const SandboxInfo& info);
SandboxInfo read_sandbox(const JsonIn& in);

}  // namespace kj
