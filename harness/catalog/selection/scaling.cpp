#include "catalog/selection/scaling.hpp"

#include <fmt/format.h>

#include <optional>

#include "base/system/errors.hpp"
#include "catalog/selection/simpler_cases.hpp"

namespace kj {
namespace {

std::optional<Task> halved(const Task& task) {
  Case stated = task.item;
  stated.attrs = task.stated_attrs;
  for (const Case& item : halved_cases(*task.problem, stated)) {
    try {
      // A size that the others do not follow, such as that of a cropped input, gains too little.
      Task smaller = make_task(*task.problem, item);
      if (smaller.needed_bytes() < task.needed_bytes() - task.needed_bytes() / 8) return smaller;
    } catch (const InvalidCase&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace

Task scaled_down(Task task, const std::function<bool(const Task&)>& fits) {
  Task scaled = task;
  while (!task.has_given_input() && !fits(scaled)) {
    std::optional<Task> smaller = halved(scaled);
    if (!smaller) break;
    scaled = std::move(*smaller);
  }
  if (scaled.hash == task.hash) return task;
  if (!scaled.item.name.ends_with(scaled_suffix)) scaled.item.name += scaled_suffix;
  scaled.precision = task.precision;
  scaled.kind = task.kind;
  return scaled;
}

Task scaled_to_work(Task task, double most_work) {
  if (!task.file.empty() || !task.expect.empty()) return task;
  if (as_suite(*task.problem) == nullptr)
    return scaled_down(std::move(task), [&](const Task& one) { return one.work() <= most_work; });
  if (task.work() <= most_work) return task;
  const std::optional<Case> item = scaled_suite_case(*task.problem, task.item, {.work = most_work});
  Task scaled = item ? make_task(*task.problem, *item) : task;
  scaled.precision = task.precision;
  scaled.kind = task.kind;
  return scaled.work() < task.work() ? scaled : task;
}

std::optional<Case> scaled_suite_case(const Problem& problem, const Case& item, SizeLimits limits) {
  if (!limits.bytes && !limits.work) return item;
  try {
    std::optional<Case> scaled = as_suite(problem)->scaled(item, limits);
    if (scaled && scaled->attrs.at("sizes") != item.attrs.at("sizes") &&
        !scaled->name.ends_with(scaled_suffix))
      scaled->name += scaled_suffix;
    return scaled;
  } catch (const InvalidCase& error) {
    throw UsageError(fmt::format("{}'s case {}: {}", problem.name, item.name, error.what()));
  }
}

}  // namespace kj
