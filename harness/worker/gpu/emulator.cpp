#include <sys/socket.h>

#include <cstdio>
#include <cstdlib>

#include "base/system/process.hpp"
#include "emulator/control.hpp"
#include "worker/gpu/backend.hpp"
#include "worker/protocol.hpp"

namespace kj::device {
namespace {

std::string refusal;

// There is no way back from inside a kernel, so the verdict goes to the judge from here.
void on_fault(const emulator::Fault& fault, void* /*context*/) {
  if (fault.outcome == emulator::Outcome::refused) {
    refusal = fault.text;
    return;
  }
  static Reply reply;  // A CUDA thread's stack is small.
  reply.status = fault.outcome == emulator::Outcome::not_emulated  ? Status::skipped
                 : fault.cause == emulator::Cause::read_only_write ? Status::violation
                                                                   : Status::error;
  std::snprintf(reply.message.data(), reply.message.size(), "%s", fault.text);
  if (send(channel_descriptor, &reply, sizeof reply, MSG_NOSIGNAL) < 0) _exit(1);
  while (true) pause();  // The judge ends the process.
}

void add_line(const char* file, int line, const emulator::Counts& counts, void* lines) {
  const auto count = [](std::uint64_t number) { return static_cast<std::int64_t>(number); };
  static_cast<std::vector<LineCounts>*>(lines)->push_back(
      {file,
       line,
       {.global_load_requests = count(counts.global_load_requests),
        .global_load_sectors = count(counts.global_load_sectors),
        .global_store_requests = count(counts.global_store_requests),
        .global_store_sectors = count(counts.global_store_sectors),
        .shared_requests = count(counts.shared_requests),
        .shared_bank_conflicts = count(counts.shared_bank_conflicts),
        .atomics = count(counts.atomics),
        .barriers = count(counts.barriers),
        .divergent_branches = count(counts.divergent_branches),
        .launches = count(counts.launches),
        .copied_bytes = count(counts.copied_bytes),
        .library_calls = count(counts.library_calls)}});
}

}  // namespace

void start_backend(bool wants_several_devices) {
  kj_emulator_on_fault(on_fault, nullptr);
  const char* chosen = std::getenv("KJUDGE_EMULATED_DEVICES");
  const int usual = wants_several_devices ? 2 : 1;
  if (!kj_emulator_set_device_count(chosen == nullptr ? usual : std::atoi(chosen))) {
    throw Refusal{Status::skipped, "KJUDGE_EMULATED_DEVICES must be from 1 to " +
                                       std::to_string(emulator::max_devices)};
  }
}

std::string bus_id_of(int /*device*/) { return ""; }

bool packs_tensors() { return false; }

void limit_access(const void* begin, std::size_t bytes, bool writable) {
  if (!kj_emulator_limit_access(begin, bytes, writable))
    throw Refusal{Status::skipped, "the emulator does not know a tensor's memory"};
}

PinnedMemory pin(std::span<std::byte> /*host*/, bool /*is_writable*/) { return nullptr; }

void unpin_cache(int /*device*/) {}

// By copies, since an emulated kernel may not touch the canaries.
std::uint64_t digest(int /*device*/, std::span<const Extent> extents) {
  static std::array<char, 1 << 20> piece;
  std::uint64_t sum = 0;
  for (const auto& [data, bytes] : extents) {
    for (std::size_t at = 0; at < bytes; at += piece.size()) {
      const std::span seen = std::span(piece).first(std::min(piece.size(), bytes - at));
      download(std::as_writable_bytes(seen), data + at);
      sum = 31 * sum + std::hash<std::string_view>()({seen.data(), seen.size()});
    }
  }
  return sum;
}

// Work is done as it is issued, so there is no queue to hold.
void hold(int /*device*/, cudaStream_t /*stream*/, Gate* /*gate*/, double /*limit_s*/,
          const std::byte* /*watched*/) {}

std::string take_refusal() { return std::exchange(refusal, ""); }

bool start_counting() { return kj_emulator_start_counting(); }

std::vector<LineCounts> stop_counting() {
  std::vector<LineCounts> lines;
  kj_emulator_stop_counting(add_line, &lines);
  return lines;
}

}  // namespace kj::device
