#include "emulator/runtime/usage.hpp"

#include <fmt/format.h>

#include "emulator/runtime/fault.hpp"
#include "emulator/runtime/memory.hpp"

namespace kj::emulator {
namespace {

void fail_missing_wait(const std::byte* address, Access access, const Work& other, bool wrote,
                       const Place& place) {
  const Work* own = current_work();
  const std::string what = fmt::format(
      "a missing wait: {} of {}{} races with {}{}, which {} it{}", describe(access),
      describe_global(address),
      running != nullptr ? "" : " by " + (own != nullptr ? own->name : "the host"), other.name,
      own != nullptr ? " on another stream" : "", wrote ? "wrote" : "read", at_text(place));
  if (running != nullptr) fail_kernel(Cause::missing_wait, cudaErrorLaunchFailure, what);
  if (sticky_error == cudaSuccess) report_fatal(Cause::missing_wait, cudaErrorLaunchFailure, what);
}

bool is_unordered(const Use& use) { return !has_waited_for(use.work.stream, use.work.began_at); }

}  // namespace

History* Usage::enter_kernel(Range whole) {
  if (first_word_ == nullptr) {
    first_word_ = whole.begin - reinterpret_cast<std::uintptr_t>(whole.begin) % 4;
    histories_ = Reservation((whole.size() / 4 + 2) * sizeof(History));
    open_pages(histories_.range());
    prefer_huge_pages(histories_.range());
  }
  std::erase_if(kernels_, [](auto last) { return host_has_waited_for(last.first, last.second); });
  kernels_[current_work()->stream] = current_work()->began_at;
  return reinterpret_cast<History*>(histories_.range().begin);
}

bool Usage::is_contested() const { return std::ranges::any_of(uses_, is_unordered); }

void Usage::check_against_copies(Range touched, Access access) const {
  for (const Use& use : uses_) {
    const bool overlaps = use.range.begin < touched.end && touched.begin < use.range.end;
    if (overlaps && (use.wrote || is_write(access)) && is_unordered(use)) {
      fail_missing_wait(std::max(touched.begin, use.range.begin), access, use.work, use.wrote,
                        place_of(use.work.origin));
      return;
    }
  }
}

void Usage::check_against_kernels(Range touched, Access access) const {
  const auto waited = [](auto last) { return has_waited_for(last.first, last.second); };
  if (std::ranges::all_of(kernels_, waited)) return;
  const auto* histories = reinterpret_cast<const History*>(histories_.range().begin);
  const Time since = unordered_since();
  const std::size_t end = touched.end - first_word_;
  for (std::size_t at = touched.begin - first_word_; at < end; at = at / 4 * 4 + 4) {
    const unsigned bytes = ((1U << std::min(end - at, 4 - at % 4)) - 1) << at % 4;
    for (const bool wrote : {true, false}) {
      const Touch earlier = wrote ? histories[at / 4].write : histories[at / 4].read;
      if (earlier.time() < since || (earlier.bytes() & bytes) == 0) continue;
      if ((!wrote && !is_write(access)) || (earlier.is_strong() && is_strong(access))) continue;
      if (const Work* kernel = unordered_kernel_at(earlier.time())) {
        fail_missing_wait(first_word_ + at, access, *kernel, wrote,
                          place_of(touch_sites[earlier.site()]));
        return;
      }
    }
  }
}

void Usage::check(Range touched, Access access) const {
  check_against_copies(touched, access);
  check_against_kernels(touched, access);
}

void Usage::use(Range touched, Access access) {
  if (!finds_races()) return;
  check(touched, access);
  const Work& work = *current_work();
  std::erase_if(uses_, [&](const Use& use) {
    const bool is_repeated = use.work.stream == work.stream && touched.holds(use.range) &&
                             (is_write(access) || !use.wrote);
    return is_repeated || host_has_waited_for(use.work.stream, use.work.began_at);
  });
  // Each row of a 2-D copy is a use, and every check reads them all.
  constexpr std::size_t most_uses = 64;
  if (uses_.size() == most_uses) uses_.erase(uses_.begin() + most_uses / 2);
  uses_.push_back({touched, is_write(access), work});
}

}  // namespace kj::emulator
