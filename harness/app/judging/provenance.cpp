#include "app/judging/provenance.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>

#include "base/system/machine.hpp"
#include "base/system/paths.hpp"

namespace kj {

MachineInfo describe_machine(const std::vector<int>& cpus, const std::string& vector_target) {
  utsname system{};
  uname(&system);
  MachineInfo machine{
      .cpu = cpu_model(),
      .architecture = system.machine,
      .kernel = system.release,
      .vector_target = vector_target.empty() ? vector_targets().at(0) : vector_target,
      .cpus = cpus,
      .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
      .cache_bytes = last_level_cache_bytes()};
  getloadavg(&machine.load_average, 1);
  return machine;
}

BuildInfo describe_build() {
  // Written by cmake/stamp.cmake on every build, so that a new commit needs no relinking.
  const std::string stamp = read_if_present(share_folder() / "build.txt");
  return {field(stamp, "version"), field(stamp, "commit"), field(stamp, "compiler"),
          field(stamp, "flags")};
}

std::string timestamp(std::time_t moment) {
  std::tm parts{};
  return gmtime_r(&moment, &parts) == nullptr ? "" : fmt::format("{:%FT%TZ}", parts);
}

}  // namespace kj
