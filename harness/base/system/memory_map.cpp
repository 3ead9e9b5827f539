#include "base/system/memory_map.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>

#include <array>
#include <climits>

#include "base/system/files.hpp"

namespace kj {
namespace {

// The kernel's procmap_query, which Debian 12's headers lack.
struct MapQuery {
  std::uint64_t size = sizeof(MapQuery);
  std::uint64_t flags = 0x10;  // The mapping at the address, or else the next.
  std::uint64_t address = 0;
  std::uint64_t start = 0, end = 0, protection = 0, page_size = 0, offset = 0, inode = 0;
  std::uint32_t major = 0, minor = 0, name_size = 0, build_id_size = 0;
  char* name = nullptr;
  char* build_id = nullptr;
};
constexpr unsigned long map_query_request = _IOWR('f', 17, MapQuery);

}  // namespace

MemoryMap::MemoryMap(pid_t process)
    : path_(fmt::format("/proc/{}/maps", process)),
      file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {}

bool MemoryMap::touches(std::uint64_t address, std::uint64_t size, std::string_view name) {
  for (std::uint64_t at = address; at < address + size;) {
    std::array<char, PATH_MAX> path{};
    MapQuery query{.address = at, .name_size = path.size(), .name = path.data()};
    if (ioctl(file_.get(), map_query_request, &query) != 0)
      return errno != ENOENT && touches_in_text(address, size, name);
    if (query.start >= address + size) break;
    if (std::string_view(path.data()).find(name) != std::string_view::npos) return true;
    at = query.end;
  }
  return false;
}

bool MemoryMap::touches_in_text(std::uint64_t address, std::uint64_t size, std::string_view name) {
  if (!text_) text_ = read_if_present(path_);
  for (std::size_t at = text_->find(name); at != std::string::npos;
       at = text_->find(name, at + 1)) {
    char* dash = nullptr;
    const std::size_t line = text_->rfind('\n', at) + 1;
    const std::uint64_t start = std::strtoull(text_->c_str() + line, &dash, 16);
    if (address < std::strtoull(dash + 1, nullptr, 16) && address + size > start) return true;
  }
  return false;
}

}  // namespace kj
