// A shared library that the judge has found, and that a worker loads before anything needs it.
#pragma once

#include <string>

namespace kj {

/// Whatever is loaded later and names its soname gets this one.
struct Library {
  std::string path;
  bool is_global = false;  ///< Its symbols also serve what does not name it.
};

}  // namespace kj
