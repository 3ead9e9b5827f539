#include "app/contest/result_cache.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "base/system/hash.hpp"
#include "model/reports/report_file.hpp"

namespace kj {

ResultCache::ResultCache(const fs::path& parent, const std::string& conditions, bool starts_afresh)
    : folder_(parent / sha256(conditions).substr(0, 24)) {
  prepare_to_write(folder_ / "lock");
  lock_ = Descriptor(open((folder_ / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw std::runtime_error(
        "another run is ranking the same contest, and would disturb the times");
  if (!starts_afresh) return;
  for (const fs::path& file : files_in(folder_, ".json")) fs::remove(file);
}

std::optional<Report> ResultCache::find(const std::string& name) const {
  try {
    return read_report(folder_ / (name + ".json"));
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

void ResultCache::keep(const std::string& name, const Report& report) const {
  write_file(folder_ / (name + ".json"), to_json(report));
}

}  // namespace kj
