// Copies of a git repository's commits, made without touching its work tree or its index.
#pragma once

#include <optional>
#include <string>

#include "base/system/descriptor.hpp"
#include "base/system/files.hpp"
#include "base/system/text.hpp"

namespace kj {

/// Stands for the work tree as it is.
inline constexpr std::string_view work_tree_ref = ".";

struct Checkout {
  std::string commit;  ///< Empty for the work tree.
  fs::path root;
  Descriptor lock;  ///< Keeps other runs from building in it or removing it.
};

/// Every function throws UsageError.
class Repository {
 public:
  /// The one that holds the working directory.
  Repository();

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] bool is_dirty() const;

  /// If the clone is shallow and lacks it, the error says what to fetch.
  [[nodiscard]] std::string resolve(const std::string& ref) const;

  /// The first parent of `commit`, if that is the merge commit which a forge made for a pull
  /// request. With `is_request`, any merge into the target branch that has not been pushed counts.
  [[nodiscard]] std::optional<std::string> base_of_merge(const std::string& commit,
                                                         bool is_request) const;

  /// From the root. For this and the next, an empty commit is the work tree.
  [[nodiscard]] Words changed_files(const std::string& one, const std::string& other) const;
  /// The text files that hold any of `words`.
  [[nodiscard]] Words files_that_mention(const Words& words, const std::string& commit) const;

  /// In the cache, where it stays with what is built in it until newer ones push it out. An empty
  /// `commit` is the work tree. Each `side` has copies of its own.
  [[nodiscard]] Checkout check_out(const std::string& commit, const std::string& side) const;

 private:
  fs::path root_;
};

}  // namespace kj
