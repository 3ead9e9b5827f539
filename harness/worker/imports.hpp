// The shared objects of this process, and the functions that each imports from another.
#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace kj {

/// An entry of a global offset table.
struct Import {
  std::string_view name;
  void** slot;
  bool is_read_only;

  /// Has the object call `function` from now on. Aborts if it cannot, rather than miss calls.
  void bind_to(void* function) const noexcept;
};

/// Valid while the object stays loaded.
struct LoadedObject {
  std::string_view path;  ///< Empty for the program.
  ElfW(Addr) base;
  std::span<const ElfW(Phdr)> segments;

  [[nodiscard]] std::string_view file_name() const { return path.substr(path.rfind('/') + 1); }
  [[nodiscard]] bool has_code_at(const void* address) const;
  /// Those of symbols that it does not define, and that are not known to be data.
  [[nodiscard]] std::vector<Import> imports() const;
};

std::vector<LoadedObject> loaded_objects();
/// Grows whenever an object is loaded or unloaded.
std::uint64_t loader_changes();

}  // namespace kj
