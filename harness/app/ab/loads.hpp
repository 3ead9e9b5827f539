// What the two sides of `ab` loaded while they were checked, and whether that is the same code.
#pragma once

#include <array>
#include <optional>
#include <set>

#include "app/ab/trees.hpp"
#include "base/system/swept_folder.hpp"

namespace kj {

class Loads {
 public:
  /// `commits` is null where two files are compared.
  explicit Loads(const Commits* commits);

  /// From now on the workers of OLD and NEW log what they load.
  void start(std::vector<Solution>& both) const;
  /// They no longer do, and their logs are read.
  void finish(std::vector<Solution>& both);

  /// An installed package stands for all its files.
  [[nodiscard]] Words files_of(int side) const {
    return {files_[side].begin(), files_[side].end()};
  }

  /// A file of the repository that a side took from the work tree, or from the other commit.
  [[nodiscard]] std::optional<fs::path> stray_file(int side) const;

  /// True only if it is known that both run the same code.
  [[nodiscard]] bool are_identical(const std::vector<Solution>& both) const;

 private:
  [[nodiscard]] fs::path log_folder(int side) const;
  [[nodiscard]] const Checkout& checkout(int side) const;
  [[nodiscard]] bool mentions_changed_file(const std::string& code) const;

  const Commits* commits_;
  ScratchFolder logs_;
  std::array<std::set<fs::path>, 2> files_;
};

}  // namespace kj
