// kjudge-confine [OPTION VALUE]... -- PROGRAM [ARGUMENT]...: gives up all that the options do not
// admit, and becomes PROGRAM. `kjudge-confine --probe` tries that, and prints Landlock's version.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/system/errors.hpp"
#include "worker/confine/confine.hpp"

namespace kj::confine {
namespace {

void become(char** words) {
  char** end = words;
  while (*end != nullptr && std::string(*end) != "--" && end[1] != nullptr) end += 2;
  if (*end == nullptr || end[1] == nullptr)
    throw std::runtime_error("this program is started by kjudge (use --sandbox)");
  confine_as_told(words);
  execv(end[1], end + 1);
  require_system(false, (std::string("the sandbox cannot start ") + end[1]).c_str());
}

}  // namespace
}  // namespace kj::confine

int main(int count, char** words) {
  try {
    if (count != 2 || std::string(words[1]) != "--probe") kj::confine::become(words + 1);
    const int abi = kj::confine::landlock_abi();
    kj::confine::confine({}, false);
    if (open("/", O_RDONLY) >= 0) throw std::runtime_error("Landlock is not enforced");
    std::printf("%d\n", abi);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return kj::confine::cannot_confine_status;
  }
}
