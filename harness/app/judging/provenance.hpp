// What a report records about the machine and the build.
#pragma once

#include <ctime>

#include "model/reports/report.hpp"

namespace kj {

/// Without ceilings. `vector_target` is empty for the best one.
MachineInfo describe_machine(const std::vector<int>& cpus, const std::string& vector_target);

BuildInfo describe_build();

/// In UTC, as in ISO 8601.
std::string timestamp(std::time_t moment = std::time(nullptr));

}  // namespace kj
