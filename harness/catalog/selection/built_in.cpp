#include "catalog/selection/built_in.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/system/errors.hpp"
#include "base/system/hash.hpp"
#include "base/system/pattern.hpp"
#include "catalog/problems/case_file.hpp"
#include "catalog/problems/problems.hpp"
#include "catalog/selection/contest_file.hpp"
#include "catalog/selection/scaling.hpp"
#include "catalog/selection/scope_filter.hpp"
#include "catalog/selection/validate.hpp"

namespace kj {
namespace {

constexpr int most_draws_for_a_case = 200;

class CaseList {
 public:
  CaseList(const Problem& problem, Suite suite, std::uint64_t seed, const Scope* scope,
           SizeLimits limits)
      : problem_(problem),
        suite_(suite),
        seed_(seed),
        scope_(scope),
        limits_(limits),
        filter_(scope, problem) {}

  /// Those that were moved into the scope come last, and say so in their names.
  void add_edge_cases() {
    std::vector<Case> outside;
    for (const Case& item : problem_.edge_cases()) {
      if (item.suite != Suite::quick && item.suite != suite_) continue;
      if (as_suite(problem_) != nullptr) {
        add_suite_test(item, CaseKind::edge);
      } else if (const std::optional<Case> kept = filter_.inside(item)) {
        hashes_.insert(tasks.emplace_back(own_task(*kept)).hash);
      } else {
        outside.emplace_back(item).name += "-moved";
      }
    }
    for (const Case& item : outside) add_moved(item);
  }

  /// False if the scope has no place for it.
  bool add_moved(const Case& item) {
    Task task = own_task(item);
    if (scope_ != nullptr) {
      const std::optional<Case> moved = filter_.moved_inside(item, tasks.size());
      if (!moved) return false;
      try {
        task = make_task(problem_, *moved);
      } catch (const InvalidCase&) {
        return false;
      }
      if (!hashes_.insert(task.hash).second) return false;
    }
    tasks.push_back(std::move(task));
    return true;
  }

  void add_benchmarks() {
    const Words wanted = scope_ == nullptr ? Words{} : scope_->timed;
    const std::vector<Case> benchmarks = problem_.benchmarks();
    // A problem that has none for a GPU is timed there on all that it has.
    const bool has_own = std::ranges::count(benchmarks, Suite::gpu, &Case::suite) > 0;
    const auto is_in_suite = [&](const Case& item) {
      return suite_ == Suite::gpu && has_own ? item.suite == Suite::gpu : item.suite <= suite_;
    };
    for (const Case& item : benchmarks) {
      // One that the scope names is timed whatever its suite.
      const bool is_named = std::ranges::any_of(wanted, [&](const std::string& text) {
        return !names_case_file(text) && Pattern(text, "--timed").matches(item.name);
      });
      if (wanted.empty() ? !is_in_suite(item) : !is_named) continue;
      if (as_suite(problem_) != nullptr) {
        add_suite_test(item, CaseKind::benchmark);
      } else if (const std::optional<Case> kept = filter_.inside(item)) {
        tasks.emplace_back(own_task(*kept)).kind = CaseKind::benchmark;
      }
    }
    for (const std::string& text : wanted) {
      if (names_case_file(text)) {
        add_file(text, true);
      } else if (std::ranges::none_of(tasks, [&](const Task& task) {
                   return task.kind == CaseKind::benchmark &&
                          Pattern(text, "--timed").matches(task.item.name);
                 })) {
        throw UsageError(
            fmt::format("'{}' matches no timed case of {} inside the scope", text, problem_.name));
      }
    }
  }

  void add_file(const fs::path& file, bool is_timed) {
    for (Task& task : read_case_file(file, &problem_)) {
      const bool is_inside = task.problem == &problem_ && filter_.inside(task.item);
      if (!is_inside && is_timed)
        throw UsageError(fmt::format("{}:{}: the case is outside the scope", task.file, task.line));
      if (!is_inside) continue;
      validate_case(task, seed_);
      if (!is_timed) {
        task.file.clear();
        task.kind = CaseKind::edge;
      }
      tasks.push_back(std::move(task));
    }
  }

  std::vector<Task> tasks;

 private:
  // One that is both checked and timed is listed once.
  void add_suite_test(const Case& test, CaseKind kind) {
    const std::optional<Case> item = scaled_suite_case(problem_, test, limits_);
    if (!item || !filter_.inside(*item)) return;
    Task task = own_task(*item);
    task.kind = kind;
    std::erase_if(tasks, [&](const Task& other) { return other.hash == task.hash; });
    tasks.push_back(std::move(task));
  }

  [[nodiscard]] Task own_task(const Case& item) const {
    try {
      return make_task(problem_, item);
    } catch (const InvalidCase& error) {
      const std::string message = fmt::format("{}'s own case {} is invalid with seed {}: {}",
                                              problem_.name, item.name, seed_, error.what());
      if (source_of(problem_).is_built_in) throw std::logic_error(message);
      throw UsageError(message);
    }
  }

  const Problem& problem_;
  Suite suite_;
  std::uint64_t seed_;
  const Scope* scope_;
  SizeLimits limits_;
  ScopeFilter filter_;
  std::set<std::string> hashes_;
};

}  // namespace

int random_case_count(Suite suite) { return suite == Suite::full ? 200 : 40; }

std::vector<Task> built_in_tasks(const Problem& problem, Suite suite, std::uint64_t seed,
                                 int random_cases, const Scope* scope, SizeLimits limits) {
  CaseList list(problem, suite, seed, scope, limits);
  std::error_code absent;
  if (const fs::path known = source_of(problem).origin / "cases.jsonl";
      known.is_absolute() && fs::exists(known, absent))
    list.add_file(known, false);
  list.add_edge_cases();
  const Noise noise = derive_noise(seed, problem.name + " random cases");
  for (int number = 0; number < random_cases && as_suite(problem) == nullptr; ++number) {
    Random random(noise.stream(number));
    for (int draw = 0; draw < most_draws_for_a_case; ++draw) {
      Case item = problem.random_case(random);
      item.name = fmt::format("{}{}", random_case_prefix, number);
      if (!list.add_moved(item)) continue;
      list.tasks.back().kind = CaseKind::random;
      break;
    }
  }
  list.add_benchmarks();
  number_repeated_names(list.tasks);
  return std::move(list.tasks);
}

}  // namespace kj
