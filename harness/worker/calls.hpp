// The kj_call of each slot of a case, with everything that it points to.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kjudge/solution.h"
#include "worker/protocol.hpp"

namespace kj {

class Calls {
 public:
  /// The bases are where the memory that `setup` describes is mapped.
  Calls(Setup setup, std::byte* input_base, std::byte* output_base);
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;

  /// Points each input that is updated in place at its output, wherever that now lies.
  void alias_in_place();

  [[nodiscard]] std::span<kj_call> all() { return calls_; }
  [[nodiscard]] const Setup& setup() const { return setup_; }
  /// What the solution wrote to `message`.
  [[nodiscard]] std::string message() const;

 private:
  Setup setup_;
  std::vector<kj_attr> attrs_;
  std::vector<DLTensor> tensors_;
  std::vector<std::uint8_t> is_weight_;
  std::vector<kj_call> calls_;
  std::array<char, sizeof(Reply::message)> message_{};
};

}  // namespace kj
