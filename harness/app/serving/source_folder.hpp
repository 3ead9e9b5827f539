// Where the Python package puts the solutions that it is given as text, each in a folder of its
// own.
#pragma once

#include <list>
#include <set>

#include "base/system/swept_folder.hpp"
#include "model/types/solution.hpp"

namespace kj {

class SourceFolder {
 public:
  SourceFolder() = default;
  SourceFolder(const SourceFolder&) = delete;
  SourceFolder& operator=(const SourceFolder&) = delete;
  ~SourceFolder();

  [[nodiscard]] const fs::path& path() const { return folder_.path(); }

  /// If the solution is one of these, it goes with its compile cache when a few more have come.
  void note_judged(const Solution& solution);

 private:
  struct Source {
    fs::path file;
    std::set<fs::path> litter{};
  };

  void keep_only(std::size_t count);

  SweptFolder folder_{temporary_folder()};
  std::list<Source> recent_;
};

}  // namespace kj
