// Interpreters that have imported PyTorch or NumPy, and fork the workers of Python solutions. They
// never see a solution. python/kjudge_fork_server.py is their side.
#pragma once

#include <list>

#include "base/system/process.hpp"
#include "model/types/solution.hpp"
#include "sdk/affinity.hpp"

namespace kj {

/// While this object lives, its process forks those workers that can be.
class ForkServers {
 public:
  ForkServers();
  ForkServers(const ForkServers&) = delete;
  ForkServers& operator=(const ForkServers&) = delete;
  ~ForkServers();

  /// A Process::Shortcut to the worker that `launch` would start, sandboxed or not.
  static pid_t fork_worker(const Launch& launch, const Solution& solution, const Cpus& cpus,
                           int output);

 private:
  class Server;

  Server& server_for(const Launch& launch);

  std::list<Server> servers_;  ///< The last used comes first.
};

/// "torch" or "numpy", if importing it before the Python `source` changes nothing. Else empty.
std::string module_to_preload(const std::string& source);

}  // namespace kj
