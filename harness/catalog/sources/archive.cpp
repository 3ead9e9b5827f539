#include "catalog/sources/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include <array>
#include <clocale>
#include <fstream>
#include <memory>

#include "base/system/errors.hpp"
#include "base/system/hash.hpp"
#include "base/system/paths.hpp"
#include "base/system/shortage.hpp"
#include "base/system/swept_folder.hpp"
#include "catalog/sources/solution_folder.hpp"

namespace kj {
namespace {

// libarchive gives names in the thread's locale, and none that the locale cannot spell.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(before_); }

 private:
  static inline const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before_ = uselocale(utf8);
};

bool stays_inside(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.is_relative() && (normal.empty() || *normal.begin() != "..");
}

class Unpacker {
 public:
  Unpacker(const std::string& bytes, fs::path folder) : folder_(std::move(folder)) {
    for (const auto support : {archive_read_support_format_zip, archive_read_support_format_tar,
                               archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                               archive_read_support_filter_xz, archive_read_support_filter_zstd})
      support(reader_.get());
    require(archive_read_open_memory(reader_.get(), bytes.data(), bytes.size()) == ARCHIVE_OK);
  }

  void unpack() {
    archive_entry* entry = nullptr;
    for (std::size_t items = 1;; ++items) {
      const int status = archive_read_next_header(reader_.get(), &entry);
      if (status == ARCHIVE_EOF) break;
      require(status >= ARCHIVE_WARN && archive_entry_pathname(entry) != nullptr);
      if (items > most_folder_items)
        throw UsageError(fmt::format("it holds more than {} files", most_folder_items));
      take(entry);
    }
    // Last, and into folders that exist already, so that nothing is written through one.
    for (const auto& [name, target] : links_) {
      if (!fs::exists(fs::symlink_status(folder_ / name)))
        fs::create_symlink(target, folder_ / name);
    }
  }

 private:
  void require(bool is_fine) const {
    if (is_fine) return;
    const char* cause = archive_error_string(reader_.get());
    throw UsageError(
        fmt::format("cannot unpack it: {}", cause != nullptr ? cause : "it is damaged"));
  }

  void take(archive_entry* entry) {
    const fs::path name = fs::path(archive_entry_pathname(entry)).lexically_normal();
    const char* hard = archive_entry_hardlink(entry);
    const char* soft = archive_entry_symlink(entry);
    if (!stays_inside(name) || (hard != nullptr && !stays_inside(hard)) ||
        (soft != nullptr && !stays_inside(name.parent_path() / soft)))
      throw UsageError(name.string() + " leads out of the archive");
    fs::create_directories((folder_ / name).parent_path());
    if (hard != nullptr) {
      fs::create_hard_link(folder_ / fs::path(hard).lexically_normal(), folder_ / name);
    } else if (soft != nullptr) {
      links_.emplace_back(name, soft);
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      write_data(folder_ / name, archive_entry_size(entry));
    }
  }

  // The stated size may be missing or too small, and a sparse file's data may end before it.
  void write_data(const fs::path& path, std::int64_t stated_bytes) {
    std::ofstream file(path, std::ios::binary);
    std::array<char, 1 << 16> block{};
    std::int64_t size = 0;
    for (la_ssize_t count = 1; count > 0; size += count) {
      if (std::max(size, stated_bytes) > most_solution_bytes - bytes_)
        throw UsageError("it unpacks to more than the limit of " + bytes_text(most_solution_bytes));
      count = archive_read_data(reader_.get(), block.data(), block.size());
      require(count >= 0);
      file.write(block.data(), count);
    }
    require_system(file.flush().good(), "cannot unpack it");
    size = std::max(size, stated_bytes);
    fs::resize_file(path, size);
    bytes_ += size;
  }

  Utf8Locale locale_;
  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
  fs::path folder_;
  std::vector<std::pair<fs::path, fs::path>> links_;
  std::int64_t bytes_ = 0;
};

}  // namespace

std::optional<std::string> archive_stem(const fs::path& path) {
  const std::string name = path.filename();
  for (const std::string_view ending :
       {".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst"}) {
    if (lower_case(name).ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return std::nullopt;
}

fs::path unpacked(const fs::path& archive_path) {
  const std::string bytes = read_file(archive_path, most_solution_bytes);
  const fs::path cache = fs::canonical(build_cache_folder());
  fs::path folder = cache / ("unpacked-" + sha256(bytes).substr(0, 32));
  if (fs::exists(folder)) return folder;
  const ScratchFolder scratch(cache);
  const fs::path draft = scratch.path() / "content";
  fs::create_directory(draft);
  try {
    Unpacker(bytes, draft).unpack();
    read_solution_folder(draft);
  } catch (const std::runtime_error& error) {
    if (shortage_in(error.what())) throw;
    std::string cause = error.what();
    if (cause.starts_with(draft.string())) cause.erase(0, draft.string().size() + 2);
    throw UsageError(archive_path.string() + ": " + cause);
  }
  std::error_code other_was_first;
  fs::rename(draft, folder, other_was_first);
  return folder;
}

}  // namespace kj
