#include "emulator/compiler/request.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "emulator/compiler/limits.hpp"

namespace kj::emulator {

namespace fs = std::filesystem;

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

fs::path emulator_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void run_compiler(const Request& request, Words words, const ScratchFolder& scratch) {
  const char* launcher = std::getenv("KJUDGE_COMPILER_LAUNCHER");
  words =
      (launcher != nullptr ? Words{launcher, request.compiler} : Words{request.compiler}) + words;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  const std::string log = scratch / "diagnostics";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 2, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  int status = 1;
  waitpid(child, &status, 0);

  const std::string diagnostics = read_file(log);
  const bool failed = status != 0 || has_forgiven_error(diagnostics);
  if (failed) check_diagnostics(diagnostics, request.headers);
  fmt::print(stderr, "{}", failed ? with_errors_restored(diagnostics) : diagnostics);
  if (failed) throw CompileError();
}

}  // namespace kj::emulator
