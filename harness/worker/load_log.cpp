#include "worker/load_log.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "worker/imports.hpp"

namespace kj {

void log_libraries() {
  const char* folder = std::getenv(load_log_variable);
  if (folder == nullptr) return;
  std::ofstream log(std::filesystem::path(folder) / "libraries", std::ios::app);
  std::string paths;
  for (const LoadedObject& object : loaded_objects()) {
    std::error_code nameless;
    paths += std::filesystem::absolute(object.path, nameless).string() + '\0';
  }
  log << paths;
}

}  // namespace kj
