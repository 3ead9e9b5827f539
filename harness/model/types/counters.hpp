// What the CUDA emulator counts in one call of a solution. docs/counters.md has the rules.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace kj {

inline constexpr std::int64_t sector_bytes = 32;

struct Counts {
  std::int64_t global_load_requests = 0;
  std::int64_t global_load_sectors = 0;
  std::int64_t global_store_requests = 0;
  std::int64_t global_store_sectors = 0;
  std::int64_t shared_requests = 0;
  std::int64_t shared_bank_conflicts = 0;
  std::int64_t atomics = 0;
  std::int64_t barriers = 0;
  std::int64_t divergent_branches = 0;
  std::int64_t launches = 0;
  std::int64_t copied_bytes = 0;
  std::int64_t library_calls = 0;
};

/// Far beyond what can be emulated. Below it, sums do not overflow and JSON keeps every digit.
inline constexpr std::int64_t most_count = std::int64_t{1} << 52;

struct Counter {
  const char* name;  ///< Its key in a report.
  std::int64_t Counts::* member;
};

inline constexpr std::array<Counter, 12> all_counters{
    {{"global_load_requests", &Counts::global_load_requests},
     {"global_load_sectors", &Counts::global_load_sectors},
     {"global_store_requests", &Counts::global_store_requests},
     {"global_store_sectors", &Counts::global_store_sectors},
     {"shared_requests", &Counts::shared_requests},
     {"shared_bank_conflicts", &Counts::shared_bank_conflicts},
     {"atomics", &Counts::atomics},
     {"barriers", &Counts::barriers},
     {"divergent_branches", &Counts::divergent_branches},
     {"launches", &Counts::launches},
     {"copied_bytes", &Counts::copied_bytes},
     {"library_calls", &Counts::library_calls}}};

struct LineCounts {
  std::string file{};  ///< Empty where the line is not known.
  int line = 0;
  Counts counts{};
};

/// The sectors that a case's tensors make any solution touch.
struct LeastSectors {
  std::int64_t loads = 0;
  std::int64_t stores = 0;
};

struct Counters {
  Counts total{};
  LeastSectors least{};
  std::vector<LineCounts> worst_lines{};  ///< The highest few of each counter, in source order.
};

/// A line may come more than once, as it does from several ranks.
Counters sum_up(const std::vector<LineCounts>& lines, LeastSectors least);

/// Loads and stores together. A copied byte counts as read and written.
std::int64_t global_sectors(const Counts& counts);

/// "mine.cu:12", without the folder. Empty where the line is not known.
std::string place_of(const LineCounts& line);

}  // namespace kj
