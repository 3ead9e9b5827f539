// One confined process with all that it starts, and its scratch folder.
#pragma once

#include <optional>

#include "base/system/process.hpp"
#include "base/system/swept_folder.hpp"
#include "model/types/sandbox.hpp"

namespace kj {

/// `launch`, started through kjudge-confine, with a clean environment and `scratch` as its home.
Launch confined(Launch launch, const Sandbox& sandbox, const fs::path& scratch);

class SandboxedProcess {
 public:
  explicit SandboxedProcess(Sandbox sandbox);

  /// For a worker, which starts in the scratch folder.
  [[nodiscard]] Launch confine(Launch launch) const;

  /// Which cap the processes have passed, if any. The kernel's own limit on processes counts all of
  /// a user's and spares root, so the judge does the counting.
  [[nodiscard]] std::optional<std::string> breach(const std::vector<pid_t>& members) const;

  /// Any process may move another's threads between CPUs. These undo what a rival did to a worker
  /// while it was stopped.
  void note_affinity(const std::vector<pid_t>& members);
  void restore_affinity() const;

 private:
  [[nodiscard]] std::optional<std::string> file_breach(const std::vector<pid_t>& members) const;

  Sandbox sandbox_;
  ScratchFolder scratch_;
  std::map<pid_t, std::vector<int>> affinities_;
};

/// The version of Landlock. Throws, with the cause, unless a confined program runs on this machine.
int probe_sandbox();

}  // namespace kj
