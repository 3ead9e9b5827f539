#include "engine/verify/answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "base/system/clock.hpp"
#include "base/system/interrupt.hpp"
#include "engine/verify/error_bins.hpp"
#include "kjudge/parallel.hpp"
#include "model/tensors/elements.hpp"
#include "model/tensors/error_ratio.hpp"
#include "model/types/failure.hpp"

namespace kj {
namespace {

constexpr std::int64_t most_kept_answers = 1 << 21;

// Positions in a tensor without gaps, by their offset in memory.
class Walker {
 public:
  explicit Walker(const TensorSpec& spec)
      : spec_(spec), inner_first_(spec.rank()), position_(spec.rank()) {
    std::iota(inner_first_.begin(), inner_first_.end(), 0);
    std::ranges::sort(inner_first_, {}, [&](std::size_t d) { return spec.strides[d]; });
  }

  Dims at(std::int64_t offset) {
    if (offset == offset_ + 1) {
      for (const std::size_t d : inner_first_) {
        if (++position_[d] < spec_.shape[d]) break;
        position_[d] = 0;
      }
    } else {
      for (const std::size_t d : inner_first_)
        position_[d] = spec_.shape[d] == 1 ? 0 : offset / spec_.strides[d] % spec_.shape[d];
    }
    offset_ = offset;
    return position_;
  }

 private:
  const TensorSpec& spec_;
  std::vector<std::size_t> inner_first_;
  Shape position_;
  std::int64_t offset_ = 0;
};

std::int64_t row_major_index(Dims position, Dims shape) {
  std::int64_t index = 0;
  for (std::size_t d = 0; d < shape.size(); ++d) index = index * shape[d] + position[d];
  return index;
}

// Both ends, and one from each of `spots` equal stretches, in order.
std::vector<std::int64_t> draw_offsets(std::int64_t count, std::int64_t spots, Noise where) {
  spots = std::clamp<std::int64_t>(spots, 1, std::max<std::int64_t>(count, 1));
  const std::int64_t length = std::max<std::int64_t>(count / spots, 1);
  std::vector<std::int64_t> offsets{0};
  for (std::int64_t i = 0, start = 0; i < spots; ++i) {
    const std::int64_t size = length + (i < count % spots ? 1 : 0);
    offsets.push_back(start + where.below(i, size));
    start += size;
  }
  offsets.push_back(count - 1);
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  return offsets;
}

std::vector<std::int64_t> draw_offsets_in(const Box& region, const TensorSpec& spec,
                                          std::int64_t spots, Noise where) {
  std::vector<std::int64_t> offsets = draw_offsets(element_count(region.shape), spots, where);
  for (std::int64_t& offset : offsets)
    offset = offset_of(region.origin, spec.strides) +
             offset_of_index(offset, region.shape, spec.strides);
  return offsets;
}

}  // namespace

std::int64_t affordable_spots(const Task& task, int calls, double share) {
  // A round may cost the reference about this many bytes. An operation counts as four.
  constexpr double budget = 32e6;
  constexpr double overhead_per_element = 256;
  constexpr double least_per_round = 16;
  const Cost cost = task.problem->cost(task.item);
  double elements = 1;
  for (const TensorSpec& output : task.outputs) elements += static_cast<double>(output.count());
  // A reference that works on whole tensors has every answer already.
  const double reference_bytes = task.problem->verifier ? 0 : cost.bytes_read + 4 * cost.operations;
  const double per_element = reference_bytes / elements + overhead_per_element;
  const double per_round = std::max(share * budget / per_element, least_per_round);
  return 1 + static_cast<std::int64_t>(
                 per_round / calls /
                 static_cast<double>(std::max<std::size_t>(task.outputs.size(), 1)));
}

Answers::Answers(std::span<const TensorSpec> outputs, References references, std::int64_t spots,
                 Noise where, std::span<const ExpectedTensor> expect, std::span<const Box> regions)
    : outputs_(outputs),
      reference_(std::move(references.plain)),
      alternative_(std::move(references.alternative)),
      expect_(expect),
      chosen_(outputs.size()) {
  std::int64_t room = most_kept_answers;
  for (int output = 0; output < std::ssize(outputs); ++output) {
    Chosen& chosen = chosen_[output];
    std::int64_t count = outputs[output].count();
    if (!regions.empty() && element_count(regions[output].shape) < count) {
      chosen.offsets =
          draw_offsets_in(regions[output], outputs[output], spots, where.stream(output));
      count = std::ssize(chosen.offsets);
    } else if (count - 2 > spots) {
      chosen.offsets = draw_offsets(count, spots, where.stream(output));
      count = std::ssize(chosen.offsets);
    }
    if (count > room) continue;
    room -= count;
    chosen.answers.resize(count);
    const auto evaluate = [&](std::int64_t begin, std::int64_t end) {
      Walker walker(outputs[output]);
      for (std::int64_t i = begin; i < end; ++i) {
        throw_if_interrupted();
        chosen.answers[i] =
            reference_(output, walker.at(chosen.offsets.empty() ? i : chosen.offsets[i]));
      }
    };
    // What an element costs is unknown, so the first one says whether the rest are worth threads.
    const std::int64_t first = std::min<std::int64_t>(count, 1);
    const double start_s = now_s();
    evaluate(0, first);
    const auto grain = static_cast<std::int64_t>(200e-6 / std::max(now_s() - start_s, 1e-7));
    parallel_for(count - first, grain, [&](std::int64_t begin, std::int64_t end) {
      evaluate(begin + first, end + first);
    });
  }
}

bool Answers::is_whole() const {
  return std::ranges::all_of(chosen_, [](const Chosen& chosen) { return chosen.offsets.empty(); });
}

struct Answers::Tally {
  std::int64_t checked = 0;
  ErrorPattern wrong;
  ErrorBins bins;
  std::optional<double> worst_ratio;
  // Of the wrong element that comes first in row-major order:
  std::int64_t index = every_element;
  Shape position;
  Expected expected;

  void merge(const Tally& other) {
    wrong.merge(other.wrong);
    bins.merge(other.bins);
    worst_ratio = std::max(worst_ratio, other.worst_ratio);
    if (other.index < index)
      std::tie(index, position, expected) = std::tie(other.index, other.position, other.expected);
  }
};

Answers::Tally Answers::tally(int output, const Buffers& outputs, int slot) const {
  const TensorSpec& spec = outputs_[output];
  const Chosen& chosen = chosen_[output];
  const std::byte* data = outputs.tensors(slot)[output].bytes();
  Tally total;
  total.checked = chosen.offsets.empty() ? spec.count() : std::ssize(chosen.offsets);
  std::mutex merging;
  parallel_for(total.checked, 1 << 14, [&](std::int64_t begin, std::int64_t end) {
    throw_if_interrupted();
    Walker walker(spec);
    Tally part;
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t offset = chosen.offsets.empty() ? i : chosen.offsets[i];
      const std::byte* element = data + offset * element_bytes(spec.dtype);
      Expected expected =
          chosen.answers.empty() ? reference_(output, walker.at(offset)) : chosen.answers[i];
      double ratio = error_ratio(expected, spec.dtype, element);
      if (expected.rule != Expected::Rule::exact) {
        // The poison is a NaN, but not one that a solution has computed. float8 has too few to
        // tell.
        if (ratio == 0 && is_floating(spec.dtype) && !is_float8(spec.dtype) &&
            outputs.is_poison(output, element))
          ratio = HUGE_VAL;
        // The case's own `expect` binds too. Where the rule is exact, it equals the reference.
        if (ratio <= 1 && expected.rule == Expected::Rule::within && !expect_.empty() &&
            !expect_[output].precise.empty()) {
          expected.value = expect_[output].precise[row_major_index(walker.at(offset), spec.shape)];
          ratio = std::max(ratio, error_ratio(expected, spec.dtype, element));
        }
        if (ratio > 1 && alternative_ &&
            (!is_floating(spec.dtype) || !outputs.is_poison(output, element))) {
          const Expected other = alternative_(output, walker.at(offset));
          ratio = std::min(ratio, error_ratio(other, spec.dtype, element));
          if (other.value == expected.value) expected = other;
        }
        part.worst_ratio = std::max(part.worst_ratio.value_or(0), ratio);
      }
      if (ratio <= 1) continue;
      const Dims position = walker.at(offset);
      part.wrong.add(position, spec.dtype != DType::boolean && outputs.is_poison(output, element),
                     read_number(spec.dtype, element) == 0.0);
      part.bins.add(position, spec.shape);
      if (const std::int64_t index = row_major_index(position, spec.shape); index < part.index) {
        std::tie(part.index, part.position, part.expected) =
            std::tuple(index, Shape(position.begin(), position.end()), expected);
      }
    }
    const std::scoped_lock lock(merging);
    total.merge(part);
  });
  return total;
}

std::optional<double> Answers::compare(const Buffers& outputs, int slot,
                                       const RoundedReference& rounded) const {
  std::optional<double> worst;
  for (int output = 0; output < std::ssize(outputs_); ++output) {
    const Tally found = tally(output, outputs, slot);
    worst = std::max(worst, found.worst_ratio);
    const std::int64_t wrong = found.wrong.count();
    if (wrong == 0) continue;

    const TensorSpec& spec = outputs_[output];
    const std::byte* element = outputs.tensors(slot)[output].bytes() +
                               offset_of(found.position, spec.strides) * element_bytes(spec.dtype);
    BadElement bad{output, found.position, expected_text(found.expected, spec.dtype),
                   element_text(spec.dtype, element), found.expected.bound};
    const bool is_whole = found.checked == spec.count();
    if (is_whole && found.checked > 1) bad.map = found.bins.map();
    Words findings{fmt::format("{} of {} {}elements of output {} {} wrong", wrong, found.checked,
                               is_whole ? "" : "spot-checked ", output, wrong == 1 ? "is" : "are"),
                   is_whole ? found.wrong.place(spec.shape) : "", found.wrong.values(spec.dtype)};
    std::erase(findings, "");
    if (bad.expected == bad.got && !outputs.is_poison(output, element))
      findings.emplace_back("the first differs in its bits alone");
    const bool is_inexact = is_floating(spec.dtype) || is_complex(spec.dtype);
    if (findings.size() == 1 && rounded && is_inexact && wrong >= found.checked / 8)
      findings.push_back(
          precision_hint(outputs.tensors(slot)[output], output, reference_, rounded));
    std::erase(findings, "");
    throw Failure{.verdict = Verdict::wrong_answer, .cause = join(findings, "; "), .element = bad};
  }
  return worst;
}

void Answers::write_to(Tensors outputs) const {
  for (int output = 0; output < std::ssize(outputs_); ++output) {
    const TensorSpec& spec = outputs_[output];
    const std::vector<std::int64_t>& offsets = chosen_[output].offsets;
    Walker walker(spec);
    for (std::int64_t i = 0; i < (offsets.empty() ? spec.count() : std::ssize(offsets)); ++i) {
      const std::int64_t offset = offsets.empty() ? i : offsets[i];
      const Expected expected = chosen_[output].answers.empty()
                                    ? reference_(output, walker.at(offset))
                                    : chosen_[output].answers[i];
      std::byte* element = outputs[output].bytes() + offset * element_bytes(spec.dtype);
      if (expected.rule == Expected::Rule::exact) {
        std::copy_n(expected.bits.data(), element_bytes(spec.dtype), element);
      } else {
        write_number(spec.dtype, expected.value, element);
      }
    }
  }
}

}  // namespace kj
