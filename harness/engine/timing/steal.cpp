#include "engine/timing/steal.hpp"

#include <algorithm>
#include <sstream>

#include "base/system/files.hpp"
#include "base/system/text.hpp"

namespace kj {

Steal Steal::in(std::string_view stat, const Cpus& cpus) {
  Steal sum;
  for (const std::string& line : split(stat, '\n')) {
    std::string name;
    std::int64_t user = 0, nice = 0, system = 0, other = 0, stolen = 0;
    std::istringstream(line) >> name >> user >> nice >> system >> other >> other >> other >>
        other >> stolen;
    if (std::ranges::none_of(cpus, [&](int cpu) { return name == "cpu" + std::to_string(cpu); }))
      continue;
    sum.stolen += stolen;
    sum.busy += user + nice + system;
  }
  return sum;
}

Steal Steal::now(const Cpus& cpus) { return in(read_if_present("/proc/stat"), cpus); }

void Steal::add_between(const Steal& start, const Steal& end) {
  stolen += end.stolen - start.stolen;
  busy += end.busy - start.busy;
}

bool Steal::is_heavy() const {
  constexpr std::int64_t fewest_ticks = 5;
  return stolen >= fewest_ticks && 4 * stolen > stolen + busy;
}

}  // namespace kj
