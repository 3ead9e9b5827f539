// `peers`: what `./run.sh peers` does, for an installed kjudge.
#include <unistd.h>

#include "app/cli/command.hpp"
#include "base/system/paths.hpp"

namespace kj {
namespace {

ExitStatus set_up_peers(const Arguments& arguments) {
  if (!arguments.positional().empty()) throw UsageError("peers takes no arguments");
  if (const std::string python = own_python(); !python.empty()) {
    execl(python.c_str(), python.c_str(), "-m", "pip", "install", "torch", "numpy", "safetensors",
          "pyyaml", "einops", "jax", nullptr);
    throw std::runtime_error("cannot run " + python + ": " + errno_text());
  }
  const fs::path scripts = share_folder() / "scripts";
  execlp("bash", "bash", "-euc",
         R"(source "$1/packages.sh"; source "$1/peers.sh"; may_install=false; set_up_peers)",
         "kjudge", scripts.c_str(), nullptr);
  throw std::runtime_error("cannot run bash: " + errno_text());
}

Command peers_command() {
  return {"peers", "", "Set up PyTorch, JAX and NumPy, for Python solutions and peers",
          "peers", {}, set_up_peers};
}

const CommandEntry peers_entry(120, peers_command);

}  // namespace
}  // namespace kj
