#include "common/copy/weave.hpp"

#include <algorithm>
#include <bitset>
#include <cstring>
#include <numeric>

#include "common/streaming.hpp"
#include "common/threads.hpp"

namespace kj::copy {
namespace {

using Index = std::int64_t;

// The table is a few times as large as the period, and is read once for each.
constexpr Index most_period_bytes = 16 << 10;
// Memory slows down if the outputs take turns more often.
constexpr Index least_turn_bytes = 4 * line_bytes;
constexpr Index prefetch_bytes = 4096;  // Shared among the inputs.

// The most runs of `run_bytes` or more that one blend can touch.
constexpr Index runs_in_blend(Index run_bytes) { return (blend_bytes - 2) / run_bytes + 2; }

}  // namespace

std::optional<Weave> Weave::of(const Partition& partition) {
  if (partition.parts.size() < 2) return {};
  const Index bytes = element_count(partition.whole.shape) * partition.element_bytes;
  Weave weave;
  if (bytes < least_streamed_bytes || !weave.find_strands(partition)) return {};

  const Index shortest_run =
      std::ranges::min_element(weave.strands_, {}, &Strand::run_bytes)->run_bytes;
  if (runs_in_blend(shortest_run) > 4) weave.pattern_.shuffles = weave.shuffles_needed();
  if (runs_in_blend(shortest_run) > 2) weave.pattern_.loads_per_blend = 4;
  if (weave.pattern_.shuffles > most_shuffles) return {};

  Index common_bytes = line_bytes;
  for (const Strand& strand : weave.strands_) {
    weave.pattern_.share_step &=
        !weave.is_gather_ || strand.run_bytes == weave.strands_[0].run_bytes;
    common_bytes = std::gcd(common_bytes, strand.run_bytes);
  }
  const Index least_period_bytes = least_turn_bytes * std::ssize(partition.outputs());
  weave.period_ = line_bytes / common_bytes;
  while (weave.period_ * weave.pixel_bytes_ < least_period_bytes) weave.period_ *= 2;
  if (weave.period_ * weave.pixel_bytes_ > most_period_bytes) return {};
  return weave;
}

// False unless each part is dense, and the parts' runs fill each pixel of the whole in order.
bool Weave::find_strands(const Partition& partition) {
  is_gather_ = partition.direction == Direction::gather;
  whole_ = partition.whole;
  pixel_bytes_ = whole_.shape[partition.dim] * whole_.strides[partition.dim];
  Index start = 0;
  for (const auto& [from, to] : partition.copies()) {
    const Region& part = is_gather_ ? from : to;
    const Index run_bytes = part.shape[partition.dim] * whole_.strides[partition.dim];
    const Nest nest = merge_dims(from, to, partition.element_bytes);
    if (nest.run_bytes != run_bytes || nest.axes.size() != 1) return false;
    const Axis& pixels = nest.axes[0];
    if (pixels.from != (is_gather_ ? run_bytes : pixel_bytes_) ||
        pixels.to != (is_gather_ ? pixel_bytes_ : run_bytes)) {
      return false;
    }
    pixels_ = pixels.size;
    strands_.push_back({part, start, run_bytes});
    start += run_bytes;
  }
  return true;
}

void Weave::copy_plainly(const kj_call& call, Index first_pixel, Index end_pixel) const {
  for (const Strand& strand : strands_) {
    std::byte* whole = address_of(call, whole_) + strand.start;
    std::byte* part = address_of(call, strand.region);
    for (Index pixel = first_pixel; pixel < end_pixel; ++pixel) {
      std::byte* in_whole = whole + pixel * pixel_bytes_;
      std::byte* in_part = part + pixel * strand.run_bytes;
      std::memcpy(is_gather_ ? in_whole : in_part, is_gather_ ? in_part : in_whole,
                  strand.run_bytes);
    }
  }
}

const Weave::Strand& Weave::strand_at(Index byte) const {
  return *(std::ranges::upper_bound(strands_, byte % pixel_bytes_, {}, &Strand::start) - 1);
}

// For a scatter, the most windows that it takes to fill one from any byte of any run on.
int Weave::shuffles_needed() const {
  if (is_gather_) return static_cast<int>(strands_.size());
  int most = 2;
  for (const Strand& strand : strands_) {
    const Index run = strand.run_bytes;
    for (Index first = std::max<Index>(run - window_bytes, 0); first < run; ++first) {
      int windows = 0;
      for (Index byte = first, end = 0; byte < first + window_bytes; ++byte) {
        const Index from = byte / run * pixel_bytes_ + byte % run;
        if (from < end) continue;
        end = from + window_bytes;
        ++windows;
      }
      most = std::max(most, windows);
    }
  }
  return most;
}

// Here and below, `output` is null for the whole.
Weave::Origin Weave::origin_of(const kj_call& call, const Strand* output, Index byte) const {
  if (output != nullptr) {
    const Index into_run = byte % output->run_bytes;
    const Index offset = byte / output->run_bytes * pixel_bytes_ + output->start + into_run;
    return {{address_of(call, whole_) + offset, period_ * pixel_bytes_},
            output->run_bytes - into_run};
  }
  const Strand& input = strand_at(byte);
  const Index into_run = byte % pixel_bytes_ - input.start;
  const Index offset = byte / pixel_bytes_ * input.run_bytes + into_run;
  return {{address_of(call, input.region) + offset, period_ * input.run_bytes},
          input.run_bytes - into_run};
}

void Weave::add_blend(const kj_call& call, const Strand* output, Index byte) {
  Index filled = 0;
  for (int n = 0; n < pattern_.loads_per_blend; ++n) {
    if (n > 0) {
      auto& mask = pattern_.masks.emplace_back().bytes;
      std::fill(mask.begin() + filled, mask.end(), 0xff);
    }
    if (filled == blend_bytes) {
      pattern_.loads.push_back(pattern_.loads.back());
      continue;
    }
    const auto [address, bytes_left] = origin_of(call, output, byte + filled);
    pattern_.loads.push_back({address.first - filled, address.step});
    filled = std::min(filled + bytes_left, blend_bytes);
  }
}

// A gather has a window on each part. A scatter starts one at each byte that the last does not
// hold.
void Weave::add_shuffles(const kj_call& call, const Strand* output, Index byte) {
  Pattern::Mask none;
  none.bytes.fill(0x80);
  pattern_.masks.insert(pattern_.masks.end(), pattern_.shuffles, none);
  pattern_.loads.insert(pattern_.loads.end(), 2 * pattern_.shuffles,
                        origin_of(call, output, byte).address);
  const auto masks = std::span(pattern_.masks).last(pattern_.shuffles);
  const auto loads = std::span(pattern_.loads).last(2 * pattern_.shuffles);
  for (Index half = 0; half < 2; ++half) {
    std::bitset<most_shuffles> is_placed;
    Index window = 0;
    for (Index at = half * window_bytes; at < (half + 1) * window_bytes; ++at) {
      const Moving<const std::byte> from = origin_of(call, output, byte + at).address;
      if (is_gather_) {
        window = &strand_at(byte + at) - strands_.data();
      } else if (is_placed[window] && from.first - loads[2 * window + half].first >= window_bytes) {
        ++window;
      }
      Moving<const std::byte>& load = loads[2 * window + half];
      if (!is_placed[window]) load = from;
      is_placed[window] = true;
      masks[window].bytes[at] = static_cast<std::uint8_t>(from.first - load.first);
    }
  }
}

// The lines start in the second period, because a load may begin before its run does.
void Weave::add_lines(const kj_call& call, const Strand* output) {
  std::byte* to = address_of(call, output != nullptr ? output->region : whole_);
  const Index step = period_ * (output != nullptr ? output->run_bytes : pixel_bytes_);
  const Index first = step + (line_bytes - bytes_into_line(to)) % line_bytes;
  for (Index byte = first; byte < first + step; byte += blend_bytes) {
    if (bytes_into_line(to + byte) == 0) pattern_.lines.push_back({{to + byte, step}, {}});
    if (pattern_.shuffles > 0) {
      add_shuffles(call, output, byte);
    } else {
      add_blend(call, output, byte);
    }
  }
}

// A period reads as many lines as it writes, so each line written prefetches one.
void Weave::set_prefetches(const kj_call& call) {
  auto line = pattern_.lines.begin();
  const auto prefetch = [&](const Region& input, Index run_bytes) {
    const Index step = period_ * run_bytes;
    const Index ahead = std::max(prefetch_bytes * run_bytes / pixel_bytes_, step);
    for (Index byte = step + ahead; byte < 2 * step + ahead; byte += line_bytes) {
      (line++)->prefetched = {address_of(call, input) + byte, step};
    }
  };
  if (!is_gather_) return prefetch(whole_, pixel_bytes_);
  for (const Strand& strand : strands_) prefetch(strand.region, strand.run_bytes);
}

void Weave::run(const kj_call& call, int threads) {
  pattern_.lines.clear();
  pattern_.loads.clear();
  pattern_.masks.clear();
  if (is_gather_) {
    add_lines(call, nullptr);
  } else {
    for (const Strand& strand : strands_) add_lines(call, &strand);
  }
  set_prefetches(call);

  // Lines reach into the next period, and their loads into the one after. So the ends, which no
  // load may pass, are copied plainly.
  const Index periods = pixels_ / period_ - 3;
  copy_plainly(call, 0, 2 * period_);
  copy_plainly(call, (periods + 1) * period_, pixels_);
  Shares shares(periods, threads);
  on_threads(threads, [&](int /*thread*/) {
    shares.take_runs([&](Index begin, Index end) { stream_blends(pattern_, begin, end); });
    finish_streaming();
  });
}

}  // namespace kj::copy
