#include "worker/load_log.hpp"

#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace kj {

void log_libraries() {
  const char* folder = std::getenv(load_log_variable);
  if (folder == nullptr) return;
  std::ofstream log(std::filesystem::path(folder) / "libraries", std::ios::app);
  std::string paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
        std::error_code nameless;
        *static_cast<std::string*>(list) +=
            std::filesystem::absolute(object->dlpi_name, nameless).string() + '\0';
        return 0;
      },
      &paths);
  log << paths;
}

}  // namespace kj
