// A case's tensors on the device, each with canaries at both ends.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kjudge/solution.h"
#include "worker/gpu/backend.hpp"
#include "worker/protocol.hpp"

namespace kj::device {

class Mirror {
 public:
  /// Points the calls at the device. Input i and output i go to the i-th of `devices`, cyclically.
  Mirror(std::span<kj_call> calls, const Setup& setup, std::span<const int> devices);

  /// Copies the poison in the outputs, and the inputs, of the first `calls` slots. The inputs are
  /// read last, so they stay in the L2 cache as far as they fit. After a cut, the
  /// outputs of the next few slots become canaries.
  void send(int calls, bool is_cut);
  /// Copies their outputs back, from the addresses in `returned` where those are set, and clears
  /// these. Throws a Refusal if an input or a canary has changed.
  void fetch(int calls, std::span<std::uint64_t> returned);
  /// Must come before the host's tensors are unmapped.
  void unpin() { pinned_.clear(); }

  /// An aligned word in the middle of an output on the first device. Null if there is none.
  [[nodiscard]] const std::byte* output_word() const;

 private:
  struct Copy {
    std::span<std::byte> host;
    DLTensor* handed;
    int device;
    int index;
    std::size_t lead;  ///< From the start of its room.
    std::byte* data = nullptr;

    [[nodiscard]] std::size_t room_bytes() const;
  };

  void place(std::span<Copy* const> copies);
  void pin_on_host(std::span<const Copy> copies, std::size_t per_call, bool is_writable);
  [[nodiscard]] std::uint64_t digest_what_must_stay(int calls) const;
  [[noreturn]] void explain_change(int calls);
  void check_canaries(const Copy& copy, const std::string& role);
  void check_unchanged(const Copy& input);
  void check_apart_from_inputs(const std::byte* data, const Copy& output) const;

  std::size_t inputs_per_call_;
  std::size_t outputs_per_call_;
  std::vector<Copy> inputs_;
  std::vector<Copy> outputs_;
  std::vector<Memory> allocations_;
  std::vector<PinnedMemory> pinned_;
  std::span<const Copy> watched_;  ///< Outputs of later calls.
  std::uint64_t sent_digest_ = 0;
  std::vector<std::byte> scratch_;
};

}  // namespace kj::device
