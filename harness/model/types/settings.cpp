#include "model/types/settings.hpp"

#include <algorithm>

#include "base/system/text.hpp"

namespace kj {

Cpus Settings::used_cpus() const {
  return {cpus.begin(), cpus.begin() + std::min<std::ptrdiff_t>(threads, std::ssize(cpus))};
}

std::map<std::string, std::string> Settings::thread_environment() const {
  Words places;
  for (const int cpu : used_cpus()) places.push_back("{" + std::to_string(cpu) + "}");
  const std::string count = std::to_string(threads);
  std::map<std::string, std::string> variables{
      {"OMP_NUM_THREADS", count},      {"MKL_NUM_THREADS", count},
      {"OPENBLAS_NUM_THREADS", count}, {"OMP_PLACES", join(places, ",")},
      {"OMP_PROC_BIND", "close"},      {"OMP_DYNAMIC", "false"}};
  // A thread that spins would keep another from the CPU that they share.
  if (threads > std::ssize(cpus)) variables["OMP_WAIT_POLICY"] = "passive";
  return variables;
}

Settings Settings::on_one_rank() const {
  Settings one = *this;
  one.ranks = 1;
  one.hostfile.clear();
  one.launcher.clear();
  return one;
}

}  // namespace kj
