// The inputs, or the outputs, of a batch of calls, in one piece of shared memory:
//
//   guard | window of tensor 0 | guard | window of tensor 1 | guard
//
// A window holds one slot for each call. What lies between the slots holds the poison, as a canary.
// A worker maps the guards without access.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/system/descriptor.hpp"
#include "kjudge/case.hpp"
#include "model/types/kinds.hpp"

namespace kj {

enum class TensorRole : std::uint8_t { input, output };

enum class Alignment : std::uint8_t {
  aligned,  ///< Each slot starts a cache line, plus the tensor's offset.
  tight,  ///< The last slot ends at the guard instead, unless it is the only one and has an offset.
};

/// The name of the inputs' memory in /proc/PID/maps.
inline constexpr const char* inputs_name = "kjudge-inputs";

class Buffers {
 public:
  struct Window {
    std::int64_t start = 0;
    std::int64_t size = 0;
    std::vector<std::int64_t> slots;  ///< Offsets from the start of the memory, as `start` is.
  };

  /// Inputs are sealed: no one else can map them for writing.
  Buffers(TensorRole role, std::vector<TensorSpec> specs, int slots, Alignment alignment);

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] std::byte* base() const { return memory_.data(); }
  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(memory_.size()); }
  [[nodiscard]] const std::vector<TensorSpec>& specs() const { return specs_; }
  [[nodiscard]] const std::vector<Window>& windows() const { return windows_; }
  [[nodiscard]] Tensors tensors(int slot) const;

  /// Fills the first `slots` slots, and the gaps round them, with a value that no right answer is
  /// likely to hold: a NaN, or a large negative integer.
  void poison(int slots, Noise noise);
  /// True if `element` of tensor `index` still holds the poison.
  [[nodiscard]] bool is_poison(std::size_t index, const std::byte* element) const;
  /// Says where, if a gap beside the first `slots` slots has lost its poison.
  [[nodiscard]] std::optional<std::string> damaged_canary(int slots) const;

  /// Changes, but for a rare chance, if any byte of the first `slots` slots does.
  [[nodiscard]] std::uint64_t fingerprint(int slots) const;

  void apply(CacheRule rule, int slots) const;

  /// Relates a byte to the nearest tensor: "4 bytes past the end of input 0".
  [[nodiscard]] std::string describe(std::int64_t offset) const;
  [[nodiscard]] bool is_in_window(std::int64_t offset) const;

 private:
  [[nodiscard]] std::span<std::byte> used_part(const Window& window, int slots) const;

  TensorRole role_;
  std::vector<TensorSpec> specs_;
  std::vector<Window> windows_;
  std::vector<std::uint64_t> poison_;
  Descriptor file_;
  Mapping memory_;
  std::vector<Tensor> tensors_;
};

/// False under gVisor, which accepts the seal on the inputs and then lets a worker write to them.
bool seals_hold();

/// Memory without a name in any file system, whose size cannot change.
Descriptor make_shared_file(const char* name, std::int64_t size);

}  // namespace kj
