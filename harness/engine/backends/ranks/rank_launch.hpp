// The judge's hold on one launch: the launcher, and the agent that it started for each rank.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/system/process.hpp"
#include "base/system/swept_folder.hpp"
#include "engine/backends/ranks/blame.hpp"
#include "engine/backends/ranks/link.hpp"
#include "model/types/settings.hpp"

namespace kj::ranks {

class RankLaunch {
 public:
  /// Waits for `settings.ranks` agents. Throws a Failure, `skipped`, if they do not come.
  explicit RankLaunch(Settings settings, bool uses_mpi = true);
  RankLaunch(const RankLaunch&) = delete;
  RankLaunch& operator=(const RankLaunch&) = delete;
  ~RankLaunch() { shut_down(); }

  /// By rank.
  [[nodiscard]] const std::vector<RankHost>& hosts() const { return hosts_; }
  /// False once a failure has left the ranks out of step. Their processes are gone by then.
  [[nodiscard]] bool is_whole() const { return launcher_.has_value(); }

  /// Gives every rank its order, and returns their answers. Throws a Failure that names a rank.
  std::vector<Answer> ask(const std::function<Order(int rank)>& order_for);
  std::vector<Answer> ask_all(const Order& order) {
    return ask([&](int) { return order; });
  }
  /// Ends its processes.
  void shut_down();

 private:
  void admit_agents(const Listener& listener, const std::string& secret);
  /// Takes over the link if an agent has introduced itself on it, and closes it if another has.
  void admit(Link& caller, const std::string& secret);
  [[nodiscard]] Failure launch_failure(const std::string& what) const;
  void gather(Replies& replies, bool is_coupled);
  /// Waits a while, and says which of `descriptors` are readable.
  std::vector<bool> await(const std::vector<int>& descriptors);

  Settings settings_;
  SweptFolder launcher_files_;
  std::optional<Process> launcher_;
  std::string launcher_output_;
  std::vector<Link> links_;
  std::vector<RankHost> hosts_;
};

/// The boot id of this machine.
std::string machine_id();

}  // namespace kj::ranks
