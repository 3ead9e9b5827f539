#include "emulator/runtime/order.hpp"

#include <algorithm>
#include <deque>

namespace kj::emulator {

bool host_may_race = false;

namespace {

struct Ran {
  Work work;
  Time ended_at;
};

struct Stream {
  int device;
  StreamKind kind;
  bool is_retired = false;
  Clock seen;               ///< Its own work too.
  std::deque<Ran> kernels;  ///< Those that the host has not waited for.
};

// Never destroyed, since a solution's static destructors may still call.
auto& all_streams = *new std::map<int, Stream>;
auto& host_seen = *new Clock;
const WorkScope* current_scope = nullptr;

// A stream that is gone was waited for by the host, and so by all later work.
Time seen_by(const Clock& clock, int stream) {
  if (!all_streams.contains(stream)) return host_time;
  const auto found = clock.find(stream);
  return found == clock.end() ? 0 : found->second;
}

void join(Clock& into, const Clock& other) {
  for (const auto& [stream, time] : other) {
    if (all_streams.contains(stream)) into[stream] = std::max(into[stream], time);
  }
}

Stream& catch_up(int number) {
  Stream& stream = all_streams.at(number);
  join(stream.seen, host_seen);
  if (stream.kind == StreamKind::non_blocking) return stream;
  for (const auto& [other_number, other] : all_streams) {
    if (other.device == stream.device && other.kind != StreamKind::non_blocking &&
        other.kind != stream.kind) {
      join(stream.seen, other.seen);
    }
  }
  return stream;
}

const Clock& current_clock() {
  return current_scope == nullptr ? host_seen : all_streams.at(current_scope->work().stream).seen;
}

auto first_unordered(int number, const Stream& stream) {
  return std::ranges::upper_bound(stream.kernels, seen_by(current_clock(), number), {},
                                  [](const Ran& ran) { return ran.work.began_at; });
}

void forget_stream(int number) {
  all_streams.erase(number);
  host_seen.erase(number);
  for (auto& [other_number, other] : all_streams) other.seen.erase(number);
}

}  // namespace

int add_stream(int device, StreamKind kind) {
  static int count = 0;
  all_streams.emplace(++count, Stream{device, kind, false, {}, {}});
  return count;
}

void retire_stream(int stream) {
  all_streams.at(stream).is_retired = true;
  make_host_wait({});
}

Clock clock_of(int stream) { return catch_up(stream).seen; }

void make_stream_wait(int stream, const Clock& clock) { join(all_streams.at(stream).seen, clock); }

void make_host_wait(const Clock& clock) {
  join(host_seen, clock);
  bool is_all_done = true;
  std::vector<int> finished;
  for (auto& [number, stream] : all_streams) {
    const Time seen = seen_by(host_seen, number);
    while (!stream.kernels.empty() && stream.kernels.front().work.began_at <= seen) {
      stream.kernels.pop_front();
    }
    const bool is_done = seen >= seen_by(stream.seen, number);
    if (is_done && stream.is_retired) finished.push_back(number);
    is_all_done = is_all_done && is_done;
  }
  for (const int number : finished) forget_stream(number);
  if (is_all_done) host_may_race = false;
}

void make_host_wait_for_device(int device) {
  Clock all;
  for (const auto& [number, stream] : all_streams) {
    if (stream.device == device) join(all, stream.seen);
  }
  make_host_wait(all);
}

WorkScope::WorkScope(int stream, std::string name, bool is_kernel)
    : work_{stream, ++host_time, std::move(name), Origin::here(is_kernel)},
      is_kernel_(is_kernel),
      outer_(current_scope) {
  catch_up(stream).seen[stream] = work_.began_at;
  current_scope = this;
}

WorkScope::~WorkScope() {
  current_scope = outer_;
  if (is_kernel_) all_streams.at(work_.stream).kernels.push_back({std::move(work_), host_time});
}

const Work* current_work() { return current_scope == nullptr ? nullptr : &current_scope->work(); }

bool has_waited_for(int stream, Time began_at) {
  return began_at <= seen_by(current_clock(), stream);
}

bool host_has_waited_for(int stream, Time began_at) {
  return began_at <= seen_by(host_seen, stream);
}

const Work* unordered_kernel_at(Time time) {
  for (const auto& [number, stream] : all_streams) {
    const auto found = std::ranges::lower_bound(first_unordered(number, stream),
                                                stream.kernels.end(), time, {}, &Ran::ended_at);
    if (found != stream.kernels.end() && found->work.began_at <= time) return &found->work;
  }
  return nullptr;
}

Time unordered_since() {
  Time since = host_time;
  for (const auto& [number, stream] : all_streams) {
    const auto first = first_unordered(number, stream);
    if (first != stream.kernels.end()) since = std::min(since, first->work.began_at);
  }
  return since;
}

}  // namespace kj::emulator
