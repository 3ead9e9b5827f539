#include "engine/process/output_snapshot.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <cstring>

namespace kj {

OutputSnapshot::OutputSnapshot(const Buffers& outputs, int calls, Noise where, pid_t worker,
                               std::span<const std::uint64_t> returned)
    : worker_(worker) {
  constexpr std::int64_t word_bytes = sizeof(std::uint64_t);
  const std::size_t count = outputs.specs().size();
  for (std::size_t spot = 0; spot < most_spots && count > 0; ++spot) {
    const Noise draw = where.stream(spot);
    const std::size_t output = spot % count;
    const std::int64_t size = outputs.specs()[output].span_bytes();
    if (size == 0) continue;
    const auto slot = static_cast<int>(draw.below(0, calls));
    const std::int64_t offset = draw.below(1, size) / word_bytes * word_bytes;
    spots_.push_back({outputs.tensors(slot)[output].bytes() + offset,
                      returned.empty() ? nullptr : &returned[slot * count + output], offset,
                      static_cast<std::size_t>(std::min(word_bytes, size - offset))});
  }
}

OutputSnapshot::View OutputSnapshot::take() const {
  View view{};
  std::array<iovec, most_remote_spots> here{};
  std::array<iovec, most_remote_spots> there{};
  std::size_t remote = 0;
  for (std::size_t i = 0; i < spots_.size(); ++i) {
    const Spot& spot = spots_[i];
    auto& [word, address] = view[i];
    std::memcpy(&word, spot.given, spot.size);
    address = spot.returned == nullptr ? 0 : *spot.returned;
    if (address == 0 || remote == most_remote_spots) continue;
    here[remote] = {&word, spot.size};
    there[remote++] = {reinterpret_cast<void*>(address + spot.offset), spot.size};
  }
  // Memory that cannot be read is refused when the tensor is fetched.
  if (remote > 0) process_vm_readv(worker_, here.data(), remote, there.data(), remote, 0);
  return view;
}

}  // namespace kj
