// Which work has waited for which. Work is done as it is issued, which is one of the orders that a
// GPU may take; vector clocks tell whether another order would have given another result.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emulator/runtime/places.hpp"
#include "emulator/runtime/scheduler.hpp"

namespace kj::emulator {

/// For each stream, when the last of its work began that has been waited for.
using Clock = std::map<int, Time>;

struct Work {
  int stream = 0;
  Time began_at = 0;
  std::string name;
  Origin origin;
};

/// What a copy or a library call did to an allocation.
struct Use {
  Range range;
  bool wrote;
  Work work;
};

/// The legacy stream and blocking streams of one device wait for each other.
enum class StreamKind { legacy, blocking, non_blocking };
int add_stream(int device, StreamKind kind);
/// Its work stays until it has been waited for.
void retire_stream(int stream);

/// What an event that was recorded on the stream now would stand for.
Clock clock_of(int stream);
void make_stream_wait(int stream, const Clock& clock);
void make_host_wait(const Clock& clock);
void make_host_wait_for_device(int device);

/// While it lives, accesses are those of new work on the stream, and not the host's.
class WorkScope {
 public:
  WorkScope(int stream, std::string name, bool is_kernel = false);
  WorkScope(const WorkScope&) = delete;
  WorkScope& operator=(const WorkScope&) = delete;
  ~WorkScope();

  [[nodiscard]] const Work& work() const { return work_; }

 private:
  Work work_;
  bool is_kernel_;
  const WorkScope* outer_;
};

/// Null for the host's own accesses.
const Work* current_work();
/// Whether the current work, or else the host, comes after that work.
bool has_waited_for(int stream, Time began_at);
bool host_has_waited_for(int stream, Time began_at);
/// The kernel that ran at `time`, unless it has been waited for.
const Work* unordered_kernel_at(Time time);
/// When the oldest such kernel began, or else the present.
Time unordered_since();

/// True while work that the host has not waited for has touched pinned or managed memory.
extern bool host_may_race;

}  // namespace kj::emulator
