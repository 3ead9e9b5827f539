#include "engine/execution/kept_answers.hpp"

#include <fmt/format.h>

#include "base/system/machine.hpp"

namespace kj {
namespace {

constexpr std::size_t most_kept_entries = 500;  // Each holds a descriptor.
constexpr std::int64_t most_kept_bytes = std::int64_t{2} << 30;
constexpr int most_idle_turns = 16;

KeptAnswers* current_answers = nullptr;

// A reference that works on whole tensors also holds a value and a bound, roughly and thoroughly.
std::int64_t bytes_to_keep(const Task& task, int calls) {
  constexpr std::int64_t bytes_per_answer = sizeof(Expected) + 4 * sizeof(double);
  std::int64_t bytes = task.input_bytes();
  for (const TensorSpec& output : task.outputs) bytes += bytes_per_answer * output.count();
  return calls * bytes;
}

}  // namespace

CaseData::CaseData(const ExecutorPlan& plan, std::uint64_t seed)
    : task(plan.task),
      maker(task, seed),
      inputs(TensorRole::input, task.input_specs(), plan.slots, plan.alignment) {
  inputs.poison(plan.slots, maker.secret("gaps"));
  if (!task.problem->weights.empty()) maker.fill(inputs, 1, "prepare");
}

KeptAnswers::KeptAnswers(std::uint64_t seed) : seed_(seed) { current_answers = this; }
KeptAnswers::~KeptAnswers() { current_answers = nullptr; }

void KeptAnswers::age() {
  std::erase_if(entries_,
                [](const auto& entry) { return entry.second.idle_turns >= most_idle_turns; });
  for (auto& [key, entry] : entries_) ++entry.idle_turns;
}

// Each solution goes through the same cases in turn, so making room would lose every one of them
// just before its next use.
bool KeptAnswers::has_room(std::int64_t bytes) const {
  for (const auto& [key, entry] : entries_) bytes += entry.bytes;
  return entries_.size() < most_kept_entries &&
         bytes <= std::min(most_kept_bytes, available_memory_bytes() / 4);
}

std::shared_ptr<CaseData> KeptAnswers::find_or_make(
    const ExecutorPlan& plan, std::uint64_t seed, const Content& content,
    const std::function<void(const std::shared_ptr<CaseData>&)>& fill) {
  const Task& task = plan.task;
  // Without seals, a solution could change the inputs of the next. A hash leaves `expect` out.
  if (current_answers == nullptr || seed != current_answers->seed_ || !content.may_be_kept ||
      !seals_hold() || !task.expect.empty())
    return nullptr;
  const std::pair key(task.problem, fmt::format("{} {} {} {}", task.hash, task.precision,
                                                content.calls, content.label));
  auto& entries = current_answers->entries_;
  if (!entries.contains(key)) {
    const std::int64_t bytes = bytes_to_keep(task, content.calls);
    if (!current_answers->has_room(bytes)) return nullptr;
    const auto data = std::make_shared<CaseData>(plan, seed);
    fill(data);
    entries[key] = {data, bytes};
  }
  Entry& entry = entries.at(key);
  entry.idle_turns = 0;
  return entry.data;
}

}  // namespace kj
