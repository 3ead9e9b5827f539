#include "engine/backends/ranks/blame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace kj::ranks {
namespace {

// "rank 1", "ranks 0, 2-5", "rank 3 on node2"
std::string name_of(std::vector<int> ranks, const Words& hosts) {
  std::ranges::sort(ranks);
  Words runs;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    runs.push_back(last == first ? std::to_string(ranks[first])
                                 : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  Words places;
  for (const int rank : ranks) {
    if (!hosts.empty() && !contains(places, hosts[rank])) places.push_back(hosts[rank]);
  }
  const bool names_hosts = !places.empty() && places.size() <= 3;
  return fmt::format("rank{} {}{}", ranks.size() == 1 ? "" : "s", join(runs, ", "),
                     names_hosts ? " on " + join(places, ", ") : "");
}

// "rank 0 was in MPI_Barrier; ranks 1-3 ...", where `describe` gives each rank's predicate.
template <class Describe>
std::string survey(const Replies& replies, const Describe& describe) {
  std::map<std::string, std::vector<int>> ranks_by_text;
  Words texts;
  for (int rank = 0; rank < std::ssize(replies.answers); ++rank) {
    if (!replies.answers[rank]) continue;
    const std::string text = describe(replies.answers[rank]->activity);
    if (!ranks_by_text.contains(text)) texts.push_back(text);
    ranks_by_text[text].push_back(rank);
  }
  for (std::string& text : texts)
    text = fmt::format("{} {}", name_of(ranks_by_text[text], {}), text);
  return join(texts, "; ");
}

const Failure& failure_of(const Replies& replies, int rank) {
  return *replies.answers[rank]->failure;
}

// Ranks that wait in a call are victims, unless there are no others.
Failure blame_hang(const Replies& replies, const Words& hosts) {
  std::vector<int> outside, inside;
  for (const int rank : replies.failed) {
    const Activity& activity = replies.answers[rank]->activity;
    if (!activity.has_returned) (activity.call.empty() ? outside : inside).push_back(rank);
  }
  const std::vector<int>& culprits =
      !outside.empty() ? outside : (!inside.empty() ? inside : replies.failed);
  Failure failure = failure_of(replies, replies.failed[0]);
  failure.output = failure_of(replies, std::ranges::min(culprits)).output;
  failure.cause = fmt::format("{}: {}: {}", name_of(culprits, hosts), failure.cause,
                              survey(replies, [](const Activity& activity) -> std::string {
                                if (activity.has_returned) return "had returned";
                                return activity.call.empty() ? "hung outside any MPI call"
                                                             : "waited in " + activity.call;
                              }));
  return failure;
}

std::optional<Failure> blame_collectives(const Replies& replies) {
  const auto differs = [&](const std::optional<Answer>& answer) {
    return answer->activity.collectives_hash != replies.answers[0]->activity.collectives_hash;
  };
  if (std::ranges::none_of(replies.answers, differs)) return std::nullopt;
  return Failure{Verdict::violation,
                 "the ranks called different collectives on MPI_COMM_WORLD: " +
                     survey(replies, [](const Activity& activity) -> std::string {
                       if (activity.collectives == 0) return "called none";
                       return fmt::format("called {}, ending with {}", activity.collectives,
                                          activity.last_collective);
                     })};
}

// Less is more telling. A death can reach the judge after the errors that it causes elsewhere.
auto precedence(const Failure& failure) {
  const int kind = failure.is_machines                                        ? 0
                   : failure.verdict == Verdict::timeout                      ? 3
                   : !is_fault(failure.verdict)                               ? 2
                   : failure.cause.find("it was killed") == std::string::npos ? 1
                                                                              : 0;
  const BadElement element = failure.element.value_or(BadElement{});
  return std::tuple(kind, element.output, element.index);
}

}  // namespace

std::optional<Failure> blame(const Replies& replies, const Words& hosts) {
  if (!replies.lost.empty()) {
    return Failure{Verdict::crash, name_of(replies.lost, hosts) + dropped_out};
  }
  if (replies.failed.empty()) return blame_collectives(replies);
  if (failure_of(replies, replies.failed[0]).verdict == Verdict::timeout)
    return blame_hang(replies, hosts);

  const int culprit = std::ranges::min(
      replies.failed, {}, [&](int rank) { return precedence(failure_of(replies, rank)); });
  Failure failure = failure_of(replies, culprit);
  std::vector<int> alike, also_wrong;
  for (const int rank : replies.failed) {
    const Failure& other = failure_of(replies, rank);
    if (rank == culprit || (!failure.element && other.cause == failure.cause)) {
      alike.push_back(rank);
    } else if (other.verdict == Verdict::wrong_answer) {
      also_wrong.push_back(rank);
    }
  }
  if (is_fault(failure.verdict) || alike.size() < replies.answers.size())
    failure.cause = name_of(alike, hosts) + ": " + failure.cause;
  if (!also_wrong.empty()) failure.cause += "; also wrong on " + name_of(also_wrong, hosts);
  return failure;
}

std::string gist_of(const std::string& output) {
  // Open MPI frames its messages with rows of dashes.
  Words lines = split(trim(output), '\n');
  std::erase_if(lines,
                [](const std::string& line) { return line.empty() || line.starts_with("---"); });
  return lines.empty() ? "" : ": " + join(lines, " ").substr(0, 200);
}

}  // namespace kj::ranks
