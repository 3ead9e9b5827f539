// The optional parts of a machine, which `doctor` lists and --require demands.
#pragma once

#include <string>

#include "catalog/toolchain/build.hpp"

namespace kj {

struct Part {
  bool is_present = false;
  std::string detail;  ///< Its version, or how to get it.
};

Words part_names();

/// Throws UsageError for an unknown name.
Part find_part(const std::string& name, const BuildOptions& options);

}  // namespace kj
