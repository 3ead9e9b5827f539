#include "engine/agent/rank_shard.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/verify/precision.hpp"

namespace kj::ranks {
namespace {

std::vector<TensorSpec> specs_of(const std::vector<Shard>& shards) {
  std::vector<TensorSpec> specs(shards.size());
  std::ranges::transform(shards, specs.begin(), &Shard::spec);
  return specs;
}

// Only the values as written, which is all that Answers reads.
ExpectedTensor slice_of_expect(const ExpectedTensor& whole, const Shard& shard) {
  ExpectedTensor slice;
  slice.spec = shard.spec;
  if (whole.precise.empty()) return slice;
  const Shape strides = contiguous(whole.spec.dtype, whole.spec.shape).strides;
  const std::int64_t first = offset_of(shard.origin, strides);
  for (std::int64_t i = 0; i < shard.spec.count(); ++i)
    slice.precise.push_back(whole.precise[first + offset_of_index(i, shard.spec.shape, strides)]);
  return slice;
}

}  // namespace

RankShard::RankShard(const Problem& problem, const order::Open& open, const Settings& settings,
                     int rank)
    : rank_(rank),
      task_{.problem = &problem,
            .item = open.item,
            .outputs = problem.outputs(open.item),
            .hash = open.hash,
            .precision = open.precision},
      maker_(task_, settings.seed),
      share_(share_of(problem, task_.item, rank, settings.ranks)),
      outputs_(specs_of(share_.outputs)) {
  for (std::size_t i = 0; i < open.expect.size(); ++i)
    expect_.push_back(slice_of_expect(open.expect[i], share_.outputs[i]));
}

std::int64_t RankShard::needed_bytes() const {
  std::int64_t bytes = 0;
  for (const Shard& input : share_.inputs) bytes += input.spec.span_bytes();
  for (const TensorSpec& output : outputs_) bytes += 2 * output.span_bytes();
  return bytes;
}

const Buffers& RankShard::allocate_inputs(int slots, Alignment alignment) {
  inputs_.emplace(TensorRole::input, specs_of(share_.inputs), slots, alignment);
  inputs_->poison(slots, secret("gaps"));
  return *inputs_;
}

void RankShard::fill(const Content& content) {
  content_ = content;
  maker_.use_fill(content.fill);
  for (int slot = 0; slot < content.calls; ++slot) {
    const WindowReader read = reader_for(slot);
    for (int i = 0; i < std::ssize(share_.inputs); ++i)
      read(i, share_.inputs[i].origin, inputs_->tensors(slot)[i]);
  }
}

std::optional<double> RankShard::check(const Buffers& outputs, bool is_whole) const {
  if (content_.calls == 0) return std::nullopt;
  const std::int64_t spots = is_whole || content_.check_whole
                                 ? every_element
                                 : affordable_spots(task_, content_.calls, content_.spot_share);
  std::optional<double> worst;
  try {
    for (int slot = 0; slot < content_.calls; ++slot)
      worst = std::max(worst, answers_for(slot, spots).compare(outputs, slot));
  } catch (Failure& failure) {
    if (std::optional<BadElement>& bad = failure.element) {
      for (std::size_t d = 0; d < bad->index.size(); ++d)
        bad->index[d] += share_.outputs[bad->output].origin[d];
      if (bad->map && bad->map->shape != task_.outputs[bad->output].shape) bad->map.reset();
    }
    throw;
  }
  return worst;
}

WindowReader RankShard::reader_for(int slot) const {
  return window_reader(*task_.problem, maker_.item(),
                       secret("content " + content_.label).stream(slot));
}

Answers RankShard::answers_for(int slot, std::int64_t spots) const {
  const Distribution& distribution = *task_.problem->distribution;
  const Noise where = secret(fmt::format("spots {} rank {} slot {}", content_.label, rank_, slot));
  std::vector<Box> wanted = share_.output_boxes();
  std::vector<Box> regions;  // The same, from the origin of the slice.
  Random random(where.stream(limits::tensors));
  for (int output = 0; output < std::ssize(wanted); ++output) {
    Box& box = wanted[output];
    if (distribution.spot && outputs_[output].count() > spots)
      box = distribution.spot(maker_.item(), output, box, random);
    Shape& origin = regions.emplace_back(box).origin;
    for (std::size_t d = 0; d < origin.size(); ++d) origin[d] -= share_.outputs[output].origin[d];
  }
  const auto in_slice = [&](const WindowReader& read) -> Reference {
    return [this, global = distribution.reference(maker_.item(), read, wanted)](int output,
                                                                                Dims position) {
      std::array<std::int64_t, limits::dimensions> moved{};
      for (std::size_t d = 0; d < position.size(); ++d)
        moved[d] = position[d] + share_.outputs[output].origin[d];
      return global(output, Dims(moved.data(), position.size()));
    };
  };
  const auto reference_after = [&](const Disturbance& disturb) {
    return in_slice(
        [disturb, read = reader_for(slot)](int input, Dims origin, const Tensor& window) {
          read(input, origin, window);
          disturb(window);
        });
  };
  return {outputs_, under_precision(in_slice(reader_for(slot)), task_, regions, reference_after),
          spots,    where,
          expect_,  regions};
}

}  // namespace kj::ranks
