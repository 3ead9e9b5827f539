// A GPU in exclusive-process mode takes one context at a time, so a worker that is to use one first
// ends whichever worker has it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>

namespace kj {

class ExclusiveUse {
 public:
  /// `give_up` ends the holder's processes, when the next one comes.
  explicit ExclusiveUse(std::function<void()> give_up) : give_up_(std::move(give_up)) {
    if (const ExclusiveUse* last = std::exchange(holder, this)) last->give_up_();
  }
  ExclusiveUse(const ExclusiveUse&) = delete;
  ExclusiveUse& operator=(const ExclusiveUse&) = delete;
  ~ExclusiveUse() {
    if (holder == this) holder = nullptr;
  }

 private:
  static inline ExclusiveUse* holder = nullptr;
  std::function<void()> give_up_;
};

}  // namespace kj
