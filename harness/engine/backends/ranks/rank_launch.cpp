#include "engine/backends/ranks/rank_launch.hpp"

#include <fmt/format.h>
#include <openssl/crypto.h>
#include <poll.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "base/system/clock.hpp"
#include "base/system/hash.hpp"
#include "base/system/interrupt.hpp"
#include "catalog/toolchain/mpi.hpp"

namespace kj::ranks {
namespace {

constexpr double least_launch_timeout_s = 60;
// How long the others get to answer once a rank that they may be waiting for has failed. While its
// worker lives, their answers can still save the launch.
constexpr double grace_s = 1;
constexpr double grace_after_death_s = 0.3;
constexpr double shutdown_timeout_s = 3;
constexpr std::size_t most_hello_bytes = 1 << 15;
constexpr std::size_t kept_output_bytes = 4000;

// True if the ranks may wait for each other while they carry it out.
bool couples_ranks(const Order& order) {
  return std::holds_alternative<order::Start>(order) ||
         std::holds_alternative<order::Prepare>(order) ||
         std::holds_alternative<order::Run>(order) || std::holds_alternative<order::Release>(order);
}

// Each rank of each launch takes one.
void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 17));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

std::string machine_id() {
  return std::string(trim(read_if_present("/proc/sys/kernel/random/boot_id")));
}

RankLaunch::RankLaunch(Settings settings, bool uses_mpi)
    : settings_(std::move(settings)),
      launcher_files_(temporary_folder()),
      links_(settings_.ranks),
      hosts_(settings_.ranks) {
  if (settings_.ranks > 16) allow_many_descriptors();
  const Listener listener(settings_.has_other_hosts());
  const std::string secret = random_token();
  Launch launch = launch_of_agents(settings_, uses_mpi, listener.addresses());
  launch.environment[secret_variable] = secret;
  // srun would pass TMPDIR on, and make the folder on every host.
  launch.environment[settings_.has_other_hosts() ? launcher_folder_variable : "TMPDIR"] =
      launcher_files_.path();
  launcher_.emplace(launch);
  try {
    admit_agents(listener, secret);
  } catch (...) {
    launcher_->signal_group(SIGTERM);
    shut_down();
    throw;
  }
}

void RankLaunch::admit_agents(const Listener& listener, const std::string& secret) {
  const double timeout_s = std::max(settings_.timeout_s, least_launch_timeout_s);
  const double deadline_s = now_s() + timeout_s;
  std::vector<Link> callers;
  while (!std::ranges::all_of(links_, &Link::operator bool)) {
    const std::optional<Ending> ending = launcher_->ending();
    std::vector<int> descriptors{listener.descriptor()};
    for (const Link& caller : callers) descriptors.push_back(caller.descriptor());
    const std::vector<bool> readable = await(descriptors);
    for (std::size_t i = 0; i < callers.size(); ++i) {
      if (readable[i + 1]) admit(callers[i], secret);
    }
    std::erase_if(callers, [](const Link& caller) { return !caller; });
    while (Link caller = listener.accept()) callers.push_back(std::move(caller));
    throw_if_interrupted();
    if (ending) throw launch_failure("the launcher " + ending->text());
    if (now_s() > deadline_s)
      throw launch_failure(fmt::format("not all had called back after {:g} s", timeout_s));
  }
}

void RankLaunch::admit(Link& caller, const std::string& secret) {
  const bool is_open = caller.pull() && caller.held_bytes() <= most_hello_bytes;
  const std::optional<std::string> message = caller.take();
  if (is_open && !message) return;
  Link link = std::exchange(caller, {});
  const std::optional<Hello> hello = message ? decode_hello(*message) : std::nullopt;
  if (!hello) return;
  const std::string proof = proof_of(secret, "agent", *hello);
  if (hello->proof.size() != proof.size() ||
      CRYPTO_memcmp(hello->proof.data(), proof.data(), proof.size()) != 0)
    return;
  if (hello->rank < 0 || hello->rank >= settings_.ranks || links_[hello->rank]) {
    throw launch_failure(fmt::format("the launcher started {} rank {}",
                                     hello->rank < settings_.ranks ? "a second" : "a",
                                     hello->rank));
  }
  if (!link.send(proof_of(secret, "judge", *hello))) return;
  links_[hello->rank] = std::move(link);
  hosts_[hello->rank] = hello->host;
}

Failure RankLaunch::launch_failure(const std::string& what) const {
  return {Verdict::skipped,
          fmt::format("cannot start {}: {}{}", counted(settings_.ranks, "rank"), what,
                      gist_of(launcher_output_)),
          launcher_output_};
}

std::vector<Answer> RankLaunch::ask(const std::function<Order(int rank)>& order_for) {
  Replies replies{std::vector<std::optional<Answer>>(links_.size())};
  bool is_coupled = false;
  for (int rank = 0; rank < settings_.ranks; ++rank) {
    const Order order = order_for(rank);
    is_coupled = couples_ranks(order);
    if (!links_[rank].send(encode(order))) replies.lost.push_back(rank);
  }
  gather(replies, is_coupled);

  Words names;
  for (const RankHost& host : hosts_) {
    if (settings_.has_other_hosts()) names.push_back(host.name);
  }
  std::optional<Failure> failure = blame(replies, names);
  std::vector<Answer> answers;
  for (std::optional<Answer>& answer : replies.answers) {
    if (answer && (!failure || answer->has_worker)) answers.push_back(std::move(*answer));
  }
  if (!failure) return answers;
  // Ranks that all declined, or that failed each on its own, can take up the next case.
  if (answers.size() < links_.size() || (is_coupled && replies.failed.size() < links_.size())) {
    for (const int rank : replies.lost) links_[rank] = {};
    if (!replies.lost.empty()) {
      failure->output = launcher_output_;
      launcher_->signal_group(SIGTERM);
    }
    shut_down();
  }
  throw Failure(*failure);
}

void RankLaunch::gather(Replies& replies, bool is_coupled) {
  std::vector<double> heard_s(links_.size(), now_s());
  double deadline_s = HUGE_VAL;
  for (int waiting = settings_.ranks;
       waiting > 0 && replies.lost.empty() && now_s() < deadline_s;) {
    std::vector<int> descriptors(links_.size());
    for (int rank = 0; rank < settings_.ranks; ++rank)
      descriptors[rank] = replies.answers[rank] ? -1 : links_[rank].descriptor();
    const double polled_s = now_s();
    const std::vector<bool> readable = await(descriptors);
    throw_if_interrupted();
    for (int rank = 0; rank < settings_.ranks; ++rank) {
      if (replies.answers[rank]) continue;
      if (readable[rank]) heard_s[rank] = now_s();
      if (readable[rank] ? !links_[rank].pull() : polled_s > heard_s[rank] + silence_limit_s)
        replies.lost.push_back(rank);
      while (const std::optional<std::string> message = links_[rank].take()) {
        Answer answer = decode_answer(*message);
        if (answer.is_heartbeat) continue;
        if (!answer.error.empty())
          throw std::runtime_error(fmt::format("rank {}: {}", rank, answer.error));
        if (answer.failure) {
          // After a timeout the others time out too, and say where they were.
          if (is_coupled && replies.failed.empty() && answer.failure->verdict != Verdict::timeout)
            deadline_s = now_s() + (answer.has_worker ? grace_s : grace_after_death_s);
          replies.failed.push_back(rank);
        }
        replies.answers[rank] = std::move(answer);
        --waiting;
      }
    }
  }
}

std::vector<bool> RankLaunch::await(const std::vector<int>& descriptors) {
  std::vector<pollfd> sources(descriptors.size() + 1, {launcher_->output(), POLLIN, 0});
  for (std::size_t i = 0; i < descriptors.size(); ++i) sources[i].fd = descriptors[i];
  poll(sources.data(), sources.size(), launcher_->output() < 0 ? 5 : 200);
  if (sources.back().revents != 0) {
    const std::string piece = launcher_->read_output();
    if (settings_.show_output) std::fputs(printable(piece, true).c_str(), stderr);
    launcher_output_ += piece;
    launcher_output_.erase(
        0, launcher_output_.size() - std::min(launcher_output_.size(), kept_output_bytes));
  }
  std::vector<bool> readable(descriptors.size());
  for (std::size_t i = 0; i < descriptors.size(); ++i) readable[i] = sources[i].revents != 0;
  return readable;
}

// An agent that is hung up on clears its host and exits, and then so does the launcher.
void RankLaunch::shut_down() {
  if (!launcher_) return;
  for (const Link& link : links_) link.hang_up();
  for (const double deadline_s = now_s() + shutdown_timeout_s; now_s() < deadline_s;) {
    std::erase_if(links_, [](Link& link) { return !link || !link.pull(); });
    if (links_.empty() && launcher_->ending()) break;
    std::vector<int> descriptors(links_.size());
    std::ranges::transform(links_, descriptors.begin(), &Link::descriptor);
    await(descriptors);
  }
  links_.clear();
  launcher_.reset();
}

}  // namespace kj::ranks
