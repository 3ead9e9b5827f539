#include "model/types/counters.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace kj {
namespace {

constexpr std::size_t worst_lines_of_a_counter = 4;

void add_counts(Counts& sum, const Counts& more) {
  for (const Counter& counter : all_counters)
    sum.*counter.member = std::min(sum.*counter.member + more.*counter.member, most_count);
}

}  // namespace

Counters sum_up(const std::vector<LineCounts>& lines, LeastSectors least) {
  Counters counters{.least = least};
  std::map<std::pair<std::string, int>, Counts> by_place;
  for (const LineCounts& one : lines) {
    add_counts(counters.total, one.counts);
    if (!one.file.empty()) add_counts(by_place[{one.file, one.line}], one.counts);
  }
  std::vector<LineCounts> known;
  known.reserve(by_place.size());
  for (const auto& [place, counts] : by_place) known.push_back({place.first, place.second, counts});

  std::set<std::size_t> worst;
  for (const Counter& counter : all_counters) {
    const auto count_of = [&](std::size_t index) { return known[index].counts.*counter.member; };
    std::vector<std::size_t> order(known.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t index) { return count_of(index) == 0; });
    std::ranges::stable_sort(order, std::greater{}, count_of);
    order.resize(std::min(order.size(), worst_lines_of_a_counter));
    worst.insert(order.begin(), order.end());
  }
  for (const std::size_t index : worst) counters.worst_lines.push_back(known[index]);
  return counters;
}

std::int64_t global_sectors(const Counts& counts) {
  return counts.global_load_sectors + counts.global_store_sectors +
         2 * counts.copied_bytes / sector_bytes;
}

std::string place_of(const LineCounts& line) {
  if (line.file.empty()) return "";
  return line.file.substr(line.file.rfind('/') + 1) + ":" + std::to_string(line.line);
}

}  // namespace kj
