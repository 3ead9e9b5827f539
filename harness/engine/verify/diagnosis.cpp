#include "engine/verify/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/system/text.hpp"
#include "model/tensors/elements.hpp"

namespace kj {
namespace {

constexpr std::int64_t hint_samples = 64;
// An error above this share of the answer is no matter of precision.
constexpr double most_rounding_share = 0.05;
constexpr double most_size_ratio = 3;

// "3 rows", "index of dimension 0"
std::string indices_text(std::int64_t count, std::size_t dim, std::size_t rank) {
  const std::string noun = rank == 1 ? "element" : rank > 2 ? "" : dim == 0 ? "row" : "column";
  if (!noun.empty()) return count == 1 ? noun : counted(count, noun);
  return count == 1 ? fmt::format("index of dimension {}", dim)
                    : fmt::format("{} indices of dimension {}", count, dim);
}

}  // namespace

void ErrorPattern::include(std::size_t dim, Indices indices) {
  if (dim == dims_.size()) dims_.push_back(indices);
  Indices& own = dims_[dim];
  own = {std::min(own.least, indices.least), std::max(own.most, indices.most),
         own.bits_in_all & indices.bits_in_all, own.bits_in_any | indices.bits_in_any};
}

void ErrorPattern::add(Dims position, bool is_unwritten, bool is_zero) {
  for (std::size_t d = 0; d < position.size(); ++d)
    include(d, {position[d], position[d], position[d], position[d]});
  ++count_;
  unwritten_ += is_unwritten ? 1 : 0;
  zeros_ += is_zero ? 1 : 0;
}

void ErrorPattern::merge(const ErrorPattern& other) {
  for (std::size_t d = 0; d < other.dims_.size(); ++d) include(d, other.dims_[d]);
  count_ += other.count_;
  unwritten_ += other.unwritten_;
  zeros_ += other.zeros_;
}

std::string ErrorPattern::place(Dims shape) const {
  // Fewer could lie anywhere by chance.
  constexpr std::int64_t least_count = 3;
  if (count_ < least_count) return "";
  Words parts;
  std::int64_t box = 1;
  for (const Indices& indices : dims_) box *= indices.most - indices.least + 1;
  for (std::size_t d = 0; d < dims_.size(); ++d) {
    const auto [least, most, bits_in_all, bits_in_any] = dims_[d];
    const std::int64_t length = most - least + 1;
    // Tiles have sizes that are powers of two.
    const int ones = std::countr_one(static_cast<std::uint64_t>(bits_in_all));
    const int zeros = std::countr_zero(static_cast<std::uint64_t>(bits_in_any));
    if (length > 1 && std::max(ones, zeros) >= 2 && count_ > least_count) {
      parts.push_back(fmt::format("at a tile's edge, in the {} {} of every {}",
                                  ones > 0 ? "last" : "first", indices_text(1, d, shape.size()),
                                  std::int64_t{1} << std::max(ones, zeros)));
    } else if (2 * length <= shape[d] && 2 * count_ >= box) {
      const std::string indices = indices_text(length, d, shape.size());
      parts.push_back(most == shape[d] - 1 ? "in the last " + indices
                      : least == 0         ? "in the first " + indices
                                           : fmt::format("in the {} {} {}", indices,
                                                 length == 1 ? "at" : "from", least));
    }
  }
  return parts.empty() ? "" : "all are " + join(parts, " and ");
}

std::string ErrorPattern::values(DType dtype) const {
  // One wrong byte in a few equals the poison by chance.
  if (unwritten_ > (element_bytes(dtype) == 1 ? count_ / 2 : 0)) {
    return fmt::format("{} the poison, so {} never written or {} added to",
                       unwritten_ == count_ ? (count_ == 1 ? "it still holds" : "all still hold")
                                            : fmt::format("{} of them still hold", unwritten_),
                       count_ == 1 ? "it was" : "they were", count_ == 1 ? "was" : "were");
  }
  return zeros_ == count_ && count_ > 1 ? "all are 0" : "";
}

std::string precision_hint(const Tensor& got, int output, const Reference& exact,
                           const RoundedReference& rounded) {
  struct Spot {
    Shape position;
    std::complex<double> value;
  };
  std::vector<Spot> samples;
  double error = 0, size = 0;
  for (std::int64_t i = 0; i < std::min(got.count(), hint_samples); ++i) {
    std::int64_t index = got.count() <= hint_samples ? i : Noise(0).below(i, got.count());
    Shape position(got.rank());
    for (std::size_t d = got.rank(); d-- > 0; index /= got.shape[d])
      position[d] = index % got.shape[d];
    const Expected expected = exact(output, position);
    if (expected.rule != Expected::Rule::within || !std::isfinite(std::abs(expected.value)))
      continue;
    const std::byte* element =
        got.bytes() + offset_of(position, got.strides) * element_bytes(got.dtype);
    error = std::hypot(error, std::abs(read_number(got.dtype, element) - expected.value));
    size = std::hypot(size, std::abs(expected.value));
    samples.push_back({position, expected.value});
  }
  if (!(error > 0 && error < most_rounding_share * size)) return "";
  for (const auto& [precision, name] :
       {std::pair("tf32", "TF32 or float16"), std::pair("bf16", "bfloat16")}) {
    const Reference reference = rounded(precision);
    if (!reference) continue;
    double effect = 0;
    for (const Spot& sample : samples)
      effect =
          std::hypot(effect, std::abs(reference(output, sample.position).value - sample.value));
    if (error < most_size_ratio * effect && effect < most_size_ratio * error)
      return fmt::format(
          "the errors are consistent with {} inputs (--precision {} allows for them)", name,
          precision);
  }
  return "";
}

}  // namespace kj
