#include "emulator/runtime/async_copy.hpp"

#include <cstring>
#include <span>

#include "emulator/runtime/shared.hpp"

namespace kj::emulator {
namespace {

std::span<History> histories_of(Range to) { return {shared_history(to.begin), to.size() / 4}; }

void stamp(const Copy& copy, Time time) {
  const Touch touch = make_touch(time, 0xf, Access::write, site_of(copy.caller));
  for (History& history : histories_of(copy.to)) history.write = touch;
}

}  // namespace

void copy_async(void* to, const void* from, std::size_t bytes, std::size_t from_bytes,
                const void* caller) {
  if (!is_shared(to)) trap("an asynchronous copy's destination must be in shared memory");
  from_bytes = std::min(from_bytes, bytes);
  before_access(from, from_bytes, Access::read, caller);
  before_access(to, bytes, Access::write, caller);
  if (from_bytes > 0) std::memcpy(to, from, from_bytes);
  std::memset(static_cast<std::byte*>(to) + from_bytes, 0, bytes - from_bytes);
  if (!finds_races()) return;
  block->has_copies = true;
  stamp(running->copies.emplace_back(Range::of(to, bytes), 0, caller), Touch::in_flight);
}

void commit_copies() {
  for (Copy& copy : calling_thread().copies) ++copy.commits;
}

void wait_for_copies(unsigned groups_left) {
  std::erase_if(calling_thread().copies, [&](const Copy& copy) {
    if (copy.commits > groups_left) stamp(copy, time_now);
    return copy.commits > groups_left;
  });
}

void complete_copies(Block& owner) {
  if (!std::exchange(owner.has_copies, false)) return;
  for (Thread& thread : owner.threads) {
    for (const Copy& copy : thread.copies) std::ranges::fill(histories_of(copy.to), History{});
    thread.copies.clear();
  }
}

}  // namespace kj::emulator
