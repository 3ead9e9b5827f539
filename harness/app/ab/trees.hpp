// The two commits of `ab --git`, each in a tree of its own, and what keeps each inside its tree.
#pragma once

#include <map>

#include "app/ab/repository.hpp"
#include "model/types/solution.hpp"

namespace kj {

struct Commits {
  const Repository& repository;
  Checkout old_side, new_side;
  Words changed;  ///< The files that differ, from the root.

  /// The same place in a checkout, for a path inside the work tree.
  [[nodiscard]] fs::path counterpart(const fs::path& path, const Checkout& side) const;
  [[nodiscard]] const Checkout& other_than(const Checkout& side) const {
    return &side == &old_side ? new_side : old_side;
  }

  /// Adds what leads a process's imports and search paths to `side`, and not to the work tree.
  void lead_to(const Checkout& side, std::map<std::string, std::string>& variables) const;
  /// Has it built with, and run on, its own commit's files. `flags` and `libraries` are the user's.
  void confine_to(const Checkout& side, Solution& solution, const Words& flags,
                  const Words& libraries) const;
};

}  // namespace kj
