#include "worker/trace_file.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/system/wire.hpp"
#include "model/types/counters.hpp"

namespace kj {
namespace {

constexpr std::int64_t most_trace_bytes = 1 << 20;

}  // namespace

void write_trace(const Descriptor& file, const std::vector<TracedCall>& calls) {
  const std::string bytes = wire::encode(calls);
  require_system(pwrite(file.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes),
                 "cannot write the trace to shared memory");
}

std::vector<TracedCall> read_trace(const Descriptor& file) {
  std::string bytes(std::clamp<std::int64_t>(lseek(file.get(), 0, SEEK_END), 0, most_trace_bytes),
                    '\0');
  if (pread(file.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw wire::Malformed();
  auto calls = wire::decode<std::vector<TracedCall>>(bytes);
  for (const TracedCall& call : calls) {
    for (const Traced& one : call.used) {
      if (one.count < 1 || one.count > most_count) throw wire::Malformed();
    }
  }
  return calls;
}

}  // namespace kj
