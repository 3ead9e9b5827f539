#include "model/tensors/buffers.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>

#include "base/system/text.hpp"
#include "kjudge/generate.hpp"
#include "kjudge/parallel.hpp"
#include "model/tensors/cache.hpp"
#include "model/types/task.hpp"

namespace kj {
namespace {

constexpr std::int64_t guard_bytes = 1 << 20;

std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit * unit;
}

Buffers::Window place(const TensorSpec& spec, std::int64_t start, int slots, Alignment alignment) {
  const std::int64_t lead = spec.offset * element_bytes(spec.dtype);
  const std::int64_t extent = std::max<std::int64_t>(lead + spec.span_bytes(), 1);
  const std::int64_t pitch = round_up(extent, line_bytes) + line_bytes;
  Buffers::Window window{start, round_up((slots - 1) * pitch + extent, sysconf(_SC_PAGESIZE)), {}};
  for (int slot = 0; slot < slots; ++slot) window.slots.push_back(start + slot * pitch + lead);
  if (alignment == Alignment::tight && (slots > 1 || lead == 0)) {
    window.slots.back() = start + window.size - spec.span_bytes();
  }
  return window;
}

// Eight bytes that repeat one element, or one part of a complex element.
std::uint64_t poison_word(DType dtype, std::uint64_t random) {
  const std::int64_t bits = 8 * element_bytes(dtype) / (is_complex(dtype) ? 2 : 1);
  if (dtype == DType::boolean) return 0x0101010101010101 * (random & 1);
  if (dtype == DType::float8_e4m3fnuz || dtype == DType::float8_e5m2fnuz) return 0x8080808080808080;
  // From the top bit down: the sign, then a quiet NaN's exponent or an integer's leading zero.
  std::uint64_t word = (random >> 2) | std::uint64_t{1} << 63;
  if (is_floating(dtype) || is_complex(dtype)) word |= std::uint64_t{0xfff8} << 48;
  word >>= 64 - bits;
  for (std::int64_t filled = bits; filled < 64; filled *= 2) word |= word << filled;
  return word;
}

std::byte poison_byte(std::uint64_t word, std::uintptr_t address) {
  return static_cast<std::byte>(word >> (8 * (address % 8)));
}

}  // namespace

Descriptor make_shared_file(const char* name, std::int64_t size) {
  Descriptor file(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  require_system(file && ftruncate(file.get(), size) == 0 &&
                     fcntl(file.get(), F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK) == 0,
                 "cannot make shared memory");
  return file;
}

bool seals_hold() {
  static const bool hold = [] {
    const Descriptor file = make_shared_file("kjudge-seal", 1);
    fcntl(file.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE);
    const Mapping memory(file.get(), 1, PROT_READ);
    return mprotect(memory.data(), 1, PROT_READ | PROT_WRITE) != 0;
  }();
  return hold;
}

Buffers::Buffers(TensorRole role, std::vector<TensorSpec> specs, int slots, Alignment alignment)
    : role_(role), specs_(std::move(specs)), poison_(specs_.size()) {
  std::int64_t size = guard_bytes;
  for (const TensorSpec& spec : specs_) {
    windows_.push_back(place(spec, size, slots, alignment));
    size += windows_.back().size + guard_bytes;
  }
  file_ = make_shared_file(role == TensorRole::input ? inputs_name : "kjudge-outputs", size);
  memory_ = Mapping(file_.get(), size, PROT_READ | PROT_WRITE);
  if (role == TensorRole::input)
    require_system(fcntl(file_.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE) == 0,
                   "cannot seal the inputs");
  for (const Window& window : windows_) {
    // Only a saving: a few calls instead of a fault for each page.
    const std::int64_t page = sysconf(_SC_PAGESIZE);
    parallel_for(window.size / page, 512, [&](std::int64_t begin, std::int64_t end) {
      madvise(memory_.data() + window.start + begin * page, (end - begin) * page,
              MADV_POPULATE_WRITE);
    });
  }
  for (int slot = 0; slot < slots; ++slot) {
    for (std::size_t i = 0; i < specs_.size(); ++i)
      tensors_.push_back(specs_[i].over(memory_.data() + windows_[i].slots[slot]));
  }
}

Tensors Buffers::tensors(int slot) const {
  return Tensors(tensors_).subspan(slot * specs_.size(), specs_.size());
}

std::span<std::byte> Buffers::used_part(const Window& window, int slots) const {
  const std::int64_t size =
      slots < std::ssize(window.slots) ? (window.slots[slots] - window.start) / 8 * 8 : window.size;
  return {memory_.data() + window.start, static_cast<std::size_t>(size)};
}

void Buffers::poison(int slots, Noise noise) {
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    const std::uint64_t word = poison_[i] =
        poison_word(specs_[i].dtype, noise.bits(static_cast<std::int64_t>(i)));
    const std::span<std::byte> part = used_part(windows_[i], slots);
    auto* words = reinterpret_cast<std::uint64_t*>(part.data());
    parallel_for(std::ssize(part) / 8, 1 << 17, [=](std::int64_t begin, std::int64_t end) {
      // Copies of a block that stays in the cache, since memcpy is the fastest store there is.
      const std::int64_t block = std::min<std::int64_t>(end - begin, 2048);
      std::fill_n(words + begin, block, word);
      for (std::int64_t at = begin + block; at < end; at += block) {
        std::memcpy(words + at, words + begin, 8 * std::min(block, end - at));
      }
    });
  }
}

bool Buffers::is_poison(std::size_t index, const std::byte* element) const {
  for (std::int64_t i = 0; i < element_bytes(specs_[index].dtype); ++i) {
    if (element[i] != poison_byte(poison_[index], i)) return false;
  }
  return true;
}

std::optional<std::string> Buffers::damaged_canary(int slots) const {
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    const Window& window = windows_[i];
    const std::int64_t span = specs_[i].span_bytes();
    const std::int64_t last = window.start + std::ssize(used_part(window, slots));
    for (int gap = 0; gap <= slots; ++gap) {
      const std::int64_t end = gap == slots ? last : window.slots[gap];
      for (std::int64_t at = gap == 0 ? window.start : window.slots[gap - 1] + span; at < end;
           ++at) {
        if (memory_.data()[at] != poison_byte(poison_[i], at)) return describe(at);
      }
    }
  }
  return std::nullopt;
}

std::uint64_t Buffers::fingerprint(int slots) const {
  constexpr std::int64_t piece_bytes = 1 << 20;
  std::atomic<std::uint64_t> sum = 0;
  for (const Window& window : windows_) {
    const std::span<std::byte> part = used_part(window, slots);
    const std::string_view bytes(reinterpret_cast<const char*>(part.data()), part.size());
    parallel_for(round_up(std::ssize(bytes), piece_bytes) / piece_bytes, 1,
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t i = begin; i < end; ++i) {
                     sum +=
                         (2 * (window.start + i) + 1) *
                         std::hash<std::string_view>()(bytes.substr(i * piece_bytes, piece_bytes));
                   }
                 });
  }
  return sum;
}

void Buffers::apply(CacheRule rule, int slots) const {
  for (const Window& window : windows_) apply_cache_rule(rule, used_part(window, slots));
}

std::string Buffers::describe(std::int64_t offset) const {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::string text = "outside every tensor";
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    const std::string name =
        fmt::format("{} {}", role_ == TensorRole::input ? "input" : "output", i);
    for (const std::int64_t start : windows_[i].slots) {
      const std::int64_t past = offset - (start + specs_[i].span_bytes());
      const std::int64_t distance = std::max(start - offset, past);
      if (distance < 0 || (distance == 0 && past < 0))
        return fmt::format("at byte {} of {}", offset - start, name);
      if (distance >= least) continue;
      least = distance;
      text = past == 0 ? "just past the end of " + name
                       : fmt::format("{} {} of {}", counted(distance, "byte"),
                                     past > 0 ? "past the end" : "before the start", name);
    }
  }
  return text;
}

bool Buffers::is_in_window(std::int64_t offset) const {
  return std::ranges::any_of(windows_, [&](const Window& window) {
    return offset >= window.start && offset < window.start + window.size;
  });
}

}  // namespace kj
