#include "engine/backends/ranks/cpu_assignment.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace kj::ranks {

int default_threads(const std::vector<Post>& posts) {
  int threads = std::numeric_limits<int>::max();
  for (const Post& post : posts) {
    const auto sharers = std::ranges::count_if(posts, [&](const Post& other) {
      return other.machine == post.machine && other.cpus == post.cpus;
    });
    threads = std::min(threads, post.cores / static_cast<int>(sharers));
  }
  return std::max(threads, 1);
}

std::vector<Place> place_ranks(const std::vector<Post>& posts, int threads) {
  struct Machine {
    std::map<int, int> uses;
    int ranks = 0;
    bool is_oversubscribed = false;
  };
  std::map<std::string, Machine> machines;
  std::vector<Place> places;
  for (const Post& post : posts) {
    Machine& machine = machines[post.machine];
    Cpus cpus = post.cpus;
    std::ranges::stable_sort(cpus, {}, [&](int cpu) { return machine.uses[cpu]; });
    cpus.resize(std::min<std::size_t>(cpus.size(), threads));
    if (std::ssize(cpus) < threads) machine.is_oversubscribed = true;
    for (const int cpu : cpus) {
      if (++machine.uses[cpu] > 1) machine.is_oversubscribed = true;
    }
    places.push_back({cpus, machine.ranks++});
  }
  for (std::size_t rank = 0; rank < posts.size(); ++rank) {
    places[rank].ranks_on_machine = machines[posts[rank].machine].ranks;
    places[rank].is_oversubscribed = machines[posts[rank].machine].is_oversubscribed;
  }
  return places;
}

}  // namespace kj::ranks
