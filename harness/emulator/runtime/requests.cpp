#include "emulator/runtime/requests.hpp"

#include <algorithm>

#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {
namespace {

// The units of `unit_bytes` that those lanes touch, each once.
class Units {
 public:
  Units(const Request& request, unsigned lanes, std::size_t unit_bytes) {
    const int shift = std::countr_zero(unit_bytes);
    bool is_sorted = true;
    for_bits(lanes, [&](unsigned lane) {
      const std::uintptr_t address = request.addresses[lane];
      const std::uintptr_t last = (address + request.bytes - 1) >> shift;
      for (std::uintptr_t unit = address >> shift; unit <= last; ++unit) {
        if (count_ > 0 && unit == units_[count_ - 1]) continue;
        is_sorted = is_sorted && (count_ == 0 || unit > units_[count_ - 1]);
        units_[count_++] = unit;
      }
    });
    if (is_sorted) return;
    std::sort(units_.begin(), units_.begin() + count_);
    count_ = std::unique(units_.begin(), units_.begin() + count_) - units_.begin();
  }

  [[nodiscard]] const std::uintptr_t* begin() const { return units_.data(); }
  [[nodiscard]] const std::uintptr_t* end() const { return units_.data() + count_; }
  [[nodiscard]] unsigned size() const { return count_; }

 private:
  std::array<std::uintptr_t, 32 * 5> units_;
  unsigned count_ = 0;
};

// True of most requests: no two lanes want different words of one bank.
bool is_one_pass(const Request& request, unsigned lanes) {
  std::array<std::uintptr_t, 32> wanted;
  unsigned banks = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const std::uintptr_t word = request.addresses[std::countr_zero(lanes)] / 4;
    if ((banks >> word % 32 & 1) != 0 && wanted[word % 32] != word) return false;
    banks |= 1U << word % 32;
    wanted[word % 32] = word;
  }
  return true;
}

}  // namespace

unsigned sectors_of(const Request& request) { return Units(request, request.lanes, 32).size(); }

// A pass serves 128 bytes, so wide accesses go by half-warps or quarter-warps. They are aligned,
// so two of them clash if their first words do.
unsigned bank_conflicts_of(const Request& request) {
  const unsigned together = request.bytes <= 4 ? 32 : request.bytes <= 8 ? 16 : 8;
  unsigned conflicts = 0;
  for (unsigned first = 0; first < 32; first += together) {
    const unsigned lanes = request.lanes & (~0U >> (32 - together) << first);
    if (is_one_pass(request, lanes)) continue;
    std::array<unsigned, 32> words_in_bank{};
    for (const std::uintptr_t word : Units(request, lanes, 4)) ++words_in_bank[word % 32];
    conflicts += std::ranges::max(words_in_bank) - 1;
  }
  return conflicts;
}

}  // namespace kj::emulator
