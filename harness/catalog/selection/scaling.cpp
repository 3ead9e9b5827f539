#include "catalog/selection/scaling.hpp"

#include <optional>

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
  return scaled_down(std::move(task), [&](const Task& one) { return one.work() <= most_work; });
}

}  // namespace kj
