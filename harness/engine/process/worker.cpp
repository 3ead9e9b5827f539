#include "engine/process/worker.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "base/system/clock.hpp"
#include "base/system/cpu_clock.hpp"
#include "base/system/credentials.hpp"
#include "base/system/files.hpp"
#include "base/system/interrupt.hpp"
#include "base/system/process_group.hpp"
#include "base/system/shortage.hpp"
#include "catalog/sandbox/grants.hpp"
#include "engine/process/contention.hpp"
#include "engine/process/fork_servers.hpp"

namespace kj {
namespace {

constexpr std::int64_t output_limit_bytes = 16 << 20;  // for each request
constexpr std::size_t kept_output_bytes = 4000;
constexpr double watch_interval_s = 0.05;
constexpr double stop_timeout_s = 10;
// A process that shows as stopped can still be a few instructions away from leaving its CPU.
constexpr double child_cpu_slack_s = 500e-6;

std::int64_t oom_kills() {
  return std::atoll(field(read_if_present("/proc/vmstat"), "oom_kill").c_str());
}

// The change of state, among `events`, that the process has had since the last call; or 0.
int take_event(pid_t process, int events) {
  siginfo_t info{};
  return waitid(P_PID, process, &info, events | WNOHANG) == 0 && info.si_pid != 0 ? info.si_code
                                                                                  : 0;
}

Verdict verdict_of(Status status) {
  switch (status) {
    case Status::unsupported: return Verdict::unsupported;
    case Status::error: return Verdict::crash;
    case Status::skipped: return Verdict::skipped;
    case Status::not_a_solution: return Verdict::compile_error;
    case Status::out_of_memory: return Verdict::out_of_memory;
    case Status::wrong_result: return Verdict::wrong_answer;
    default: return Verdict::violation;
  }
}

}  // namespace

Worker::Worker(Launch launch, const Solution& solution, const Settings& settings)
    : settings_(settings), oom_kills_before_(oom_kills()) {
  std::array<int, 2> ends{};
  require_system(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0,
                 "socketpair");
  channel_ = Descriptor(ends[0]);
  const Descriptor workers_end(ends[1]);
  launch.channel = workers_end.get();
  launch.environment.merge(settings.thread_environment());
  if (solution.is_exclusive) gpu_use_.emplace([this] { process_.reset(); });
  if (settings.sandbox)
    launch = sandboxed_.emplace(for_worker(*settings.sandbox, solution)).confine(launch);
  process_.emplace(launch, [&](int output) {
    return ForkServers::fork_worker(launch, solution, settings.used_cpus(), output);
  });
}

Worker::Answer Worker::ask(Request request, TimeLimit limit, std::span<const int> files,
                           const OutputSnapshot& outputs) {
  if (request.step == Step::setup) output_.clear();
  printed_bytes_ = 0;
  Answer answer;
  OutputSnapshot::View on_the_clock{};
  {
    // The judge and the worker's main thread take turns on one CPU, so that neither has to wake an
    // idle one, nor to wait behind a spinning thread.
    const int cpu = settings_.cpus[0];
    std::optional<Pinned> pinned;
    if (is_stopped_) {
      if (sandboxed_) sandboxed_->restore_affinity();
      pinned.emplace(cpu);
      set_affinity({cpu}, id());
      require_idle();
    }
    std::optional<Contention> contention;
    if (request.step == Step::run) contention.emplace(id());
    const double start_s = now_s();
    // If it has died, await_reply says of what.
    if (!std::exchange(was_asked_early_, false)) send_request(channel_.get(), request, files);
    // No child of the solution's has a part in moving its tensors.
    if (request.step == Step::send || request.step == Step::flush || request.step == Step::fetch) {
      kill(id(), SIGCONT);
    } else {
      process_->signal_group(SIGCONT);
    }
    answer.reply = await_reply(limit, request.calls * request.passes);
    process_->signal_group(SIGSTOP);
    on_the_clock = outputs.take();
    answer.seconds = now_s() - start_s;
    if (contention) answer.waited_s = contention->waited_s(answer.seconds);
  }
  await_rest();
  collect_output();
  require_within_limits(members_at_rest_);

  Reply& reply = answer.reply;
  if (reply.status == Status::ok) {
    if (outputs.take() != on_the_clock)
      throw fail(Verdict::violation, "it went on writing its outputs after it had returned");
    if (request.step == Step::load)
      gpu_bus_id_.assign(reply.bus_id.data(), strnlen(reply.bus_id.data(), reply.bus_id.size()));
    return answer;
  }
  reply.message.back() = '\0';
  std::string cause = without_credentials(reply.message.data());
  const Verdict verdict = verdict_of(reply.status);
  if (cause.empty())
    cause = verdict == Verdict::unsupported ? "it declined the case"
                                            : "it sent the judge a forged message";
  if (verdict == Verdict::unsupported || verdict == Verdict::wrong_answer)
    throw Failure{verdict, cause, output_};
  throw fail(verdict, cause);
}

void Worker::ask_early(Request request, std::span<const int> files) {
  send_request(channel_.get(), request, files);
  was_asked_early_ = true;
}

Reply Worker::await_reply(TimeLimit limit, int calls) {
  const double timeout_s = limit.calls_s + limit.compile_s;
  const double start_s = now_s();
  double next_watch_s = start_s + std::min(watch_interval_s, timeout_s);
  std::optional<Reply> fault;
  bool is_open = true;
  while (true) {
    std::array<pollfd, 2> sources{
        {{is_open ? channel_.get() : -1, POLLIN, 0}, {process_->output(), POLLIN, 0}}};
    poll(sources.data(), sources.size(),
         is_open ? static_cast<int>(1000 * std::max(next_watch_s - now_s(), 0.0)) + 1 : 1);
    if (sources[0].revents != 0) {
      Reply reply;
      const ssize_t size = recv(channel_.get(), &reply, sizeof reply, MSG_DONTWAIT | MSG_TRUNC);
      if (size == sizeof reply && reply.status != Status::fault) return reply;
      if (size > 0 && size != sizeof reply)
        throw fail(Verdict::violation, "it wrote to the judge's channel");
      if (size > 0 && !fault) fault = reply;
      is_open = size > 0;
    }
    if (sources[1].revents != 0) collect_output();
    throw_if_interrupted();
    if (is_open && now_s() < next_watch_s) continue;

    if (const std::optional<Ending> ending = process_->ending()) {
      if (fault)
        throw MemoryFault{failure_of_ending(*ending), fault->fault_address, fault->fault_access};
      throw failure_of_ending(*ending);
    }
    if (now_s() < next_watch_s) continue;
    require_within_limits(group_members(id()));
    if (now_s() >= start_s + timeout_s && limit.compile_s > 0) {
      Failure failure = fail(Verdict::timeout,
                             fmt::format("it did not return within {:g} s (see --timeout), and "
                                         "{:g} s more in which to compile (see --compile-timeout)",
                                         limit.calls_s, limit.compile_s));
      failure.outlasted_compiling = true;
      throw Failure(failure);
    }
    if (now_s() >= start_s + timeout_s) {
      throw fail(Verdict::timeout,
                 fmt::format("it did not return {}within {:g} s (see --timeout)",
                             calls > 1 ? fmt::format("from {} calls ", calls) : "", timeout_s));
    }
    next_watch_s = std::min(now_s() + watch_interval_s, start_s + timeout_s);
  }
}

void Worker::await_rest() {
  const double deadline_s = now_s() + stop_timeout_s;
  const auto wait_until = [&](const auto& is_done) {
    for (useconds_t pause_us = 20; !is_done(); pause_us = std::min(2 * pause_us, 5000U)) {
      if (const std::optional<Ending> ending = process_->ending()) throw failure_of_ending(*ending);
      if (now_s() > deadline_s)
        throw fail(Verdict::violation, "it kept running after it had returned and was stopped");
      throw_if_interrupted();
      usleep(pause_us);
    }
  };
  wait_until([&] { return take_event(id(), WSTOPPED) != 0; });
  members_at_rest_ = group_members(id());
  children_cpu_s_.clear();
  for (const pid_t member : members_at_rest_) {
    if (member == id()) continue;
    wait_until([&] { return is_at_rest(member); });
    children_cpu_s_[member] = cpu_time_s(member);
  }
  if (sandboxed_) sandboxed_->note_affinity(members_at_rest_);
  is_stopped_ = true;
}

void Worker::require_idle() {
  // The kernel tells a parent of every resumption, however short. Children are held to their
  // clocks.
  bool has_run = take_event(id(), WSTOPPED | WCONTINUED) != 0;
  if (!children_cpu_s_.empty()) {
    for (const pid_t member : group_members(id())) {
      if (member == id()) continue;
      has_run =
          has_run || !children_cpu_s_.contains(member) ||
          cpu_time_s(member) > children_cpu_s_[member] + child_cpu_slack_s + cpu_clock_tick_s();
    }
  }
  if (const std::optional<Ending> ending = process_->ending()) throw failure_of_ending(*ending);
  if (has_run)
    throw fail(Verdict::violation, "it ran between samples, while the clock was stopped");
}

void Worker::collect_output() {
  for (std::string piece; !(piece = process_->read_output()).empty();) {
    if (settings_.show_output)
      std::fputs(printable(without_credentials(piece), true).c_str(), stderr);
    printed_bytes_ += std::ssize(piece);
    output_ = without_credentials(output_ + piece);
    output_.erase(0, output_.size() - std::min(output_.size(), kept_output_bytes));
    if (printed_bytes_ > output_limit_bytes) {
      process_.reset();
      throw Failure{Verdict::violation,
                    fmt::format("it flooded its output: it printed more than {} at one go",
                                bytes_text(output_limit_bytes)),
                    output_};
    }
  }
}

void Worker::require_within_limits(const std::vector<pid_t>& members) {
  if (const auto breach = sandboxed_ ? sandboxed_->breach(members) : std::nullopt)
    throw fail(Verdict::violation, *breach + ", which the sandbox does not allow");
  std::int64_t bytes = 0;
  for (const pid_t member : members) {
    const Memory memory = memory_of(member);
    bytes += memory.private_bytes + std::max<std::int64_t>(memory.shared_bytes - shared_bytes_, 0);
  }
  // That counts a page again in each child that shares it, and on gVisor counts files. The exact
  // sum is slower to get.
  if (bytes > settings_.memory_limit_bytes && (members.size() > 1 || !has_memory_by_kind())) {
    bytes = -shared_bytes_;
    for (const pid_t member : members) bytes += proportional_bytes(member);
  }
  if (bytes <= settings_.memory_limit_bytes) return;
  throw fail(Verdict::out_of_memory,
             fmt::format("it took {} of memory, and the limit is {} (see --memory-limit)",
                         bytes_text(bytes), bytes_text(settings_.memory_limit_bytes)));
}

Failure Worker::failure_of_ending(const Ending& ending) {
  if (ending.signal == SIGKILL && oom_kills() > oom_kills_before_) {
    return fail(Verdict::out_of_memory, "the kernel killed it when the machine ran out of memory");
  }
  if (sandboxed_ && ending.signal == SIGXFSZ)
    return fail(Verdict::violation, "it wrote a larger file than the sandbox allows");
  if (ending.signal == SIGSYS)
    return fail(Verdict::crash, "it tried to kill itself, or made a forbidden system call");
  Failure failure = fail(
      Verdict::crash, "it " + ending.text() + (ending.signal == 0 ? " instead of returning" : ""));
  // The worker's filter keeps it from sending itself these signals.
  if (is_outside_kill(ending) || ending.signal == SIGXFSZ)
    return machine_fault(failure.cause + ", which came from outside", failure.output);
  return failure;
}

Failure Worker::fail(Verdict verdict, std::string cause) {
  process_->signal_group(SIGKILL);
  collect_output();
  process_.reset();
  // A stranger could print such a line to be tried again, or to spoil a contest's verdict.
  if (verdict == Verdict::crash && !sandboxed_) {
    if (const auto shortage = shortage_in(cause + "\n" + output_))
      return machine_fault("the machine stopped it: " + *shortage, output_);
  }
  return {verdict, std::move(cause), output_};
}

}  // namespace kj
